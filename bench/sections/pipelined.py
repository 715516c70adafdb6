"""MHz per cell after routing on the HX8K: ours at a few clocks, against alkaid's best number of stages."""

from functools import partial
from pathlib import Path

from harness.bench import Bench
from harness.circuits import Circuit, best_variant, ours, theirs
from harness.results import Result, Series, figure, table

CLOCKS = (100, 140, 180)
STAGES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
PATIENCE = 2  # stage counts that are tried past the best so far


def alkaid_pipelines(workload: Path) -> list[Circuit]:
    variant, flags = best_variant("alkaid", workload)
    found: list[Circuit] = []
    for stages in STAGES:
        found.append(theirs("alkaid", workload, variant, flags, stages))
        if found[-1].mhz is None or best(found) not in found[-PATIENCE:]:
            break
    return found


def pipelines(nngen: Path, job: tuple[Path, int | None]) -> list[Circuit]:
    workload, clock = job
    return [ours(nngen, workload, "--clock", str(clock))] if clock else alkaid_pipelines(workload)


def best(circuits: list[Circuit]) -> Circuit:
    return max(circuits, key=lambda circuit: circuit.mhz_per_cell)


def shown(circuit: Circuit) -> str:
    return f"{circuit.cells} / {figure(circuit.mhz)} / {circuit.latency}"


def run(bench: Bench) -> Result:
    jobs = [(workload, clock) for clock in (None, *CLOCKS) for workload in bench.workloads()]
    circuits = dict(zip(jobs, bench.map(partial(pipelines, bench.nngen), jobs)))
    series = Series("Pipelined MHz per cell over alkaid's", {})
    rows, missed, errors = [], [], []
    for workload in bench.workloads():
        mine, other = [circuits[workload, clock][0] for clock in CLOCKS], best(circuits[workload, None])
        if best(mine).mhz and other.mhz:
            series.ratios[workload] = best(mine).mhz_per_cell / other.mhz_per_cell
        missed += [f"{workload.stem} at {clock}" for clock, each in zip(CLOCKS, mine) if (each.mhz or 0) < clock]
        errors += [(each.estimate or 0) / each.cells - 1 for each in mine]
        rows.append([workload.stem, *map(shown, [*mine, other]), figure(series.ratios.get(workload), 2)])
    if not rows:
        return Result([])
    header = ["workload", *(f"`--clock {clock}`" for clock in CLOCKS), "alkaid's best", "ratio of the best"]
    notes = [
        series.summary(False),
        f"- Clocks missed: {', '.join(missed) or 'none'}",
        f"- Furthest estimate of cells: {max(errors, key=abs):+.1%}",
    ]
    key = "Cells / MHz / cycles of latency. A design without MHz does not fit, or was not routed."
    return Result([key, table(header, rows), "\n".join(notes)], [series])
