"""MHz per cell after routing on the HX8K: our best clock against alkaid's best number of stages."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness.bench import Bench
from harness.circuits import Circuit, best_variant, ours, theirs
from harness.results import Result, Series, figure, table

CLOCKS = (100, 150, 200, 280, 400)
STAGES = (2, 4, 6, 9, 14, 21, 32)
PATIENCE = 2  # settings that are tried past the best so far


def best(circuits: list[Circuit]) -> Circuit:
    return max(circuits, key=lambda circuit: circuit.mhz_per_cell)


def climb(circuits: Iterator[Circuit]) -> list[Circuit]:
    """Takes ever deeper pipelines until they stop gaining, or fitting."""
    found: list[Circuit] = []
    for circuit in circuits:
        found.append(circuit)
        if circuit.mhz is None or best(found).mhz_per_cell > best(found[-PATIENCE:]).mhz_per_cell:
            break
    return found


def pipelines(nngen: Path, job: tuple[Path, str]) -> list[Circuit]:
    workload, side = job
    if side == "nngen":
        return climb(ours(nngen, workload, "--clock", str(clock)) for clock in CLOCKS)
    variant, flags = best_variant(side, workload)
    return climb(theirs(side, workload, variant, flags, stages) for stages in STAGES)


def shown(circuit: Circuit) -> str:
    return f"{circuit.cells} / {figure(circuit.mhz)} / {circuit.latency}"


def run(bench: Bench) -> Result:
    jobs = [(workload, side) for side in ("alkaid", "nngen") for workload in bench.workloads()]
    circuits = dict(zip(jobs, bench.map(partial(pipelines, bench.nngen), jobs)))
    series = Series("Pipelined MHz per cell over alkaid's", {})
    rows, missed, errors = [], [], []
    for workload in bench.workloads():
        tried = circuits[workload, "nngen"]
        first, mine, other = tried[0], best(tried), best(circuits[workload, "alkaid"])
        if mine.mhz and other.mhz:
            series.ratios[workload] = mine.mhz_per_cell / other.mhz_per_cell
        if (first.mhz or 0) < CLOCKS[0]:
            missed.append(workload.stem)
        errors += [(circuit.estimate or 0) / circuit.cells - 1 for circuit in tried]
        designs = [shown(first), f"{shown(mine)} (`{mine.label}`)", shown(other)]
        rows.append([workload.stem, *designs, figure(series.ratios.get(workload), 2)])
    if not rows:
        return Result([])
    header = ["workload", f"`--clock {CLOCKS[0]}`", "nngen's best", "alkaid's best", "ratio of MHz per cell"]
    notes = [
        series.summary(False),
        f"- Below {CLOCKS[0]} MHz at `--clock {CLOCKS[0]}`: {', '.join(missed) or 'none'}",
        f"- Furthest estimate of cells: {max(errors, key=abs):+.1%}",
    ]
    key = "Cells / MHz / cycles of latency. A design without MHz does not fit, or was not routed."
    return Result([key, table(header, rows), "\n".join(notes)], [series])
