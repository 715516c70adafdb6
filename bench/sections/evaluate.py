"""Rows a second on one thread: the Python package's `evaluate`, over the reference that it calls."""

import importlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import oracle
from harness.bench import BUILD, FOLDER, ROOT, Bench, timed
from harness.results import Result, figure, table

from .reference import ROUNDS, ROWS, reference_rate

WORKLOADS = ("binary_digits", "relu_digits", "tlu_cancer")
TYPES = ("uint8", "int16", "int64", "float32")
SITE = BUILD / "site"


def install() -> None:
    """The package without its command, which a wheel would build again."""
    build = ["cargo", "build", "--quiet", "--release", "-p", "nngen-python", "--features", "extension"]
    subprocess.run(build, cwd=ROOT, check=True)
    shutil.copytree(ROOT / "python/nngen", SITE / "nngen", dirs_exist_ok=True)
    shutil.copy(ROOT / "target/release/libnngen_python.so", SITE / "nngen/_native.abi3.so")


def rates(path: Path) -> list[float]:
    """For each type of array, in the fastest of a second's calls."""
    nngen = importlib.import_module("nngen")
    spec, rows = nngen.Spec(path), np.array(oracle.read_rows(oracle.load(path), path.with_suffix(".csv")))
    found = []
    for kind in TYPES:
        batch, fastest = np.resize(rows, (ROWS, rows.shape[1])).astype(kind), float("inf")
        end = time.perf_counter() + 1
        while (start := time.perf_counter()) < end:
            nngen.evaluate(spec, batch)
            fastest = min(fastest, time.perf_counter() - start)
        found.append(ROWS / fastest)
    return found


def run(bench: Bench) -> Result:
    workloads = [workload for workload in bench.workloads() if workload.stem in WORKLOADS]
    if not workloads:
        return Result([])
    install()
    env = os.environ | {"PYTHONPATH": str(SITE), "RAYON_NUM_THREADS": "1"}
    rows = []
    for workload in workloads:
        reference, ours = 0.0, np.zeros(len(TYPES))
        for _ in range(ROUNDS):
            reference = max(reference, reference_rate(bench, workload))
            ours = np.maximum(ours, json.loads(timed([sys.executable, "-m", __name__, workload], FOLDER, env).output))
        rows.append([workload.stem, figure(reference / 1e6, 1), *(figure(rate / reference, 2) for rate in ours)])
    return Result([table(["workload", "the reference, million rows a second", *TYPES], rows)])


if __name__ == "__main__":
    print(rates(Path(sys.argv[1])))
