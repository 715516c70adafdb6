"""What a section hands back, and its Markdown."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .bench import SUITES


@dataclass
class Series:
    """One panel of the chart: a ratio for each workload."""

    title: str
    ratios: dict[Path, float]

    def summary(self, worst_is_greatest: bool) -> str:
        lines = []
        for suite in SUITES:
            if ratios := {path.stem: ratio for path, ratio in self.ratios.items() if path.parent.name == suite}:
                worst = sorted(ratios, key=lambda name: ratios[name], reverse=worst_is_greatest)[0]
                mean = statistics.geometric_mean(ratios.values())
                figures = f"geometric mean {mean:.3f} over {len(ratios)}, worst {ratios[worst]:.2f} ({worst})"
                lines.append(f"- {self.title}, bench/{suite}: {figures}")
        return "\n".join(lines)


@dataclass
class Result:
    parts: list[str]
    series: list[Series] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] + ["---:"] * (len(header) - 1), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def figure(value: float | None, places: int = 0) -> str:
    return "-" if value is None else f"{value:.{places}f}"
