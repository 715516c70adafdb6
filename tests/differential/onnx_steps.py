"""Random steps of an ONNX graph.

What goes into a sum is always a small multiple of a power of two, so that the sum is the same in any order.
"""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from onnx_graph import CHANNELS_LAST, MICROSOFT, QONNX, Graph

ROUNDINGS = ["ROUND", "HALF_EVEN", "CEIL", "FLOOR", "UP", "DOWN", "HALF_UP", "HALF_DOWN"]


def by_channel(g: Graph, values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, *[1] * (g.x.ndim - 2))


def step_for(x: np.ndarray, levels: int) -> float:
    """A power of two, of which so many cover most of the values."""
    return float(2.0 ** np.round(np.log2(max(float(np.abs(x).mean()), 0.01) * 3 / levels)))


def with_list(g: Graph, operator: str, name: str, values: list[int], since: int, **attributes: Any) -> None:
    """A list that is an attribute in old opsets, and an input from this one."""
    if g.opset >= since:
        g.then(operator, np.array(values, np.int64), **attributes)
    else:
        g.then(operator, **{name: values}, **attributes)


def weights(g: Graph, *shape: int, real: bool = False) -> Any:
    if real:
        return g.real(-1, 1, *shape)
    levels, step = g.whole(-4, 4, *shape), 2.0 ** int(g.rng.integers(-3, 1))
    match g.pick(["plain", "dequantized", "wrapped", "quant", "computed", "blocks"]):
        case "dequantized" if g.opset >= 19:
            scales = 2 ** g.whole(-3, 0, shape[0])
            return g.aside(
                "DequantizeLinear", levels.astype(np.int8), scales, g.whole(-1, 1, shape[0], dtype=np.int8), axis=0
            )
        case "blocks" if g.opset >= 21:
            int4 = helper.tensor_dtype_to_np_dtype(TensorProto.INT4)
            scales = 2 ** g.whole(-3, 0, (shape[0] + 1) // 2, *shape[1:])
            return g.aside("DequantizeLinear", levels.astype(int4), scales, axis=0, block_size=2)
        case "wrapped":
            signed = g.aside("Cast", levels.astype(np.int8).view(np.uint8), to=TensorProto.INT8)
            return g.aside("Cast", signed, to=TensorProto.FLOAT)
        case "quant":
            return g.aside("Quant", g.real(-1, 1, *shape), 0.25, 0.0, 3.0, domain=QONNX, signed=1, narrow=1)
        case "computed":
            sixteens = g.aside(
                "ConstantOfShape", np.array(shape), value=numpy_helper.from_array(np.array([16], np.float32))
            )
            quarters = g.aside("Reciprocal", g.aside("Sqrt", sixteens))
            return g.aside("Mul", quarters, g.aside("Constant", value=numpy_helper.from_array(levels)))
    return levels * np.float32(step)


def dense(g: Graph, real: bool = False) -> None:
    inputs, width = g.x.shape[1], int(g.rng.integers(2, 6))
    if g.chance():
        g.then("MatMul", weights(g, inputs, width, real=real))
        return
    transposed = g.chance()
    bias = [g.whole(-8, 8, *g.pick([(width,), (1, width), ()]))] if g.chance(0.8) else []
    matrix = weights(g, *((width, inputs) if transposed else (inputs, width)), real=real)
    g.then("Gemm", matrix, *bias, transB=int(transposed), **g.some(alpha=g.pick([0.5, -2.0]), beta=0.25, transA=0))


def window(g: Graph, dilates: bool = True, ceils: bool = False) -> dict[str, Any]:
    sizes = g.x.shape[2:]
    kernel = [int(g.rng.integers(1, min(size, 3) + 1)) for size in sizes]
    attributes = {"kernel_shape": kernel} | g.some(strides=[int(g.rng.integers(1, 4)) for _ in sizes])
    if g.chance(0.25):
        modes = ["SAME_UPPER", "SAME_LOWER", "VALID"]
        # Runtimes disagree where a stride beyond the kernel makes the padding negative.
        strides = [min(pair) for pair in zip(kernel, attributes.get("strides", kernel), strict=True)]
        return {"kernel_shape": kernel, "strides": strides, "auto_pad": g.pick(modes)}
    attributes |= g.some(pads=[int(g.rng.integers(length)) for length in kernel * 2])
    if dilates:
        attributes |= g.some(
            dilations=[1 + (2 * k <= size and g.chance()) for k, size in zip(kernel, sizes, strict=True)]
        )
    return attributes | (g.some(ceil_mode=1) if ceils and g.chance() else {})


def filters(g: Graph) -> tuple[list[int], dict[str, Any]]:
    channels, attributes = g.x.shape[1], window(g)
    groups = g.pick([1, 1, channels, 2 if channels % 2 == 0 else 1])
    shape = [groups * int(g.rng.integers(1, 4)), channels // groups, *attributes["kernel_shape"]]
    if g.chance():
        del attributes["kernel_shape"]
    return shape, attributes | {"group": groups}


def convolution(g: Graph, real: bool = False) -> None:
    shape, attributes = filters(g)
    g.then("Conv", weights(g, *shape, real=real), *([g.whole(-8, 8, shape[0])] if g.chance() else []), **attributes)


def channels_last(g: Graph) -> None:
    channels, kernel = g.x.shape[1], [min(size, 2) for size in g.x.shape[2:]]
    shape = {"kernel_shape": kernel, "strides": [1, 1], "pads": [k - 1 for k in kernel] + [0, 0]}
    g.then("Transpose", perm=[0, 2, 3, 1])
    g.then("Conv", g.whole(-3, 3, 2, *kernel, channels), domain=CHANNELS_LAST, group=1, dilations=[1, 1], **shape)
    operator, domain = g.pick([("MaxPool", CHANNELS_LAST), ("MaxPoolNHWC", QONNX)])
    g.then(operator, domain=domain, **shape)
    g.then("Transpose", perm=[0, 3, 1, 2])


def pool(g: Graph) -> None:
    axes = g.pick([list(range(2, g.x.ndim)), [-1], [2]])
    match g.pick(["MaxPool"] * 3 + ["AveragePool"] * 3 + ["Global", "Reduce"]):
        case "MaxPool":
            g.then("MaxPool", **window(g, ceils=True), **g.some(storage_order=0))
        case "AveragePool":
            g.then("AveragePool", **window(g, g.opset >= 19, ceils=True), **g.some(count_include_pad=1))
        case "Global":
            g.then(g.pick(["GlobalMaxPool", "GlobalAveragePool"]))
        case _:
            operator = g.pick(["ReduceMean", "ReduceMax", "ReduceSum"])
            with_list(g, operator, "axes", axes, 13 if operator == "ReduceSum" else 18, **g.some(keepdims=1))


def pad(g: Graph) -> None:
    mode = g.pick(["constant"] * 3 + ["edge", "reflect"] + ["wrap"] * (g.opset >= 19))
    ends = [[int(g.rng.integers(min(size, 3))) for size in g.x.shape[2:]] for _ in range(2)]
    value = g.pick([0.0, 0.0, -1.0, 0.5])
    if g.opset >= 18 and g.chance():
        g.then("Pad", np.array(ends[0] + ends[1]), value, np.arange(2, g.x.ndim), mode=mode)
    else:
        g.then("Pad", np.array([0, 0, *ends[0], 0, 0, *ends[1]]), value, mode=mode)


def scaling(g: Graph) -> None:
    channels, spread = g.x.shape[1], float(g.x.std()) + 0.1
    constant = by_channel(g, g.real(0.3, 1.7, channels) * g.pick([1, 1, -1])) if g.chance() else g.real(0.3, 2)
    match g.pick(["Add", "Sub", "Mul", "Div", "from", "Neg", "normalize", "normalize"]):
        case "from":
            g.add("Sub", constant, g.last)
        case "Neg":
            g.then("Neg")
        case "normalize" if g.opset >= 15:
            statistics = [g.real(-2, 2, channels), g.real(-1, 1, channels), g.real(-1, 1, channels)]
            g.then(
                "BatchNormalization",
                *statistics,
                g.real(0.5, 1, channels) * np.float32(spread**2),
                **g.some(epsilon=0.01),
            )
        case "normalize":
            pass
        case operator:
            g.then(operator, constant)


def spelled_out(g: Graph) -> None:
    """Activations as exporters write them for old opsets."""
    x = g.last
    match g.pick(["silu", "gelu", "gelu-tanh", "hard-swish", "softsign"]):
        case "silu":
            g.then("Mul", g.aside("Sigmoid", x))
        case "gelu":
            g.then("Mul", g.aside("Add", g.aside("Erf", g.aside("Div", x, 2**0.5)), 1.0))
            g.then("Mul", 0.5)
        case "gelu-tanh":
            inner = g.aside("Add", x, g.aside("Mul", g.aside("Pow", x, 3.0), 0.044715))
            g.add("Mul", g.aside("Mul", x, 0.5), g.aside("Add", g.aside("Tanh", g.aside("Mul", inner, 0.7978846)), 1.0))
        case "hard-swish":
            g.then("Mul", g.aside("HardSigmoid", x, alpha=1 / 6))
        case _:
            g.then("Div", g.aside("Add", g.aside("Abs", x), 1.0))


def activation(g: Graph) -> None:
    # Most curves are only interesting near zero. The offset keeps their flat ends off a quantizer's steps.
    g.then("Mul", 2.1 / (float(np.abs(g.x).mean()) + 0.5))
    alpha = float(g.real(0.1, 1.5))
    choices: list[tuple[int, str, list[Any], dict[str, Any]]] = [
        *[(0, name, [], {}) for name in ("Relu", "Relu", "Sigmoid", "Tanh", "Softplus", "Softsign", "Abs", "Erf")],
        *[(0, name, [], g.some(alpha=alpha)) for name in ("LeakyRelu", "Elu")],
        (0, "Selu", [], g.some(alpha=alpha, gamma=1.3)),
        (0, "HardSigmoid", [], g.some(alpha=alpha, beta=0.3)),
        (0, "PRelu", [by_channel(g, g.real(-0.5, 1, g.x.shape[1]))], {}),
        (0, "Clip", g.pick([[-1.3, 2.1], [-0.7], ["", 1.9]]), {}),
        (0, g.pick(["Max", "Min"]), [0.3, -0.2], {}),
        (0, "Gelu", [], {"domain": MICROSOFT}),
        (14, "HardSwish", [], {}),
        (18, "Mish", [], {}),
        (20, "Gelu", [], g.some(approximate=g.pick(["none", "tanh"]))),
        (24, "Swish", [], g.some(alpha=alpha)),
    ]
    since, operator, operands, attributes = g.pick(choices)
    if g.chance(0.15) or g.opset < since:
        spelled_out(g)
    elif g.chance(0.05):
        g.add("Exp", g.aside("Min", g.last, 1.0))
    else:
        g.then(operator, *operands, **attributes)
    g.then("Add", 0.0137)


def linear_quantizer(g: Graph) -> None:
    types = [TensorProto.INT8, TensorProto.UINT8] + [TensorProto.INT4, TensorProto.UINT4] * (g.opset >= 21)
    code = g.pick(types)
    dtype = helper.tensor_dtype_to_np_dtype(code)
    step = step_for(g.x, 60 if code in types[:2] else 6)
    shape = [g.x.shape[1]] if g.opset >= 13 and g.chance(0.3) else []
    zero = g.whole(0, 5, *shape).astype(dtype)
    scale = np.full(shape, step, np.float32)
    if g.opset >= 21 and g.chance(0.3):
        precision = g.some(precision=g.pick([TensorProto.FLOAT, TensorProto.FLOAT16])) if g.opset >= 23 else {}
        g.then("Clip", -1e4 * step, 1e4 * step)
        g.then("QuantizeLinear", scale, output_dtype=code, **precision, **g.some(saturate=1))
        g.then("DequantizeLinear", scale, **(g.some(output_dtype=TensorProto.FLOAT) if g.opset >= 23 else {}))
        return
    g.then("QuantizeLinear", scale * g.real(0.7, 1.3, *shape), zero, **(g.some(axis=1) if shape else {}))
    if g.opset >= 13 and code in types[:2] and g.chance(0.3):
        g.then("Clip", np.array(1, dtype), np.array(14, dtype))
    if g.opset >= 19:
        g.then("DequantizeLinear", scale, zero)
    else:
        g.then("Cast", to=TensorProto.FLOAT)
        g.then("Mul", step)


def quantizer(g: Graph) -> None:
    bits, channels = int(g.rng.integers(1, 7)), g.x.shape[1]
    step = step_for(g.x, 2**bits)
    settings = {"signed": int(g.chance()), "narrow": int(bits > 1 and g.chance())}
    match g.pick(["linear"] * 4 + ["Quant"] * 3 + ["Bipolar", "thresholds", "Trunc", "round", "compare", "cast"]):
        case "linear":
            linear_quantizer(g)
        case "Quant":
            zero, rounding = float(g.whole(0, 1)), g.some(rounding_mode=g.pick(ROUNDINGS))
            g.then(g.pick(["Quant", "IntQuant"]), step, zero, float(bits), domain=QONNX, **settings, **rounding)
        case "Bipolar":
            g.then("BipolarQuant", 0.5, domain=QONNX)
        case "thresholds":
            thresholds = g.real(-1, 1, g.pick([1, channels]), 2**bits - 1) * np.float32(step * 2**bits)
            layout = "NC" + "HW"[: g.x.ndim - 2]
            g.then(
                "MultiThreshold",
                thresholds,
                domain=QONNX,
                out_dtype="INT8",
                data_layout=layout,
                **g.some(out_scale=0.5, out_bias=-2.0),
            )
        case "Trunc":
            g.then(
                "Trunc", step / 4, 0.0, 8.0, step, bits + 1.0, domain=QONNX, rounding_mode=g.pick(ROUNDINGS), **settings
            )
        case "round":
            g.then("Div", step * 1.1)
            g.then("Clip", -9.0, 9.0)
            g.then(g.pick(["Round", "Floor", "Ceil", "Sign"]))
        case "compare":
            operator = g.pick(["Greater", "Less"] + ["GreaterOrEqual", "LessOrEqual"] * (g.opset >= 12))
            pair = [g.last, np.float32(g.pick([0.0, 1.0, 0.37]))]
            g.add(operator, *(pair if g.chance() else pair[::-1]))
            g.then("Cast", to=TensorProto.FLOAT)
        case _:
            g.then("Div", step / 8)
            g.then("Clip", -300.0, 300.0)
            g.then("Cast", to=TensorProto.INT32)
            g.then("Cast", to=g.pick([TensorProto.INT8, TensorProto.UINT8, TensorProto.BOOL, TensorProto.INT16]))
            g.then("CastLike", 0.0) if g.opset >= 15 else g.then("Cast", to=TensorProto.FLOAT)


def rearrangement(g: Graph) -> None:
    width = g.x.shape[1]
    match g.pick(["gather", "slice", "concat", "split", "squeeze", "reshape", "expand", "idle"]):
        case "gather":
            g.then("Gather", g.whole(-width, width - 1, 3, dtype=np.int64), axis=g.pick([1, 1 - g.x.ndim]))
        case "slice":
            start, end, step = g.pick([(0, 99, 2), (-1, -99, -1), (width // 2, 2**62, 1), (0, width // 2 + 1, 1)])
            g.then("Slice", *[np.array([value]) for value in (start, end, 1, step)])
        case "concat":
            g.then("Concat", g.aside("Neg", g.last), axis=1)
        case "split" if width > 1 and g.opset >= 13:
            parts = g.node("Split", g.last, np.array([1, width - 1]), axis=1, outputs=2)
            g.add("Concat", *parts[::-1], axis=1)
        case "squeeze":
            with_list(g, "Unsqueeze", "axes", [1], 13)
            g.then("Transpose", perm=[0, 2, 1, *range(3, g.x.ndim)])
            with_list(g, "Squeeze", "axes", [2], 13)
        case "reshape":
            shape = g.aside("Shape", g.last)
            g.then("Reshape", np.array([0, -1]))
            g.then("Reshape", shape)
        case "expand" if g.x.ndim == 2:
            with_list(g, "Unsqueeze", "axes", [2], 13)
            g.then("Expand", np.array([1, 1, 2]))
            g.then("Flatten", **g.some(axis=1))
        case _:
            g.then(g.pick(["Identity", "Dropout"]))
