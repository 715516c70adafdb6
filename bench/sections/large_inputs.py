"""Seeded inputs of any size. Each function writes its files into a folder, and returns commands to run there."""

from pathlib import Path

import numpy as np
import onnx
from numpy.random import Generator
from numpy.typing import NDArray

import oracle
from harness.bench import FOLDER, ROOT
from spec_text import Table, spec_text

Commands = list[str]
CHECKS = ["verify net.toml", "prove net.toml"]
EVAL = "eval net.toml rows.csv -o out.csv"
ACTIVATIONS = ("linear", "relu", "leaky-relu", "sigmoid", "tanh", "staircase")
STATISTICS = ("unique", "mean", "variance", "deviation", "moment", "median", "mode", "entropy")


def write_rows(path: Path, header: list[str], rows: NDArray, copies: int = 1) -> None:
    text = "".join(",".join(map(str, row)) + "\n" for row in rows.tolist())
    path.write_text(",".join(header) + "\n" + text * copies)


def network(
    rng: Generator, work: Path, port: str, neurons: dict[str, Table], outputs: list[str] | None = None
) -> Commands:
    (work / "net.toml").write_text(spec_text("net", {"x": port}, neurons, outputs))
    kind = oracle.Type.parse(port)
    rows = rng.integers(kind.low, kind.high + 1, (1000, kind.count))
    write_rows(work / "rows.csv", [f"x[{i}]" for i in range(kind.count)], rows)
    return ["compile net.toml", "compile net.toml --clock 100", EVAL, "report net.toml"]


def tlu(rng: Generator, inputs: list[str]) -> Table:
    weights = rng.choice([-3, -2, -1, 1, 2, 3], len(inputs))
    return {"kind": "tlu", "inputs": inputs, "weights": weights.tolist(), "threshold": int(weights.sum()) // 2 + 1}


def bits(rng: Generator, count: int) -> list[str]:
    return [f"x[{i}]" for i in rng.choice(64, count, replace=False)]


def small_spec(rng: Generator, work: Path, size: int) -> Commands:
    return network(rng, work, "bit[64]", {"y": tlu(rng, bits(rng, size))})


def separate_neurons(rng: Generator, work: Path, size: int) -> Commands:
    neurons = {f"n{i}": tlu(rng, bits(rng, 8)) for i in range(size)}
    return network(rng, work, "bit[64]", neurons, list(neurons)) + CHECKS


def chain(rng: Generator, work: Path, size: int) -> Commands:
    """Every link is a majority, so that none is constant and cuts the chain."""
    names = ["x[64]", *(f"n{i}" for i in range(size))]
    links = zip(names[1:], names)
    majority = {"kind": "tlu", "weights": [1, 1, -1], "threshold": 1}
    neurons = {name: majority | {"inputs": [last, *bits(rng, 2)]} for name, last in links}
    return [*network(rng, work, "bit[65]", neurons), *CHECKS, "convert net.toml --to kobylarz-bradley -o new.toml"]


def product_terms(rng: Generator, work: Path, size: int) -> Commands:
    terms = [[int(rng.choice([-2, -1, 1, 2])), *bits(rng, int(rng.integers(3, 7)))] for _ in range(size)]
    neurons = {"y": {"kind": "kobylarz-bradley", "terms": terms}}
    return [*network(rng, work, "bit[64]", neurons), *CHECKS, "convert net.toml --to tlu -o new.toml"]


def discrete_inputs(rng: Generator, work: Path, size: int) -> Commands:
    shifts = rng.integers(size, size=size).tolist()
    neuron = {"kind": "discrete", "inputs": ["x"], "shifts": shifts, "threshold": size * 63 // 100}
    return network(rng, work, f"u4[{size}]", {"y": neuron}) + CHECKS


def input_bits(rng: Generator, work: Path, size: int) -> Commands:
    """Every activation and statistic. A variance of so many bits cannot be proved."""
    neurons: dict[str, Table] = {}
    for activation in ACTIVATIONS:
        neuron = {"kind": "dense", "inputs": ["x"], "weights": rng.integers(-99, 100, 6).tolist(), "output": "i16"}
        neuron |= {"scale": 127, "output": "i8"} if activation in ("sigmoid", "tanh") else {}
        neuron |= {"thresholds": [-(1 << size), 0, 1 << size]} if activation == "staircase" else {}
        neurons[activation.replace("-", "_")] = neuron | {"activation": activation}
    for statistic in STATISTICS:
        neuron = {"kind": "discrete", "inputs": ["x"], "shifts": rng.integers(9, size=6).tolist(), "threshold": 2}
        neurons[statistic] = neuron | {"statistic": statistic} | ({"order": 3} if statistic == "moment" else {})
    return [*network(rng, work, f"i{size}[6]", neurons, list(neurons)), "verify net.toml"]


def weights(rng: Generator, work: Path, size: int) -> Commands:
    """Unrolled, a million weights are past the limit of `verify` and `prove`."""
    layer = {"kind": "tlu", "inputs": ["x"], "weights": rng.integers(-1, 2, (size // 1000, 1000)).tolist()}
    return [*network(rng, work, "bit[1000]", {"y": layer}), "verify net.toml --interval 1024"]


def long_table(work: Path, spec: str, header: list[str], rows: NDArray, size: int) -> Commands:
    (work / "net.toml").write_text(spec)
    write_rows(work / "rows.csv", header, rows, size // len(rows))
    return [EVAL]


def csv_rows(rng: Generator, work: Path, size: int) -> Commands:
    spec = (FOLDER / "workloads/relu_digits.toml").read_text()
    return long_table(work, spec, [f"x[{i}]" for i in range(64)], rng.integers(4, size=(10_000, 64)), size)


def csv_decimals(rng: Generator, work: Path, size: int) -> Commands:
    """Twelve columns such as 17.25, each with a scale of its own."""
    names = [f"c{i}" for i in range(12)]
    spec = spec_text("net", dict.fromkeys(names, "u8"), {"y": tlu(rng, names)})
    spec += "".join(f"\n[columns.{name}]\nscale = {4 + i / 7:.3f}\n" for i, name in enumerate(names))
    return long_table(work, spec, names, rng.uniform(0, 40, (10_000, 12)).round(2), size)


def csv_two_bits(rng: Generator, work: Path, size: int) -> Commands:
    spec = (ROOT / "examples/xor.toml").read_text()
    return long_table(work, spec, ["a", "b"], rng.integers(2, size=(10_000, 2)), size)


def csv_loops(rng: Generator, work: Path, size: int) -> Commands:
    """A loop through `prev` is computed a row at a time, on one core."""
    spec = (ROOT / "examples/state_machine.toml").read_text()
    return long_table(work, spec, ["set", "clear", "level"], rng.integers([2, 2, 8], size=(10_000, 3)), size)


def training_rows(rng: Generator, work: Path, size: int) -> Commands:
    """132 symptoms and 41 diagnoses. A row has one of two that mark its diagnosis, and most of eight common ones."""
    usual = np.zeros((41, 132), bool)
    for row in usual:
        row[82 + rng.choice(50, 8, replace=False)] = True
    labels = rng.integers(41, size=size)
    symptoms = usual[labels] & (rng.random((size, 132)) < 0.8)
    symptoms[np.arange(size), 2 * labels + rng.integers(2, size=size)] = True
    write_rows(work / "rows.csv", [*(f"s{i}" for i in range(132)), "label"], np.c_[symptoms, labels])
    return [f"train rows.csv --target label -o net.toml --kind {kind}" for kind in ("tlu", "kobylarz-bradley")]


def imported_weights(rng: Generator, work: Path, size: int) -> Commands:
    """One network twice: with 4-bit quantizers, and in floating point."""
    width, node = size // 1000, onnx.helper.make_node
    arrays = {"w1": rng.normal(size=(1000, width)) / 30, "w2": rng.normal(size=(width, 10))}
    arrays |= {name: np.array(value) for name, value in {"fine": 0.011, "coarse": 0.37, "zero": 0, "bits": 4}.items()}
    constants = [onnx.numpy_helper.from_array(array.astype(np.float32), name) for name, array in arrays.items()]

    def quantizer(name: str, scale: str) -> onnx.NodeProto:
        return node("Quant", [name, scale, "zero", "bits"], [f"{name}q"], domain="qonnx.custom_op.general", narrow=0)

    def copy(name: str, _: str) -> onnx.NodeProto:
        return node("Identity", [name], [f"{name}q"])

    for name, between in (("quantized", quantizer), ("float", copy)):
        nodes = [between("x", "coarse"), between("w1", "fine"), node("MatMul", ["xq", "w1q"], ["sum"])]
        nodes += [node("Relu", ["sum"], ["h"]), between("h", "coarse"), between("w2", "coarse")]
        nodes.append(node("MatMul", ["hq", "w2q"], ["y"]))
        ports = [[onnx.helper.make_tensor_value_info(port, 1, [1, n])] for port, n in (("x", 1000), ("y", 10))]
        onnx.save(
            onnx.helper.make_model(onnx.helper.make_graph(nodes, name, ports[0], ports[1], constants)),
            work / f"{name}.onnx",
        )
    write_rows(work / "rows.csv", [f"c{i}" for i in range(1000)], rng.normal(size=(500, 1000)).round(2))
    return ["import quantized.onnx -o net.toml", "import float.onnx -o net.toml --calibrate rows.csv"]


def repeats(rng: Generator, work: Path, size: int) -> Commands:
    """The second of each pair finds the first one's work in the cache."""
    network(
        rng,
        work,
        "bit[64]",
        {"y": {"kind": "tlu", "inputs": ["x"], "weights": rng.integers(-3, 4, (size, 64)).tolist()}},
    )
    return ["verify net.toml"] * 2 + ["build net.toml --board icebreaker"] * 2
