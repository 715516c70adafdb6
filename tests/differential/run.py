"""Imports seeded random models, and compares each spec with the model's own runtime.

pip install -r tests/differential/requirements.txt
python tests/differential/run.py target/debug/nngen [--scale 10] [--family dense] [--seed 7 --keep FOLDER]
"""

import argparse
import re
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx_cases
import tflite_cases
import tree_cases
from check import Case, Mismatch, check

MANUAL = Path(__file__).parents[2] / "docs/import.md"

# Each family, and how many seeds it gets.
FAMILIES: dict[str, tuple[Callable[[np.random.Generator], Case], int]] = {
    "dense": (onnx_cases.dense, 200),
    "windows": (onnx_cases.windows, 100),
    "integer": (onnx_cases.integer, 70),
    "classical": (onnx_cases.classical, 30),
    "trees": (tree_cases.trees, 40),
    "float": (onnx_cases.floating, 25),
    "refused": (onnx_cases.refused, 30),
    "tflite": (tflite_cases.quantized, 120),
    "tflite-streaming": (tflite_cases.streaming, 25),
    "tflite-float": (tflite_cases.floating, 50),
}


def documented_operators() -> set[str]:
    section = MANUAL.read_text().split("\n## Operators\n")[1].split("\n## ")[0]
    cells = [line.split("|")[2] for line in section.splitlines() if line.startswith("|")]
    return set(re.findall(r"`([A-Z]\w+)`", " ".join(cells)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("nngen", type=Path, help="the program to test")
    parser.add_argument("--scale", type=float, default=1, help="try so many times as many seeds")
    parser.add_argument("--family", choices=FAMILIES, action="append", help="try only this family")
    parser.add_argument("--seed", type=int, help="try only this seed")
    parser.add_argument("--keep", type=Path, help="leave the last model, its rows and its spec in this folder")
    args = parser.parse_args()
    warnings.simplefilter("ignore")

    tried, failed, operators = 0, 0, set()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        for family in args.family or FAMILIES:
            make, count = FAMILIES[family]
            for seed in range(round(count * args.scale)) if args.seed is None else [args.seed]:
                case = make(np.random.default_rng(seed))
                tried += 1
                operators |= case.operators if case.refusal is None else set()
                try:
                    check(case, args.nngen.resolve(), folder)
                except Mismatch as mismatch:
                    failed += 1
                    print(f"--family {family} --seed {seed}: {str(mismatch).strip()}")
    is_whole = not args.family and args.seed is None and args.scale >= 1
    untried = sorted(documented_operators() - operators) if is_whole else []
    if untried:
        print("The manual lists operators that no model had:", *untried)
    print(f"{tried - failed} of {tried} models, with {len(operators)} operators, gave their runtime's results.")
    return int(bool(failed or untried or not tried))


if __name__ == "__main__":
    sys.exit(main())
