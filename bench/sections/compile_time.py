"""Time and peak memory to compile: two large layers beside alkaid, and each workload."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import baselines
from harness.bench import FOLDER, Bench, Cost, timed
from harness.results import Result, figure, table
from spec_text import spec_text

NAMES = ("ternary_784x64", "bytes_64x64")
REPEATS = 3  # of ours; the fastest counts


def large_layer(name: str) -> str:
    rng = np.random.default_rng(0)
    if name == "ternary_784x64":
        kind, port, weights = "tlu", "bit[784]", rng.integers(-1, 2, (64, 784))
    else:
        kind, port, weights = "dense", "i8[64]", rng.integers(-128, 128, (64, 64))
    return spec_text(name, {"x": port}, {"y": {"kind": kind, "inputs": ["x"], "weights": weights.tolist()}})


def compiled(bench: Bench, spec: Path, work: Path, *options: str) -> Cost:
    costs = [timed([bench.nngen, "compile", spec, *options], work) for _ in range(REPEATS)]
    return min(costs, key=lambda cost: cost.seconds)


def run(bench: Bench) -> Result:
    large, small = [], []
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for name in filter(bench.wants, NAMES):
            spec = work / f"{name}.toml"
            spec.write_text(large_layer(name))
            mine = compiled(bench, spec, work, "--combinational")
            other = timed([sys.executable, "-m", __name__, spec], FOLDER)
            seconds, cpu_seconds = map(float, other.output.split()[-2:])
            ours = f"{mine.seconds:.2f} / {mine.cpu_seconds:.2f} / {mine.megabytes:.0f}"
            theirs = f"{seconds:.1f} / {cpu_seconds:.1f} / {other.megabytes:.0f}"
            large.append(
                [name, ours, theirs, figure(mine.seconds / seconds, 3), figure(mine.cpu_seconds / cpu_seconds, 3)]
            )
        for workload in bench.workloads():
            costs = [compiled(bench, workload, work, *options) for options in (["--combinational"], ["--clock", "100"])]
            small.append(
                [workload.stem, *(f"{c.seconds:.3f} / {c.cpu_seconds:.2f} / {c.megabytes:.0f}" for c in costs)]
            )
    tables = [
        (["layer", "nngen", "alkaid", "ratio of time", "of CPU time"], large),
        (["workload", "`--combinational`", "`--clock 100`"], small),
    ]
    parts = [table(header, rows) for header, rows in tables if rows]
    return Result(
        ["Seconds / CPU seconds / peak MB. alkaid's time leaves out Python's start.", *parts] if parts else []
    )


if __name__ == "__main__":
    import alkaid.codegen  # noqa: F401  (loaded before the clock starts)

    start, cpu_start = time.perf_counter(), time.process_time()
    baselines.generate("alkaid", Path(sys.argv[1]), "default")
    print(time.perf_counter() - start, time.process_time() - cpu_start)
