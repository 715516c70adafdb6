"""Families of random TensorFlow Lite models."""

from math import prod
from typing import Any

import numpy as np
from check import Case
from tflite_graph import Graph

ROWS = 30
SAME, VALID = 0, 1


def fused(g: Graph) -> dict[str, int]:
    return {"fusedActivationFunction": g.pick([0, 0, 0, 1, 1, 2, 3])}


def parameters(g: Graph, shape: list[int], axis: int) -> tuple[list[int], Any]:
    """Weights and a bias, and a quantization that suits their sums."""
    count, terms = shape[axis], prod(shape) // shape[axis]
    if g.quantization is None:
        return [g.constant(g.random(*shape) / np.float32(terms**0.5)), g.constant(g.random(count))], None
    scales = g.rng.uniform(0.5, 1.5, g.pick([1, count])) / (74 * terms**0.5)
    weights = g.random(*shape).clip(-127)
    if g.chance(0.2):
        np.moveaxis(weights, axis, 0)[0] = 0
    zero = int(g.rng.integers(-3, 4)) if len(shape) == 2 and len(scales) == 1 else 0
    bias = g.constant(g.rng.integers(-3000, 3000, count).astype(np.int32), (scales * g.quantization[0], 0))
    return [g.constant(weights, (scales, zero), axis), bias], g.fresh(2 * g.quantization[0])


def window(g: Graph, dilates: bool) -> tuple[list[int], list[int], dict[str, int]]:
    """A kernel, the size of the result, and the options."""
    sizes, padding = np.array(g.shape[1:3]), g.pick([SAME, VALID])
    kernel, strides = g.rng.integers(1, np.minimum(sizes, 4) + 1), g.rng.choice([1, 1, 1, 2, 3], 2)
    dilations = np.where(dilates & (2 * kernel <= sizes), g.rng.integers(1, 3, 2), 1)
    result = -(-(sizes if padding == SAME else sizes - (kernel - 1) * dilations) // strides)
    options = {"padding": padding, "strideH": int(strides[0]), "strideW": int(strides[1])} | fused(g)
    if dilates:
        options |= {"dilationHFactor": int(dilations[0]), "dilationWFactor": int(dilations[1])}
    return kernel.tolist(), result.tolist(), options


def convolution(g: Graph) -> None:
    (kernel, size, options), channels, count = window(g, True), g.shape[3], int(g.rng.integers(1, 4))
    if g.chance() or channels > 6:
        groups = 2 if channels % 2 == 0 and g.chance(0.3) else 1
        operands, quantization = parameters(g, [count * groups, *kernel, channels // groups], 0)
        g.then("CONV_2D", operands, [1, *size, count * groups], quantization, "Conv2D", **options)
    else:
        operands, quantization = parameters(g, [1, *kernel, channels * count], 3)
        shape = [1, *size, channels * count]
        g.then("DEPTHWISE_CONV_2D", operands, shape, quantization, "DepthwiseConv2D", depthMultiplier=count, **options)


def pool(g: Graph) -> None:
    name = g.pick(["MAX_POOL_2D", "AVERAGE_POOL_2D"] * 2 + ["MEAN", "SUM", "REDUCE_MAX"])
    if name.endswith("2D"):
        kernel, size, options = window(g, False)
        g.then(
            name,
            [],
            [1, *size, g.shape[3]],
            g.quantization,
            "Pool2D",
            filterHeight=kernel[0],
            filterWidth=kernel[1],
            **options,
        )
    else:
        axes = g.pick([[1, 2], [1, 2], [1], [2]])
        shape = [1 if axis in axes else length for axis, length in enumerate(g.shape)]
        quantization = (
            g.quantization if name == "REDUCE_MAX" or g.chance(0.3) else g.fresh(0.5 if name == "SUM" else 0.03)
        )
        g.then(name, [g.constant(axes)], shape, quantization, "Reducer", keepDims=True)


def dense(g: Graph) -> None:
    inputs, width = prod(g.shape), int(g.rng.integers(2, 6))
    if g.chance():
        g.then("RESHAPE", [g.constant([-1, inputs])], [1, inputs], g.quantization)
    operands, quantization = parameters(g, [width, inputs], 0)
    g.then(
        "FULLY_CONNECTED",
        operands if g.chance(0.8) else [operands[0], -1],
        [1, width],
        quantization,
        "FullyConnected",
        **fused(g),
    )


def activation(g: Graph) -> None:
    in_floats = ["ELU", "ABS", "NEG", "PRELU", "DIV", "DIV"] * 2 if g.quantization is None else []
    match name := g.pick(["RELU", "RELU6", "LEAKY_RELU", "LOGISTIC", "TANH", "HARD_SWISH", *in_floats]):
        case "LOGISTIC":
            g.then(name, [], g.shape, g.quantization and (1 / 256, -128))
        case "TANH":
            g.then(name, [], g.shape, g.quantization and (1 / 128, 0))
        case "RELU6":
            g.then(name, [], g.shape, g.quantization)
        case "LEAKY_RELU":
            g.then(name, [], g.shape, g.fresh(), "LeakyRelu", alpha=g.rng.uniform(0.05, 0.5))
        case "PRELU" | "DIV":
            g.then(name, [g.constant(g.random(g.shape[-1]) / 4 + 0.5)], g.shape, None, "Div" if name == "DIV" else "")
        case _:
            g.then(name, [], g.shape, g.quantization and g.fresh(g.quantization[0]))


def arithmetic(g: Graph) -> None:
    """With a constant, or with a branch."""
    name, earlier = g.pick(["ADD", "ADD", "SUB", "MUL", "MAXIMUM", "MINIMUM"]), g.last
    if name in ("MAXIMUM", "MINIMUM"):
        g.then(name, [g.constant(g.random(1), g.quantization)], g.shape, g.quantization)
    elif name == "MUL" or g.chance(0.3):
        g.then(name, [g.constant(g.random(g.shape[-1]), g.fresh(0.01))], g.shape, g.fresh(), name.title(), **fused(g))
    else:
        operands, quantization = parameters(g, [g.shape[3], 3, 3, g.shape[3]], 0)
        g.then("CONV_2D", operands, g.shape, quantization, "Conv2D", padding=SAME, strideH=1, strideW=1)
        g.then(name, [earlier], g.shape, g.fresh(0.15), name.title(), **fused(g))


def rearrangement(g: Graph) -> None:
    (_, height, width, channels), shape, same = g.shape, g.shape, g.quantization
    match g.pick(
        ["PAD", "PAD", "PADV2", "TRANSPOSE", "SLICE", "STRIDED_SLICE", "SPLIT", "UNPACK", "GATHER", "SQUEEZE"]
    ):
        case "PAD" | "PADV2" as name:
            ends = [[0, 0], *g.rng.integers(0, 3, (2, 2)).tolist(), [0, int(g.chance(0.2))]]
            value = [g.constant(g.random(1), same)] if name == "PADV2" else []
            g.then(
                name, [g.constant(ends), *value], [size + sum(end) for size, end in zip(shape, ends, strict=True)], same
            )
        case "TRANSPOSE":
            g.then("TRANSPOSE", [g.constant([0, 3, 1, 2])], [1, channels, height, width], same)
        case "SLICE":
            g.then(
                "SLICE",
                [g.constant([0, height // 2, 0, 0]), g.constant([1, -1, width, 1])],
                [1, height - height // 2, width, 1],
                same,
            )
        case "STRIDED_SLICE":
            operands = [g.constant(values) for values in ([0, -1, 7, 0], [0, 0, 0, channels], [1, -1, 2, 1])]
            g.then(
                "STRIDED_SLICE",
                operands,
                [1, height, (width + 1) // 2, channels],
                same,
                "StridedSlice",
                beginMask=5,
                endMask=7,
            )
        case "SPLIT" if channels > 1:
            parts = [g.tensor([1, height, width, count], same) for count in (channels // 2, channels - channels // 2)]
            if channels % 2:
                g.operator(
                    "SPLIT_V", [g.last, g.constant([channels // 2, -1]), g.constant(3)], parts, "SplitV", numSplits=2
                )
            else:
                g.operator("SPLIT", [g.constant(3), g.last], parts, "Split", numSplits=2)
            g.last = parts[1]
            g.then("CONCATENATION", parts[:1], shape, same, "Concatenation", axis=-1)
        case "UNPACK":
            parts = [g.tensor([1, width, channels], same) for _ in range(height)]
            g.operator("UNPACK", [g.last], parts, "Unpack", num=height, axis=1)
            g.last = parts[0]
            g.then("PACK", parts[-1:], [1, width, 2, channels], same, "Pack", valuesCount=2, axis=2)
        case "GATHER":
            g.then("GATHER", [g.constant([channels - 1, 0])], [1, height, width, 2], same, "Gather", axis=3)
        case _:
            g.then("SQUEEZE", [], shape[1:], same, "Squeeze", squeezeDims=[0])
            g.then("EXPAND_DIMS", [g.constant([0])], shape, same)


def layers(g: Graph) -> None:
    convolution(g)
    for _ in range(g.rng.integers(1, 5)):
        g.pick([convolution, convolution, pool, activation, arithmetic, rearrangement])(g)
    if g.chance(0.6):
        dense(g)


def map_shape(rng: np.random.Generator) -> list[int]:
    return [1, int(rng.integers(4, 9)), int(rng.integers(1, 8)), int(rng.integers(1, 4))]


def quantized(rng: np.random.Generator) -> Case:
    g = Graph(rng, map_shape(rng), rng.choice(["int8", "int8", "int8", "uint8", "float32"]))
    rows = g.random(ROWS, *g.shape)
    if g.dtype != np.int8:
        if g.dtype == np.uint8:
            g.main.tensors[0].quantization.zeroPoint = [100]
        g.dtype = np.dtype(np.int8)
        g.then("QUANTIZE", [], g.shape, g.fresh(0.02))
    layers(g)
    match "float" if rows.dtype == np.float32 else g.pick(["plain", "plain", "uint8", "float", "softmax", "class"]):
        case "uint8":
            g.dtype = np.dtype(np.uint8)
            g.then("QUANTIZE", [], g.shape, (0.07, 120))
        case "float":
            g.dtype = np.dtype(np.float32)
            g.then("DEQUANTIZE", [], g.shape, None)
        case "softmax" if len(g.shape) == 2:
            expected = g.run(rows)
            g.then("SOFTMAX", [], g.shape, (1 / 256, -128), "Softmax", beta=1.0)
            return Case(g.bytes(), rows, expected, g.operators, raw=True)
        case "class" if len(g.shape) == 2:
            g.dtype = np.dtype(np.int32)
            g.then("ARG_MAX", [g.constant([1])], [1], None, "ArgMax", outputType=2)
    return Case(g.bytes(), rows, g.run(rows), g.operators, raw=np.float32 not in (rows.dtype, g.dtype))


def remember(g: Graph, name: str, initializer: Any) -> None:
    """Joins the newest values to a variable that holds some before them, or adds them to a running total."""
    (_, length, *rest), same = g.shape, g.quantization
    is_total = same is not None and g.chance(0.25)
    kept = length if is_total else int(g.rng.integers(1, 5))
    shape = [1, kept, *rest]
    initial = g.random(*shape) if same and g.chance(0.3) else np.full(shape, same[1] if same else 0, g.dtype)
    g.subgraph = initializer
    g.operator("ASSIGN_VARIABLE", [g.variable(name), g.constant(initial, same)], [])
    g.subgraph = g.main

    handle, newest, g.last = g.variable(name), g.last, g.tensor(shape, same)
    g.operator("READ_VARIABLE", [handle], [g.last])
    if is_total:
        g.then("SUB", [newest], shape, same, "Sub")
        g.operator("ASSIGN_VARIABLE", [handle, g.last], [])
        return
    g.then("CONCATENATION", [newest], [1, kept + length, *rest], same, "Concatenation", axis=1)
    window = g.last
    operands = [g.constant(values) for values in ([0, -kept, 0, 0], [0] * 4, [1] * 4)]
    g.then("STRIDED_SLICE", operands, shape, same, "StridedSlice", beginMask=13, endMask=15)
    g.operator("ASSIGN_VARIABLE", [handle, g.last], [])
    g.last = window


def stream(g: Graph) -> None:
    initializer = g.new_subgraph()
    g.operator("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=1)
    for index in range(g.rng.integers(1, 4)):
        remember(g, f"state{index}", initializer)
        g.pick([convolution, convolution, pool])(g)
        if g.chance(0.3):
            activation(g)
    dense(g)


def streaming(rng: np.random.Generator) -> Case:
    g = Graph(rng, [1, int(rng.integers(1, 4)), 1, int(rng.integers(1, 5))], np.int8)
    rows = g.random(ROWS, *g.shape)
    stream(g)
    return Case(g.bytes(), rows, g.run(rows), g.operators, raw=True)


def floating(rng: np.random.Generator) -> Case:
    g = Graph(rng, map_shape(rng), np.float32)
    rows = g.random(ROWS, *g.shape)
    stream(g) if g.chance(0.2) else layers(g)
    return Case(g.bytes(), rows, g.run(rows), g.operators, calibrated=True)
