"""LUTs on the ECP5, Gowin's parts and the 7 series against both alternatives, and the iCE40 with a current Yosys."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import baselines
import luts
from harness.bench import FOLDER, Bench
from harness.cache import cached
from harness.circuits import compiled, generated, measured
from harness.results import Result, Series, table

PARTS = {"ecp5": "lfe5u-25f", "gowin": "gw1nr-9", "xc7": "xc7a35t"}
# ABC takes minutes on each alternative of these, so they are measured only when `--only` names them.
SLOW = ("binary_digits", "relu_digits", "ternary_mnist")


def counted(count: Callable[[str, str, str], int], family: str, workload: Path, verilog: str) -> int:
    key = [count.__name__, family, verilog, FOLDER / "luts.py", luts.version()]
    return cached(key, lambda: count(family, workload.stem, verilog))


def compare(nngen: Path, job: tuple[Path, str]) -> tuple[int, int, int, int]:
    """Our LUTs, the best alternative's, our estimate, and what that is an estimate of."""
    workload, family = job
    verilog, estimate = compiled(nngen, workload, "--combinational", "--part", PARTS[family])
    mine = counted(luts.luts, family, workload, verilog)
    variants = [(peer, variant) for peer in baselines.PEERS for variant, _ in baselines.candidates(peer, workload.stem)]
    other = min(counted(luts.luts, family, workload, generated(peer, workload, variant)) for peer, variant in variants)
    return mine, other, estimate, counted(luts.packed, family, workload, verilog) if family in luts.PACKERS else mine


def current_over_old(nngen: Path, workload: Path) -> float:
    verilog, _ = compiled(nngen, workload, "--combinational")
    old = measured(workload, verilog, "--combinational", complete=False).cells
    return counted(luts.packed, "ice40", workload, verilog) / old


def run(bench: Bench) -> Result:
    workloads = [path for path in bench.workloads() if path.stem not in SLOW or path.stem in bench.only]
    if not workloads:
        return Result([])
    jobs = [(workload, family) for workload in workloads for family in PARTS]
    found = dict(zip(jobs, bench.map(partial(compare, bench.nngen), jobs)))
    rows = [[path.stem, *("{} / {}".format(*found[path, family]) for family in PARTS)] for path in workloads]
    notes = []
    for family, part in PARTS.items():
        counts = {workload: found[workload, family] for workload in workloads}
        ratios = {workload: mine / other for workload, (mine, other, _, _) in counts.items()}
        error = max((estimate / packed - 1 for _, _, estimate, packed in counts.values()), key=abs)
        notes.append(Series(f"LUTs over the best alternative's on the {part}", ratios).summary(True))
        notes.append(f"- Furthest estimate on the {part}: {error:+.1%}")
    ratios = dict(zip(workloads, bench.map(partial(current_over_old, bench.nngen), workloads)))
    notes.append(Series("iCE40 cells with a current Yosys over those with the installed one", ratios).summary(True))
    key = f"nngen's LUTs / the best alternative's, by {luts.version()}."
    return Result([key, table(["workload", *PARTS.values()], rows), "\n".join(notes)])
