"""Imports one model with nngen, and holds the spec to what the model's runtime gave."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

# With this many bits, a quantized spec has to be within this share of the outputs' span.
CALIBRATED_BITS = 14
CALIBRATED_ERROR = 0.02


@dataclass
class Case:
    model: bytes
    rows: np.ndarray
    expected: np.ndarray
    operators: set[str]
    options: list[str] = field(default_factory=list)
    calibrated: bool = False
    raw: bool = False
    # Words that the refusal must have, if the model is to be refused.
    refusal: str | None = None


class Mismatch(Exception):
    pass


def check(case: Case, nngen: Path, folder: Path) -> None:
    def run(*words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([nngen, *words], cwd=folder, capture_output=True, text=True, check=False)

    rows = case.rows.reshape(len(case.rows), -1)
    (folder / "model").write_bytes(case.model)
    np.savetxt(folder / "rows.csv", rows.astype(float), "%.9g", ",")
    calibration = ["--calibrate", "rows.csv", "--bits", str(CALIBRATED_BITS)] if case.calibrated else []
    imported = run("import", "model", "-o", "net.toml", "--json", "--no-header", *case.options, *calibration)
    expected = case.expected.reshape(len(rows), -1)
    if case.refusal is not None:
        if imported.returncode != 1 or case.refusal not in imported.stderr:
            raise Mismatch(f"it was not refused for {case.refusal}: {imported.stderr}")
        return
    if imported.returncode:
        if "constant" in imported.stderr and (expected == expected[0]).all():
            return
        raise Mismatch(imported.stderr)
    summary = json.loads(imported.stdout)
    if not case.calibrated and not summary["exact"]:
        raise Mismatch(f"it is not exact: {summary['differences']}")

    evaluated = run("eval", "net.toml", "rows.csv", "--no-header", *(["--raw"] if case.raw else []))
    if evaluated.returncode:
        raise Mismatch(evaluated.stderr)
    ours = np.array([line.split(",") for line in evaluated.stdout.splitlines()[1:]])
    if ours.shape != expected.shape:
        raise Mismatch(f"the outputs have the shape {ours.shape}, and not {expected.shape}")
    if expected.dtype.kind in "OU":
        wrong = ours != expected.astype(str)
    else:
        expected = expected.astype(float)
        slack = CALIBRATED_ERROR * np.ptp(expected) if case.calibrated else 0
        wrong = np.abs(ours.astype(float) - expected) > slack + 1e-5 * np.abs(expected).max()
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        first = f"row {row}, output {column}: {ours[row, column]}, and not {expected[row, column]}"
        raise Mismatch(f"{wrong.sum()} of {wrong.size} values differ; the first is {first}")
