"""Test accuracy for cells: `nngen train --cells` beside the best trees, boosted trees and HGQ2 networks.

FRONTS may name other tables, as stems separated by spaces: STEM.train.csv and STEM.test.csv with the target `class`,
and perhaps STEM.jsonl with what fronts/alternatives.py printed for them.
"""

import csv
import json
import os
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

import measure
from fronts import tables
from harness.bench import BUILD, FOLDER, ROOT, Bench, Cost, timed
from harness.results import Result, figure, table

BUDGETS = (100, 300, 1000, 2500)
NAMES = tables.NAMES


@dataclass(frozen=True)
class Point:
    cells: int
    error: float  # the percentage of test rows that are wrong


def trained(bench: Bench, stem: Path, budget: int) -> tuple[Point, Cost]:
    print(f"training {stem.name} for {budget} cells", file=sys.stderr)
    test = Path(f"{stem}.test.csv")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        options = ["--target", "class", "--cells", str(budget), "-o", "net.toml"]
        cost = timed([bench.nngen, "train", f"{stem}.train.csv", *options], work)
        timed([bench.nngen, "compile", "net.toml", "--combinational", "-o", "."], work)
        cells = measure.synthesise("net", [work / "net.v"], [], work)[1]["logic_cells"]
        answers = csv.DictReader(timed([bench.nngen, "eval", "net.toml", test], work).output.splitlines())
    rows = zip(answers, csv.DictReader(test.read_text().splitlines()), strict=True)
    return Point(cells, 100 * statistics.mean(answer["class"] != row["class"] for answer, row in rows)), cost


def alternatives(stem: Path, is_ours: bool) -> list[Point]:
    own = Path(f"{stem}.jsonl")
    if is_ours:
        found = json.loads((FOLDER / "fronts/recorded.json").read_text())[stem.name]
    else:
        found = [json.loads(line) for line in own.read_text().splitlines()] if own.exists() else []
    return [Point(point["cells"], 100 * (1 - point["accuracy"])) for point in found]


def least_error(points: list[Point], cells: int) -> float | None:
    return min((point.error for point in points if point.cells <= cells), default=None)


def draw(fronts: dict[str, tuple[list[Point], list[Point]]], path: Path) -> None:
    chart = Figure(figsize=(0.5 + 3.3 * len(fronts), 3.2), layout="constrained")
    for axes, (name, (ours, theirs)) in zip(chart.subplots(1, len(fronts), squeeze=False)[0], fronts.items()):
        sizes = sorted(point.cells for point in theirs)
        errors = [least_error(theirs, cells) for cells in sizes]
        axes.step(sizes, errors, where="post", color="0.5", marker=".", label="best alternative")
        axes.plot([p.cells for p in ours], [p.error for p in ours], color="#2b6cb0", marker="o", label="nngen")
        axes.set(title=name, xlabel="iCE40 cells", ylabel="test error, %", xscale="log", xlim=(50, 7500))
        axes.set_ylim(0, 1.1 * max(least_error(theirs, BUDGETS[0]) or 0, *(point.error for point in ours), 1))
        axes.spines[["top", "right"]].set_visible(False)
    chart.axes[0].legend(frameon=False)
    with matplotlib.rc_context({"svg.hashsalt": "nngen", "svg.fonttype": "none"}):  # the same figures, the same file
        chart.savefig(path, metadata={"Date": None})


def run(bench: Bench) -> Result:
    named = [Path(stem).resolve() for stem in os.environ.get("FRONTS", "").split()]
    stems = named or [tables.fetch(name, BUILD / "fronts") for name in NAMES if bench.wants(name)]
    fronts: dict[str, tuple[list[Point], list[Point]]] = {}
    ratios: dict[int, list[float]] = {1: [], 3: []}
    rows = []
    for stem in stems:
        ours, theirs = fronts[stem.name] = [], alternatives(stem, not named)
        for budget in BUDGETS:
            point, cost = trained(bench, stem, budget)
            ours.append(point)
            rivals = {times: least_error(theirs, times * budget) for times in ratios}
            for times, error in rivals.items():
                ratios[times] += [point.error / error] if error and point.error else []
            errors = [figure(error, 2) for error in (point.error, *rivals.values())]
            rows.append(
                [f"{stem.name} in {budget}", point.cells, *errors, *map(figure, (cost.seconds, cost.megabytes))]
            )
    if not rows:
        return Result([])
    draw(fronts, (BUILD if named or bench.only else ROOT / "docs") / "fronts.svg")
    header = ["table and budget", "cells", "test error, %", "alternatives", "with 3 times the cells", "seconds", "MB"]
    summary = [
        f"- error over the alternatives' with {times} times the cells: "
        f"geometric mean {statistics.geometric_mean(found):.3f} over {len(found)}, worst {max(found):.2f}"
        for times, found in ratios.items()
        if found
    ]
    return Result([table(header, rows), "\n".join(summary)])
