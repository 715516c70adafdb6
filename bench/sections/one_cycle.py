"""`--latency 1` on the HX8K: routed MHz against the faster alternative, and cells against the smaller one."""

from functools import partial
from pathlib import Path

from harness.bench import Bench
from harness.circuits import Circuit, best_variant, ours, theirs
from harness.results import Result, Series, figure, table

SIDES = ("nngen", "behavioural", "alkaid")


def circuit(nngen: Path, job: tuple[Path, str]) -> Circuit:
    workload, side = job
    if side == "nngen":
        return ours(nngen, workload, "--latency", "1")
    return theirs(side, workload, *best_variant(side, workload))


def run(bench: Bench) -> Result:
    jobs = [(workload, side) for workload in bench.workloads() for side in SIDES]
    circuits = dict(zip(jobs, bench.map(partial(circuit, bench.nngen), jobs)))
    size = Series("Cells in one cycle over the smaller alternative's", {})
    speed = Series("MHz in one cycle over the faster alternative's", {})
    rows = []
    for workload in bench.workloads():
        mine, *others = [circuits[workload, side] for side in SIDES]
        smallest, fastest = min(other.cells for other in others), max(other.mhz or 0 for other in others)
        size.ratios[workload] = mine.cells / smallest
        if mine.mhz and fastest:
            speed.ratios[workload] = mine.mhz / fastest
        rows.append([workload.stem, mine.cells, smallest, figure(mine.mhz), figure(fastest or None)])
    if not rows:
        return Result([])
    header = ["workload", "cells", "the smaller alternative's", "MHz", "the faster alternative's"]
    return Result([table(header, rows), "\n".join([size.summary(True), speed.summary(False)])])
