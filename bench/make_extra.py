"""Writes the workloads in bench/extra: small networks, most of them fitted to seeded synthetic data.

    python3 bench/make_extra.py

They differ from bench/workloads in width, depth, sparsity and kind of number, so that a gain which is
particular to those shows. The answers in each .csv are oracle.py's.
"""

import csv
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import oracle
from spec_text import Table, spec_text

Array = NDArray[np.floating]
Data = tuple[Array, NDArray[np.int64]]
FOLDER = Path(__file__).with_name("extra")
SAMPLES = 1200
ROWS = 100  # kept in the .csv, and out of the training


@dataclass
class Workload:
    about: str
    input: str
    rows: Array
    neurons: dict[str, Table]


def levels(x: Array, type_name: str) -> Array:
    """Spreads the features over the values of a type."""
    kind = oracle.Type.parse(type_name)
    if kind.bits == 1:
        return np.where(x > np.median(x), 1.0, kind.low)
    low, high = np.percentile(x, [1, 99])
    return np.clip(np.round((x - low) / (high - low) * (kind.high - kind.low)) + kind.low, kind.low, kind.high)


def clusters(rng: Generator, features: int, classes: int, noise: float) -> Data:
    """Noisy copies of one pattern a class; neighbouring features are correlated, as in an image."""
    patterns = rng.normal(size=(classes, features))
    labels = rng.integers(classes, size=SAMPLES)
    return (patterns + np.roll(patterns, 1, axis=1))[labels] + noise * rng.normal(size=(SAMPLES, features)), labels


def waveforms(rng: Generator) -> Data:
    """Mixtures of two of three triangular waves, in noise."""
    waves = np.array([np.maximum(6 - abs(np.arange(21) - peak), 0) for peak in (6, 10, 14)])
    labels, mix = rng.integers(3, size=SAMPLES), rng.random((SAMPLES, 1))
    return mix * waves[labels] + (1 - mix) * waves[(labels + 1) % 3] + rng.normal(size=(SAMPLES, 21)), labels


def rings(rng: Generator) -> Data:
    labels, angle = rng.integers(3, size=SAMPLES), rng.random(SAMPLES) * 2 * np.pi
    radius = labels + 0.5 + 0.15 * rng.normal(size=SAMPLES)
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1), labels


@dataclass
class Shape:
    """A perceptron to train, with `activation` for the type of its hidden neurons."""

    hidden: list[int]
    top: int  # the greatest weight
    activation: str = "u4"
    density: float = 1
    binary: bool = False

    def quantize(self, weights: Array) -> tuple[Array, float]:
        """Integer weights, and the size of their step."""
        if self.binary:
            return np.where(weights >= 0, 1.0, -1.0), float(abs(weights).mean())
        step = float(np.quantile(abs(weights), 0.7 if self.top == 1 else 0.99)) / self.top
        kept = abs(weights) >= np.quantile(abs(weights), 1 - self.density)
        return np.clip(np.round(weights / step), -self.top, self.top) * kept, step

    def activate(self, total: Array) -> tuple[Array, Array]:
        """The value and its straight-through slope."""
        if self.activation == "bipolar":
            return np.where(total >= 0, 1.0, -1.0), 1.0 * (abs(total) < 1)
        step = self.step()
        return np.clip(np.floor(total / step) * step, 0, 4 - step), 1.0 * ((total > 0) & (total < 4))

    def step(self) -> float:
        return 1 if self.activation == "bipolar" else 4 / (1 << oracle.Type.parse(self.activation).bits)


def train(rng: Generator, x: Array, labels: NDArray[np.int64], shape: Shape) -> list[tuple[Array, Array]]:
    """Each layer's weights and bias, by descent with momentum through the quantizers."""
    sizes = [x.shape[1], *shape.hidden, int(labels.max()) + 1]
    layers = [(rng.normal(size=(m, n)) / np.sqrt(n), np.full(m, 0.3)) for n, m in itertools.pairwise(sizes)]
    speeds = [np.zeros_like(weights) for weights, _ in layers]
    for _ in range(1500):
        batch = rng.integers(len(x), size=64)
        value, trace = x[batch], []
        for weights, bias in layers:
            rounded = np.multiply(*shape.quantize(weights))
            total = value @ rounded.T + bias
            activated, slope = shape.activate(total)
            trace.append((value, rounded, slope))
            value = activated
        odds = np.exp(total - total.max(axis=1, keepdims=True))
        error = (odds / odds.sum(axis=1, keepdims=True) - np.eye(sizes[-1])[labels[batch]]) / len(batch)
        for i, (value, rounded, slope) in reversed(list(enumerate(trace))):
            error = error if i == len(layers) - 1 else error * slope
            speeds[i] = 0.9 * speeds[i] + error.T @ value
            layers[i] = (layers[i][0] - 0.02 * speeds[i], layers[i][1] - 0.1 * error.sum(axis=0))
            error = error @ rounded
    return layers


def whole(values: NDArray) -> list:
    return np.round(values).astype(int).tolist()


def perceptron(rng: Generator, about: str, data: Data, type_name: str, shape: Shape) -> Workload:
    x = levels(data[0], type_name)
    unit, mean = 1 / float(x.std()), x.mean(axis=0)
    layers = train(rng, (x[ROWS:] - mean) * unit, data[1][ROWS:], shape)
    neurons: dict[str, Table] = {}
    source = "x"
    for depth, (real, real_bias) in enumerate(layers, 1):
        weights, step = shape.quantize(real)
        unit *= step
        bias = real_bias / unit - (weights @ mean if depth == 1 else 0)
        neuron: Table = {"kind": "dense", "inputs": [source], "bias": whole(bias)}
        source = "scores" if depth == len(layers) else f"hidden{depth}"
        if source == "scores":
            pass
        elif shape.activation == "bipolar":
            neuron |= {"kind": "tlu", "output": "bipolar"}
            unit = 1
        elif shape.activation == "u2":  # steps of its own for each neuron, as batch normalization leaves
            steps = np.arange(1, 4) / unit * rng.uniform(0.85, 1.15, (len(bias), 1)) - bias[:, None]
            neuron |= {"activation": "staircase", "bias": 0, "thresholds": whole(np.ceil(steps))}
            unit = 1
        else:
            shift = max(round(np.log2(shape.step() / unit)), 0)
            neuron |= {"activation": "relu", "scale": 2**-shift, "output": shape.activation}
            unit *= 2**shift
        neurons[source] = neuron | {"weights": whole(weights)}
    return Workload(about, type_name, x, neurons | {"label": {"kind": "argmax", "inputs": [source]}})


def real_tlu(rng: Generator) -> Workload:
    features, labels = clusters(rng, 12, 2, 2)
    x = levels(features, "u6")
    *weights, bias = np.linalg.lstsq(np.c_[x, np.ones(SAMPLES)], 2.0 * labels - 1)[0].round(6).tolist()
    neuron = {"kind": "tlu", "inputs": ["x"], "weights": weights, "bias": bias}
    return Workload("A least-squares discriminant, with weights of six decimals", "u6", x, {"y": neuron})


def real_relu(rng: Generator) -> Workload:
    features, labels = clusters(rng, 8, 3, 1.5)
    x = levels(features, "u4")
    first, second = train(rng, (x[ROWS:] - 8) / 4, labels[ROWS:], Shape([4], 1000))
    hidden = {"weights": first[0].round(2).tolist(), "bias": (4 * first[1] - 8 * first[0].sum(1)).round(2).tolist()}
    scores = {"weights": second[0].round(2).tolist(), "bias": (4 * second[1]).round(2).tolist()}
    neurons: dict[str, Table] = {
        "hidden": {"kind": "dense", "inputs": ["x"], "activation": "relu", "round": "nearest", "output": "u4"} | hidden,
        "scores": {"kind": "dense", "inputs": ["hidden"]} | scores,
        "label": {"kind": "argmax", "inputs": ["scores"]},
    }
    return Workload("8-4-3, with weights of two decimals", "u4", x, neurons)


def wide_tlu(rng: Generator) -> Workload:
    features, labels = clusters(rng, 300, 2, 8)
    x = levels(features, "bit")
    weights, _ = Shape([], 15).quantize(x[labels == 1].mean(axis=0) - x[labels == 0].mean(axis=0))
    neuron = {"kind": "tlu", "inputs": ["x"], "threshold": int(np.median(x @ weights)), "weights": whole(weights)}
    return Workload("One neuron on 300 bits, with 5-bit weights", "bit", x, {"y": neuron})


def projection(rng: Generator) -> Workload:
    x = levels(clusters(rng, 10, 6, 1)[0], "i8")
    weights, _ = Shape([], 127).quantize(np.linalg.svd(x, full_matrices=False)[2][:4])
    neuron = {"kind": "dense", "inputs": ["x"], "weights": whole(weights)}
    return Workload("Four principal components at full width, 8-bit weights and inputs", "i8", x, {"y": neuron})


def wide_discrete(rng: Generator) -> Workload:
    shifts = rng.integers(40, size=(2, 8))
    # States near one another, since random bytes would hardly ever meet.
    x = (
        rng.integers(40, 250, size=(SAMPLES, 1))
        - shifts[rng.integers(2, size=SAMPLES)]
        + rng.integers(7, size=(SAMPLES, 8))
    )
    neuron = {
        "kind": "discrete",
        "inputs": ["x"],
        "reference": [100, 140],
        "threshold": [8, 8],
        "shifts": whole(shifts),
    }
    return Workload("Two unique-state counters on eight bytes, with random shifts", "u8", 1.0 * x, {"y": neuron})


def polynomial(rng: Generator) -> Workload:
    x = levels(clusters(rng, 24, 6, 1)[0], "bit")
    products = sorted({tuple(sorted(rng.choice(24, rng.integers(1, 5), replace=False))) for _ in range(120)})
    weights = rng.choice([-5, -3, -2, -1, -1, 1, 1, 2, 3, 6], len(products))
    totals = sum(weight * x[:, list(product)].prod(axis=1) for weight, product in zip(weights, products))
    terms = [[int(weight), *(f"x[{i}]" for i in product)] for weight, product in zip(weights, products)]
    neuron = {"kind": "kobylarz-bradley", "threshold": int(np.median(totals)), "terms": terms}
    return Workload("Random products of up to four of 24 bits, with weights of both signs", "bit", x, {"y": neuron})


WORKLOADS: dict[str, Callable[[Generator], Workload]] = {
    "signed_waves": lambda rng: perceptron(rng, "21-6-3 on signed inputs", waveforms(rng), "i4", Shape([6], 7)),
    "deep_rings": lambda rng: perceptron(rng, "2-8-6-6-3, 4-bit weights", rings(rng), "i6", Shape([8, 6, 6], 7)),
    "sparse_relu": lambda rng: perceptron(
        rng, "48-14-4, with a fifth of its weights", clusters(rng, 48, 4, 2), "u3", Shape([14], 15, density=0.2)
    ),
    "bipolar_deep": lambda rng: perceptron(
        rng,
        "35-20-14-6, all of it +-1",
        clusters(rng, 35, 6, 1.5),
        "bipolar",
        Shape([20, 14], 1, "bipolar", binary=True),
    ),
    "ternary_steps": lambda rng: perceptron(
        rng, "32-14-5, ternary weights, 2-bit staircases", clusters(rng, 32, 5, 2), "u2", Shape([14], 1, "u2")
    ),
    "many_classes": lambda rng: perceptron(rng, "24-20, linear", clusters(rng, 24, 20, 1), "bit", Shape([], 7)),
    "real_tlu": real_tlu,
    "real_relu": real_relu,
    "wide_tlu": wide_tlu,
    "projection": projection,
    "wide_discrete": wide_discrete,
    "polynomial": polynomial,
}


def write(name: str, workload: Workload) -> None:
    path = FOLDER / f"{name}.toml"
    text = spec_text(name, {"x": f"{workload.input}[{workload.rows.shape[1]}]"}, workload.neurons)
    path.write_text(f"# {workload.about}. Synthetic data; written by bench/make_extra.py.\n{text}")
    spec, rows = oracle.load(path), whole(workload.rows[:ROWS])
    with open(path.with_suffix(".csv"), "w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(oracle.input_columns(spec) + oracle.output_columns(spec))
        writer.writerows(row + answer for row, answer in zip(rows, oracle.evaluate(spec, rows)))


if __name__ == "__main__":
    for name, make in WORKLOADS.items():
        write(name, make(np.random.default_rng(list(name.encode()))))
