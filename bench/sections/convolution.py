"""Convolutions: streamed on the boards, and a kernel unrolled beside alkaid's."""

import json
import random
import tempfile
from pathlib import Path

from harness.bench import BUILD, ROOT, Bench, timed
from harness.circuits import best_variant, ours, theirs
from harness.results import Result, figure, table

BUILDS = {"edges": ("examples/edges.toml", "icestick"), "digits_cnn": ("examples/models/digits_cnn.onnx", "icebreaker")}
# Each kernel's input type, inputs, filters and greatest weight.
KERNELS = {"kernel_3x3x1x4": ("u8", 9, 4, 7), "kernel_3x3x4x8": ("u4", 36, 8, 7), "kernel_5x5x1x6": ("u8", 25, 6, 31)}
NAMES = [*BUILDS, *KERNELS]
ROWS = 50


def built(bench: Bench, name: str) -> list[object]:
    source, board = BUILDS[name]
    with tempfile.TemporaryDirectory() as work:
        spec = ROOT / source
        if spec.suffix == ".onnx":
            timed([bench.nngen, "import", spec, "--classify", "--input-type", "u8", "-o", "net.toml"], Path(work))
            spec = Path(work, "net.toml")
        timed([bench.nngen, "build", spec, "--board", board, "-o", "out"], Path(work))
        manifest = json.loads(
            next(path for path in Path(work, "out").glob("*.json") if "." not in path.stem).read_text()
        )
    build, interval = manifest["build"], manifest["interval"]
    rate = round(build["clock_mhz"] * 1e6 / interval)
    return [name, board, interval, build["cells"], manifest["estimated_rams"], figure(build["clock_mhz"]), rate]


def kernel(name: str) -> Path:
    """One window of a convolution, as a dense layer, with rows and their answers."""
    ty, inputs, filters, greatest = KERNELS[name]
    rng, top = random.Random(name), 2 ** int(ty[1:]) - 1
    weights = [[rng.randint(-greatest - 1, greatest) for _ in range(inputs)] for _ in range(filters)]
    bias = [rng.randint(-top, top) for _ in range(filters)]
    path = BUILD / f"{name}.toml"
    path.write_text(
        f'name = "{name}"\noutputs = ["y"]\n[inputs]\nx = "{ty}[{inputs}]"\n[neurons.y]\nkind = "dense"\ninputs = ["x"]\n'
        f'weights = {weights}\nbias = {bias}\nactivation = "relu"\nscale = 0.0625\noutput = "{ty}"\n'
    )
    lines = [",".join([*(f"x[{at}]" for at in range(inputs)), *(f"y[{at}]" for at in range(filters))])]
    for _ in range(ROWS):
        row = [rng.randint(0, top) for _ in range(inputs)]
        sums = [sum(w * x for w, x in zip(filter_, row)) + b for filter_, b in zip(weights, bias)]
        lines.append(",".join(map(str, [*row, *(min(top, max(0, total // 16)) for total in sums)])))
    path.with_suffix(".csv").write_text("\n".join(lines) + "\n")
    return path


def unrolled(bench: Bench, name: str) -> list[object]:
    spec = kernel(name)
    mine = ours(bench.nngen, spec, "--combinational").cells
    other = theirs("alkaid", spec, *best_variant("alkaid", spec), complete=False).cells
    return [name, mine, other, figure(mine / other, 2)]


def run(bench: Bench) -> Result:
    builds = [built(bench, name) for name in BUILDS if bench.wants(name)]
    kernels = [unrolled(bench, name) for name in KERNELS if bench.wants(name)]
    tables = [
        (["network", "board", "cycles a sample", "cells", "block RAMs", "MHz", "samples a second"], builds),
        (["kernel", "nngen", "alkaid", "ratio"], kernels),
    ]
    return Result([table(header, rows) for header, rows in tables if rows])
