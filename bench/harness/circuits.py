"""Generates a workload's circuit, ours or an alternative's, checks it and measures it."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import baselines
import measure

from .bench import FOLDER, Bench, Failure
from .cache import VERSION_FLAGS, cached, version

SIDES = ("nngen", "behavioural", "alkaid")


@dataclass(frozen=True)
class Circuit:
    label: str
    cells: int
    mhz: float | None  # None if it does not fit the HX8K, or was not routed
    latency: int | None
    estimate: int | None = None

    @property
    def mhz_per_cell(self) -> float:
        return (self.mhz or 0) / self.cells


def measured(workload: Path, verilog: str, label: str, flags: str = "", complete: bool = True) -> Circuit:
    """Unless `complete`, the cells are counted, but the circuit is neither simulated nor routed."""

    def compute() -> dict:
        print(f"measuring {workload.stem}: {label}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as work:
            path = Path(work, "design.v")
            path.write_text(verilog)
            report = measure.measure(workload, [path], flags.split(), check=complete, fmax=complete)
        return {key: value for key, value in report.items() if not key.endswith("_seconds")}

    files = [workload, workload.with_suffix(".csv"), FOLDER / "measure.py", FOLDER / "oracle.py"]
    report = cached([verilog, flags, complete, *files, *map(version, VERSION_FLAGS)], compute)
    if not report.get("correct", True):
        raise Failure(f"{workload.stem}, {label}: {report['mismatches']} of {report['rows']} rows are wrong")
    return Circuit(label, report["logic_cells"], report.get("fmax_mhz"), report.get("latency"))


def compiled(nngen: Path, workload: Path, *options: str) -> tuple[str, int]:
    """The Verilog, and the estimate of its cells."""
    with tempfile.TemporaryDirectory() as work:
        done = subprocess.run(
            [nngen, "compile", workload, "-o", work, *options], capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise Failure(f"{workload.stem}: {done.stderr.strip()}")
        verilog = Path(work, f"{workload.stem}.v").read_text()
        manifest = json.loads(Path(work, f"{workload.stem}.json").read_text())
    return verilog, manifest["estimated_cells"]


def ours(nngen: Path, workload: Path, *options: str) -> Circuit:
    verilog, estimate = compiled(nngen, workload, *options)
    return replace(measured(workload, verilog, " ".join(options)), estimate=estimate)


def generated(peer: str, workload: Path, variant: str, stages: int = 0) -> str:
    sources = [*sorted((FOLDER / "baselines").glob("*.py")), FOLDER / "oracle.py"]
    key = [peer, workload, variant, stages, *sources, version("alkaid")]
    return cached(key, lambda: baselines.generate(peer, workload, variant, stages))


def theirs(peer: str, workload: Path, variant: str, flags: str, stages: int = 0, complete: bool = True) -> Circuit:
    verilog = generated(peer, workload, variant, stages)
    return measured(workload, verilog, f"{peer} {variant}" + f", {stages} stages" * (stages > 0), flags, complete)


def best_variant(peer: str, workload: Path) -> tuple[str, str]:
    first, *others = candidates = baselines.candidates(peer, workload.stem)
    return (
        min(candidates, key=lambda pair: theirs(peer, workload, pair[0], pair[1], complete=False).cells)
        if others
        else first
    )


def circuit_of_side(nngen: Path, options: tuple[str, ...], job: tuple[Path, str]) -> Circuit:
    workload, side = job
    if side == "nngen":
        return ours(nngen, workload, *options)
    return theirs(side, workload, *best_variant(side, workload))


def side_by_side(bench: Bench, *options: str) -> dict[Path, list[Circuit]]:
    """For each workload, our circuit with these options, and then each alternative's smallest."""
    jobs = [(workload, side) for workload in bench.workloads() for side in SIDES]
    circuits = dict(zip(jobs, bench.map(partial(circuit_of_side, bench.nngen, options), jobs)))
    return {workload: [circuits[workload, side] for side in SIDES] for workload in bench.workloads()}
