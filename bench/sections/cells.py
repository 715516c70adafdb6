"""Logic cells and MHz without a pipeline, against both alternatives."""

from functools import partial
from pathlib import Path

from harness.bench import Bench
from harness.circuits import Circuit, best_variant, ours, theirs
from harness.results import Result, Series, figure, table

SIDES = ("nngen", "behavioural", "alkaid")


def circuit(nngen: Path, job: tuple[Path, str]) -> Circuit:
    workload, side = job
    if side == "nngen":
        return ours(nngen, workload, "--combinational")
    return theirs(side, workload, *best_variant(side, workload))


def run(bench: Bench) -> Result:
    jobs = [(workload, side) for workload in bench.workloads() for side in SIDES]
    circuits = dict(zip(jobs, bench.map(partial(circuit, bench.nngen), jobs)))
    size = Series("Cells over the smaller alternative's", {})
    speed = Series("Unpipelined MHz over the faster alternative's", {})
    rows, errors = [], {}
    for workload in bench.workloads():
        mine, *others = all_three = [circuits[workload, side] for side in SIDES]
        size.ratios[workload] = mine.cells / min(other.cells for other in others)
        if mine.mhz and (fastest := max(other.mhz or 0 for other in others)):
            speed.ratios[workload] = mine.mhz / fastest
        error = errors[workload.stem] = (mine.estimate or 0) / mine.cells - 1
        cells = [each.cells for each in all_three]
        mhz = " / ".join(figure(each.mhz) for each in all_three)
        rows.append([workload.stem, *cells, figure(size.ratios[workload], 2), f"{mine.estimate} ({error:+.1%})", mhz])
    if not rows:
        return Result([])
    header = ["workload", "nngen", "plain Verilog", "alkaid", "ratio", "nngen's estimate", "MHz of the three"]
    furthest = max(errors, key=lambda name: abs(errors[name]))
    notes = [size.summary(True), speed.summary(False), f"- Furthest estimate: {errors[furthest]:+.1%} ({furthest})"]
    return Result([table(header, rows), "\n".join(notes)], [size, speed])
