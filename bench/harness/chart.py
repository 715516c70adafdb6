"""The chart: a bar for each workload in each panel."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .bench import all_workloads
from .results import Series

COLOURS = {"workloads": "#2b6cb0", "extra": "#90b8e0"}


def draw(panels: Sequence[Series], path: Path) -> None:
    workloads = [workload for workload in all_workloads() if any(workload in panel.ratios for panel in panels)]
    chart = Figure(figsize=(1.5 + 3.3 * len(panels), 1.3 + 0.25 * len(workloads)), layout="constrained")
    row = chart.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, panel in zip(row, panels):
        ratios = [panel.ratios.get(workload, 0) for workload in workloads]
        bars = axes.barh(range(len(workloads)), ratios, color=[COLOURS[w.parent.name] for w in workloads], zorder=2)
        axes.bar_label(bars, [f"{ratio:.2f}" if ratio else "not compared" for ratio in ratios], padding=2, fontsize=8)
        axes.axvline(1, color="0.4", linewidth=1, zorder=1)
        axes.set_xlim(0, 1.18 * max(1, *ratios))
        axes.set_title(panel.title.replace(" over ", "\nover ", 1), fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
    row[0].set_yticks(range(len(workloads)), [workload.stem for workload in workloads], fontsize=9)
    row[0].set_ylim(len(workloads) - 0.4, -0.6)
    patches = [Patch(color=colour, label=f"bench/{suite}") for suite, colour in COLOURS.items()]
    chart.legend(handles=patches, loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    path.parent.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context({"svg.hashsalt": "nngen", "svg.fonttype": "none"}):  # the same figures, the same file
        chart.savefig(path, metadata={"Date": None})
