"""The time for a sample on a board: the cycles in the JSON over the clock that routed. No board is used.

    make bench SECTIONS=tiny MODELS="kws.tflite resnet.tflite vad.tflite"

Two dense networks with random weights are always built. MLPerf Tiny's models are in github.com/mlcommons/tiny.
"""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from harness.bench import BUILD, Bench, Failure, timed
from harness.results import Result, table

WORK = BUILD / "tiny"
Layer = Callable[[np.random.Generator, int, int], tuple[np.ndarray, str]]


def int8_layer(rng: np.random.Generator, inputs: int, rows: int) -> tuple[np.ndarray, str]:
    """As TensorFlow Lite has a ReLU layer, with a scale for each row."""
    scales = [f"{multiplier}/{2**40}" for multiplier in rng.integers(2**29, 2**31, rows)]
    keys = f'kind = "dense"\nbias = {rng.integers(-9999, 9999, rows).tolist()}\nscale = {scales}'
    return rng.integers(-127, 128, (rows, inputs)), f'{keys}\nround = "double"\nzero_point = -128\noutput = "i8"'


def binary_layer(rng: np.random.Generator, inputs: int, rows: int) -> tuple[np.ndarray, str]:
    keys = f'kind = "tlu"\nthreshold = {rng.integers(-20, 20, rows).tolist()}\noutput = "bipolar"'
    return rng.choice([-1, 1], (rows, inputs)), keys


DENSE: dict[str, tuple[str, tuple[int, ...], Layer]] = {
    "dense_int8": ("i8", (640, 128, 128, 32, 10), int8_layer),
    "dense_binary": ("bipolar", (784, 768, 512, 10), binary_layer),
}
NAMES = tuple(DENSE)


def dense(name: str) -> Path:
    """A classifier, whose last layer gives plain sums to an argmax."""
    (element, sizes, layer), rng = DENSE[name], np.random.default_rng(0)
    parts = [f'outputs = ["label"]\ninputs.h0 = "{element}[{sizes[0]}]"']
    for at, (inputs, rows) in enumerate(pairwise(sizes), 1):
        weights, keys = layer(rng, inputs, rows)
        np.save(WORK / f"{name}_{at}.npy", weights.astype(np.int8))
        keys = keys if at + 1 < len(sizes) else 'kind = "dense"'
        parts.append(f'[neurons.h{at}]\ninputs = ["h{at - 1}"]\nweights = "{name}_{at}.npy"\n{keys}')
    parts.append(f'[neurons.label]\nkind = "argmax"\ninputs = ["h{len(sizes) - 1}"]')
    path = WORK / f"{name}.toml"
    path.write_text("\n\n".join(parts) + "\n")
    return path


def spec_of(bench: Bench, model: Path) -> Path:
    if model.suffix == ".toml":
        return model
    spec = WORK / f"{model.stem}.toml"
    timed([bench.nngen, "import", model, "-o", spec], WORK)
    return spec


def row(bench: Bench, spec: Path, board: str) -> list[str]:
    print(f"building {spec.stem} for {board}", file=sys.stderr)
    options: list[str | Path] = ["--board", board, "--clock", "max", "-o", WORK / board / spec.stem, "--json"]
    done = subprocess.run([bench.nngen, "build", spec, *options], capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(done.stderr.strip()[-300:])
    built = json.loads(done.stdout)
    cycles, build, layers = built["interval"], built["build"], built.get("layers", [])
    busy = sum(layer["cycles"] * layer["multiplier_use"] for layer in layers) / cycles
    times = [f"{cycles:,}", f"{build['clock_mhz']:.1f}", f"{cycles / build['clock_mhz'] / 1000:.2f}", f"{busy:.0%}"]
    sizes = [f"{build['cells']:,}", build["rams"], f"{built.get('image', {}).get('bytes', 0):,}"]
    return [spec.stem, board, *times, *sizes]


def run(bench: Bench) -> Result:
    WORK.mkdir(parents=True, exist_ok=True)
    named = [Path(model).resolve() for model in shlex.split(os.environ.get("MODELS", ""))]
    rows, failures = [], []
    models = [*named, *(dense(name) for name in NAMES if bench.wants(name))]
    for model, board in product(models, os.environ.get("BOARDS", "icebreaker").split()):
        try:
            rows.append(row(bench, spec_of(bench, model), board))
        except Failure as failure:
            failures.append(f"{model.name} on {board}: {failure}")
    header = ["model", "board", "cycles", "MHz", "ms", "multipliers busy", "cells", "block RAMs", "bytes loaded"]
    return Result([table(header, rows)] if rows else [], failures=failures)
