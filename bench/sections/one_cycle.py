"""`--latency 1` on the HX8K: routed MHz against the faster alternative, and cells against the smaller one."""

from harness.bench import Bench
from harness.circuits import side_by_side
from harness.results import Result, Series, figure, table


def run(bench: Bench) -> Result:
    size = Series("Cells in one cycle over the smaller alternative's", {})
    speed = Series("MHz in one cycle over the faster alternative's", {})
    rows = []
    for workload, circuits in side_by_side(bench, "--latency", "1").items():
        mine, *others = circuits
        smallest, fastest = min(other.cells for other in others), max(other.mhz or 0 for other in others)
        size.ratios[workload] = mine.cells / smallest
        if mine.mhz and fastest:
            speed.ratios[workload] = mine.mhz / fastest
        rows.append([workload.stem, mine.cells, smallest, figure(mine.mhz), figure(fastest or None)])
    if not rows:
        return Result([])
    header = ["workload", "cells", "the smaller alternative's", "MHz", "the faster alternative's"]
    return Result([table(header, rows), "\n".join([size.summary(True), speed.summary(False)])])
