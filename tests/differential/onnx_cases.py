"""Families of random ONNX and QONNX models."""

from typing import Any

import numpy as np
import onnx_steps as steps
from check import Case
from onnx import TensorProto, helper
from onnx_graph import CLASSICAL, MICROSOFT, ROWS, Graph

OPSETS = [11, 13, 15, 18, 19, 21, 23, 25]


def start(rng: np.random.Generator, shape: list[int]) -> tuple[Graph, list[str]]:
    """A graph whose input is integers, or goes through a quantizer on the host; and the options that it needs."""
    opset, kind = int(rng.choice(OPSETS)), rng.choice(["stored", "declared", "quantized"])
    if kind == "stored":
        g = Graph(rng, rng.integers(0, 256, (ROWS, *shape)).astype(np.uint8), opset)
        if g.chance(0.3):
            g.then("Cast", to=g.pick([TensorProto.INT8, TensorProto.BOOL]))
        g.then("Cast", to=TensorProto.FLOAT)
        return g, []
    if kind == "declared":
        return Graph(rng, rng.integers(-8, 8, (ROWS, *shape)).astype(np.float32), opset), ["--input-type", "i4"]
    g = Graph(rng, rng.normal(size=(ROWS, *shape)).round(2).astype(np.float32), opset)
    steps.scaling(g)
    steps.linear_quantizer(g)
    return g, []


def map_shape(rng: np.random.Generator) -> list[int]:
    return [int(rng.integers(1, 4)), *[int(rng.integers(4, 8)) for _ in range(rng.choice([1, 2, 2]))]]


def finish(g: Graph) -> None:
    if g.chance(0.7):
        steps.scaling(g)
    if g.chance(0.7):
        steps.activation(g)
    steps.quantizer(g)


def classify(g: Graph) -> None:
    if g.chance():
        g.then("Div", float(2 ** np.ceil(np.log2(np.abs(g.x).max() + 1))))
        g.then(g.pick(["Softmax", "LogSoftmax"]), **g.some(axis=g.pick([1, -1])))
    match g.pick(["ArgMax", "ArgMax", "ArgMin", "TopK"]):
        case "TopK":
            g.last = g.node("TopK", g.last, np.array([1]), outputs=2, **g.some(axis=1, sorted=1, largest=1))[1]
        case "ArgMin" if "Softmax" not in g.nodes[-1].op_type:
            g.then("ArgMin", axis=1)
        case _:
            g.then("ArgMax", axis=g.pick([1, -1]), **g.some(keepdims=0))
    if g.chance(0.3):
        g.add("Gather", np.arange(g.values[g.nodes[-1].input[0]].shape[1]) * 100 + 7, g.last)
        g.then("Cast", to=g.pick([TensorProto.INT32, TensorProto.UINT8]))


def dense(rng: np.random.Generator) -> Case:
    g, options = start(rng, [int(rng.integers(2, 6))])
    for _ in range(rng.integers(1, 4)):
        earlier = g.last
        steps.dense(g)
        if g.x.shape == g.values[earlier].shape:
            g.then(g.pick(["Add", "Sub", "Sum"]), earlier)
        finish(g)
        if g.chance(0.4):
            steps.rearrangement(g)
    if g.chance():
        steps.dense(g)
        if g.chance():
            classify(g)
    return g.case(options=options)


def windows(rng: np.random.Generator) -> Case:
    g, options = start(rng, map_shape(rng))
    for _ in range(rng.integers(1, 3)):
        earlier = g.last
        if g.chance(0.3):
            steps.pad(g)
        steps.channels_last(g) if g.x.ndim == 4 and g.chance(0.1) else steps.convolution(g)
        if g.x.shape[2:] == g.values[earlier].shape[2:] and g.values[earlier].shape[1] in (1, g.x.shape[1]):
            g.then("Add", earlier)
        if g.chance(0.3):
            steps.pool(g)
            g.then("Add", 0.0137)
        finish(g)
        if g.chance(0.2):
            steps.pad(g)
        if g.chance():
            steps.pool(g)
            g.then("Add", 0.0137)
            steps.quantizer(g)
        if g.chance(0.2):
            steps.rearrangement(g)
    if g.chance():
        if g.chance():
            g.then("Transpose", perm=[0, *range(2, g.x.ndim), 1])
        g.then("Flatten")
        steps.dense(g)
    return g.case(options=options)


def integer(rng: np.random.Generator) -> Case:
    """The operators that take integers, their scales and their zero points."""
    g = Graph(rng, rng.integers(0, 256, (ROWS, int(rng.integers(1, 4)), 5, 4)).astype(np.uint8), 21)

    def quantization(low: float = 0.05, high: float = 0.1) -> list[Any]:
        return [g.real(low, high), g.whole(90, 160, dtype=np.uint8)]

    def weights(*shape: int, count: int) -> list[Any]:
        each = [count] if count > 1 and g.chance() else []
        return [
            g.whole(-60, 60, *shape, dtype=np.int8),
            g.real(0.005, 0.01, *each),
            g.whole(-2, 2, *each, dtype=np.int8),
        ]

    shape, attributes = steps.filters(g)
    if g.chance(0.7):
        bias = [g.whole(-999, 999, shape[0], dtype=np.int32)] if g.chance() else []
        g.then("QLinearConv", *quantization(), *weights(*shape, count=shape[0]), *quantization(), *bias, **attributes)
    else:
        g.then("ConvInteger", g.whole(0, 9, *shape, dtype=np.uint8), np.uint8(120), np.uint8(4), **attributes)
        g.then("Cast", to=TensorProto.FLOAT)
        g.then("QuantizeLinear", *quantization(5, 10))
    sides = [*quantization(), g.last, *quantization()]
    match g.pick(["Add", "Mul", "Sigmoid", "LeakyRelu", "AveragePool", "GlobalAveragePool", "Concat"]):
        case "Add":
            g.then("QLinearAdd", *sides, *quantization(), domain=MICROSOFT)
        case "Mul":
            g.then(
                "QLinearMul", *quantization(), np.uint8(200), *quantization(), *quantization(0.3, 0.6), domain=MICROSOFT
            )
        case "Concat":
            g.add("QLinearConcat", *quantization(), g.last, *sides, axis=1, domain=MICROSOFT)
        case name:
            each: dict[str, dict[str, Any]] = {
                "LeakyRelu": {"alpha": 0.2},
                "AveragePool": {"kernel_shape": [1, g.x.shape[3]]},
            }
            settings = each.get(name, {})
            g.then(f"QLinear{name}", *quantization(), *quantization(), domain=MICROSOFT, **settings)
    g.then("Flatten")
    inputs = g.x.shape[1]
    match g.pick(["QLinearMatMul", "QGemm", "MatMulInteger"]):
        case "QLinearMatMul":
            g.then("QLinearMatMul", *quantization(), *weights(inputs, 3, count=3), *quantization(0.2, 0.4))
        case "QGemm":
            transposed, bias = g.chance(), [g.whole(-999, 999, 3, dtype=np.int32)]
            matrix = weights(*((3, inputs) if transposed else (inputs, 3)), count=3)
            output = quantization(0.2, 0.4) if g.chance(0.7) else []
            g.then(
                "QGemm",
                *quantization(),
                *matrix,
                *bias,
                *output,
                domain=MICROSOFT,
                transB=int(transposed),
                **g.some(alpha=0.5),
            )
        case _:
            g.then("MatMulInteger", g.whole(-9, 9, inputs, 3, dtype=np.int8), np.uint8(100))
            g.then(g.pick(["Add", "Sub", "Mul"]), np.int32(3))
    if g.x.dtype == np.uint8 and g.chance(0.3):
        g.then("QLinearSoftmax", *quantization(), 1 / 256, np.uint8(0), domain=MICROSOFT, axis=1, opset=13)
        g.then("ArgMax", axis=1)
    return g.case()


def classical(rng: np.random.Generator) -> Case:
    rows = rng.integers(-8, 8, (ROWS, 4)).astype(np.float32)
    g, classes = Graph(rng, rows, 15), int(rng.integers(2, 5))

    def numbers(count: int) -> list[float]:
        return list((g.whole(-8, 8, count) / 4).tolist())

    if g.chance(0.4):
        rows[rng.random(rows.shape) < 0.2] = np.nan
        g.then("Imputer", domain=CLASSICAL, imputed_value_floats=[1.0, -2.0, 3.0, 0.0], replaced_value_float=np.nan)
    if g.chance():
        g.then("Scaler", domain=CLASSICAL, offset=numbers(4), scale=[0.5, 2.0, -1.0, 0.25])
    if g.chance(0.3):
        g.then("ArrayFeatureExtractor", np.array([3, 1, 1, 0]), domain=CLASSICAL)
    labels: Any = g.pick(
        [{"classlabels_ints": [5, 3, 9, 1][:classes]}, {"classlabels_strings": list("dacb")[:classes]}]
    )
    match g.pick(["LinearClassifier", "SVMClassifier", "LinearRegressor", "SVMRegressor"]):
        case "LinearClassifier":
            count = 1 if classes == 2 and g.chance() else classes
            settings = {"coefficients": numbers(4 * count), "intercepts": numbers(count), **g.some(multi_class=1)}
            g.then(
                "LinearClassifier", domain=CLASSICAL, outputs=2, **settings, **labels, **g.some(post_transform="NONE")
            )
        case "SVMClassifier":
            machines = {
                "coefficients": numbers(2 * classes * (classes - 1)),
                "rho": numbers(classes * (classes - 1) // 2),
            }
            vectors = {"support_vectors": numbers(8 * classes), "vectors_per_class": [2] * classes}
            kernel = {"kernel_type": "LINEAR", "kernel_params": [0.1, 0.0, 3.0]}
            g.then("SVMClassifier", domain=CLASSICAL, outputs=2, **machines, **vectors, **kernel, **labels)
        case "LinearRegressor":
            g.then(
                "LinearRegressor",
                domain=CLASSICAL,
                targets=classes,
                coefficients=numbers(4 * classes),
                intercepts=numbers(classes),
            )
        case _:
            vectors = {"support_vectors": numbers(12), "n_supports": 3, "kernel_params": [0.1, 0.0, 3.0]}
            g.then(
                "SVMRegressor",
                domain=CLASSICAL,
                coefficients=numbers(3),
                rho=numbers(1),
                kernel_type="LINEAR",
                **vectors,
            )
    return g.case(options=["--input-type", "i4"])


def floating(rng: np.random.Generator) -> Case:
    """Models with no quantizers, which have to be calibrated."""
    shape = map_shape(rng) if rng.random() < 0.6 else [4]
    g = Graph(rng, rng.normal(size=(ROWS, *shape)).astype(np.float32), int(rng.choice(OPSETS)))
    for _ in range(2):
        steps.convolution(g, real=True) if g.x.ndim > 2 else steps.dense(g, real=True)
        steps.activation(g) if g.chance(0.3) else g.then("Relu")
        steps.scaling(g)
        if g.x.ndim > 2 and g.chance():
            steps.pool(g)
    g.then("Flatten")
    steps.dense(g, real=True)
    return g.case(calibrated=True)


def refused(rng: np.random.Generator) -> Case:
    """A model of which one node has something that the importer does not know."""
    g, options = start(rng, map_shape(rng))
    steps.convolution(g)
    finish(g)
    steps.pool(g)
    node = g.pick(
        [node for node in g.nodes if len(g.values[node.output[0]].shape) > 2 and len(g.values[node.output[0]]) == ROWS]
    )
    match g.pick(["attribute", "attribute", "input", "domain", "opset"]):
        case "attribute":
            node.attribute.append(helper.make_attribute("novelty", 1))
            words = '"novelty"'
        case "input" if node.op_type not in ("Max", "Min"):
            node.input.extend([""] * 9 + [g.operand(1.0)])
            words = "is not supported"
        case "domain":
            g.opsets["novelty"], node.domain, words = 1, "novelty", '"novelty"'
        case _:
            g.opsets[""], words = 99, "opset, 99"
    return g.case(options=options, refusal=words)
