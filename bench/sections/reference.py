"""Rows a second on one thread, from memory: the reference against the same network in numpy's float32."""

import csv
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import oracle
from harness.bench import FOLDER, ROOT, Bench, Failure, timed
from harness.results import Result, figure, table

WORKLOADS = ("binary_digits", "relu_digits")
ROWS = 1 << 14  # as in the reference's example
BLOCKS = (512, 2048, ROWS)  # rows that numpy takes at a time; its best counts
ROUNDS = 3

Array = NDArray[np.float32]


def layer(neuron: dict) -> Callable[[Array], Array]:
    """One of the three kinds of layer in those workloads, with as few passes over the rows as numpy allows."""
    weights = np.array(neuron["weights"], np.float32).T.copy()
    if neuron["kind"] == "tlu":
        threshold = np.array(neuron["threshold"], np.float32)
        return lambda x: (x @ weights >= threshold).astype(np.float32)
    scale = np.float32(neuron.get("scale", 1))
    weights, bias = weights * scale, np.array(neuron.get("bias", 0), np.float32) * scale
    top = oracle.Type.parse(neuron["output"]).high if "output" in neuron else None

    def dense(x: Array) -> Array:
        y = x @ weights
        y += bias
        return y if top is None else np.floor(np.clip(y, 0, top, out=y), out=y)

    return dense


def numpy_rate(path: Path) -> float:
    spec = oracle.load(path)
    layers = [layer(neuron) for neuron in spec["neurons"].values() if neuron["kind"] != "argmax"]
    rows = np.array(oracle.read_rows(spec, path.with_suffix(".csv")), np.float32)

    def classes(x: Array) -> NDArray[np.intp]:
        for apply in layers:
            x = apply(x)
        return x.argmax(axis=1)

    with open(path.with_suffix(".csv"), newline="") as file:
        if classes(rows).tolist() != [int(record["label"]) for record in csv.DictReader(file)]:
            raise Failure(f"numpy gives wrong classes for {path.stem}")
    rows, fastest = np.resize(rows, (ROWS, rows.shape[1])), float("inf")
    for block in BLOCKS:
        end = time.perf_counter() + 1
        while (start := time.perf_counter()) < end:
            for first in range(0, ROWS, block):
                classes(rows[first : first + block])
            fastest = min(fastest, time.perf_counter() - start)
    return ROWS / fastest


def reference_rate(bench: Bench, workload: Path) -> float:
    cargo = ["cargo", "run", "--quiet", "--release", "-p", "nngen-reference", "--example", "throughput", "--"]
    program: list[str | Path] = [bench.throughput] if bench.throughput else [*cargo]
    return float(timed([*program, workload, workload.with_suffix(".csv")], ROOT).output)


def run(bench: Bench) -> Result:
    # Such variables can hold OpenBLAS to an older processor's kernels.
    env = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    env |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    rows = []
    for workload in (workload for workload in bench.workloads() if workload.stem in WORKLOADS):
        ours, theirs = 0.0, 0.0
        for _ in range(ROUNDS):
            ours = max(ours, reference_rate(bench, workload))
            theirs = max(theirs, float(timed([sys.executable, "-m", __name__, workload], FOLDER, env).output))
        rows.append([workload.stem, figure(ours / 1e6, 1), figure(theirs / 1e6, 1), figure(ours / theirs, 2)])
    header = ["million rows a second", "nngen", "numpy float32", "ratio"]
    return Result([table(header, rows)] if rows else [])


if __name__ == "__main__":
    print(numpy_rate(Path(sys.argv[1])))
