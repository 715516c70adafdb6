"""Time and peak memory of commands on large inputs, and on a tenth of each to show how they grow."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from harness.bench import Bench, Cost, Failure, timed
from harness.results import Result, table

from . import large_inputs

Case = Callable[[np.random.Generator, Path, int], list[str]]
SIZES: dict[Case, tuple[int, int]] = {
    large_inputs.small_spec: (2, 20),
    large_inputs.separate_neurons: (1000, 10_000),
    large_inputs.chain: (1000, 10_000),
    large_inputs.product_terms: (10_000, 100_000),
    large_inputs.discrete_inputs: (100, 1000),
    large_inputs.input_bits: (3, 32),
    large_inputs.weights: (100_000, 1_000_000),
    large_inputs.csv_rows: (100_000, 1_000_000),
    large_inputs.csv_decimals: (100_000, 1_000_000),
    large_inputs.csv_two_bits: (1_000_000, 10_000_000),
    large_inputs.csv_loops: (1_000_000, 10_000_000),
    large_inputs.training_rows: (4920, 49_200),
    large_inputs.imported_weights: (100_000, 1_000_000),
    large_inputs.repeats: (1, 10),
}
NAMES = tuple(case.__name__ for case in SIZES)


def costs(bench: Bench, case: Case, size: int) -> list[tuple[str, str, Cost | Failure]]:
    """For each command: its words, a remark, and what it took."""
    found: list[tuple[str, str, Cost | Failure]] = []
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        env = {**os.environ, "NNGEN_CACHE": str(work / "cache")}
        for command in case(np.random.default_rng(0), work, size):
            print(f"timing {case.__name__} {size}: {command}", file=sys.stderr)
            remark = ", again" if found and found[-1][0] == command else ""
            try:
                cost = timed([bench.nngen, *command.split()], work, env)
            except Failure as failure:
                found.append((command, remark, failure))
                continue
            if case.__name__.startswith("csv_"):
                remark = f", {(work / 'rows.csv').stat().st_size / 1e6 / cost.seconds:.0f} MB/s"
            found.append((command, remark, cost))
    return found


def shown(cost: Cost | Failure) -> str:
    return "failed" if isinstance(cost, Failure) else f"{cost.seconds:.3f} / {cost.megabytes:.0f}"


def run(bench: Bench) -> Result:
    rows, failures = [], []
    for case, (tenth, full) in SIZES.items():
        if not bench.wants(case.__name__):
            continue
        for (_, _, small), (command, remark, large) in zip(costs(bench, case, tenth), costs(bench, case, full)):
            words = " ".join(word for word in command.split() if not word.endswith((".toml", ".csv", "-o")))
            name = f"{case.__name__} {full:,}: `{words}`{remark}"
            growth = (
                f"{large.seconds / small.seconds:.1f}" if isinstance(small, Cost) and isinstance(large, Cost) else "-"
            )
            rows.append([name, shown(small), shown(large), growth])
            failures += [f"{name}: {cost}" for cost in (small, large) if isinstance(cost, Failure)]
    header = ["input and command", "a tenth", "full size", "growth in time"]
    return Result(["Seconds / peak MB.", table(header, rows)] if rows else [], failures=failures)
