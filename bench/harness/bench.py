"""One run of the benchmark: its settings, its workloads, and timing a command."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

FOLDER = Path(__file__).resolve().parents[1]
ROOT = FOLDER.parent
BUILD = ROOT / "build/bench"
SUITES = ("workloads", "extra")
TIME_LIMIT = 600  # seconds, for one timed command

T = TypeVar("T")
R = TypeVar("R")


class Failure(Exception):
    """A command failed, or a circuit gave wrong answers."""


@dataclass(frozen=True)
class Bench:
    nngen: Path
    throughput: Path | None
    only: Sequence[str]
    workers: int

    def wants(self, *names: str) -> bool:
        return not self.only or any(name in self.only for name in names)

    def workloads(self) -> list[Path]:
        return [path for path in all_workloads() if self.wants(path.stem, path.parent.name)]

    def map(self, function: Callable[[T], R], jobs: Iterable[T]) -> list[R]:
        """Not for timings, which run one at a time."""
        with ProcessPoolExecutor(self.workers) as pool:
            return list(pool.map(function, jobs))


def all_workloads() -> list[Path]:
    return [path for suite in SUITES for path in sorted((FOLDER / suite).glob("*.toml"))]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def timed(command: Sequence[str | Path], work: Path, env: Mapping[str, str] | None = None) -> Cost:
    """GNU time starts the command: a child of this process would count our memory in its peak."""
    with tempfile.NamedTemporaryFile("r") as usage:
        wrapper = ["time", "-f", "%U %S %M", "-o", usage.name, "timeout", str(TIME_LIMIT)]
        start = time.perf_counter()
        done = subprocess.run(
            [*wrapper, *command], cwd=work, env=env or os.environ, capture_output=True, text=True, check=False
        )
        seconds = time.perf_counter() - start
        if done.returncode:
            reason = f"over {TIME_LIMIT} s" if done.returncode == 124 else done.stderr.strip()[-300:]
            raise Failure(reason or f"exit status {done.returncode}")
        user, system, kilobytes = map(float, usage.read().split())
    return Cost(seconds, user + system, kilobytes / 1024, done.stdout)
