"""Logic cells and MHz without a pipeline, against both alternatives."""

from harness.bench import Bench
from harness.circuits import side_by_side
from harness.results import Result, Series, figure, table


def run(bench: Bench) -> Result:
    size = Series("Cells over the smaller alternative's", {})
    speed = Series("Unpipelined MHz over the faster alternative's", {})
    rows, errors = [], {}
    for workload, circuits in side_by_side(bench, "--combinational").items():
        mine, *others = circuits
        size.ratios[workload] = mine.cells / min(other.cells for other in others)
        if mine.mhz and (fastest := max(other.mhz or 0 for other in others)):
            speed.ratios[workload] = mine.mhz / fastest
        error = errors[workload.stem] = (mine.estimate or 0) / mine.cells - 1
        cells = [each.cells for each in circuits]
        mhz = " / ".join(figure(each.mhz) for each in circuits)
        rows.append([workload.stem, *cells, figure(size.ratios[workload], 2), f"{mine.estimate} ({error:+.1%})", mhz])
    if not rows:
        return Result([])
    header = ["workload", "nngen", "plain Verilog", "alkaid", "ratio", "nngen's estimate", "MHz of the three"]
    furthest = max(errors, key=lambda name: abs(errors[name]))
    notes = [size.summary(True), speed.summary(False), f"- Furthest estimate: {errors[furthest]:+.1%} ({furthest})"]
    return Result([table(header, rows), "\n".join(notes)], [size, speed])
