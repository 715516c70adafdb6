"""An ONNX graph that grows a node at a time. Each node is run at once, so that the next can suit its values."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import onnx
import onnxruntime
from check import Case
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from qonnx.core.onnx_exec import execute_node

T = TypeVar("T")
ROWS = 24
QONNX = "qonnx.custom_op.general"
CHANNELS_LAST = "qonnx.custom_op.channels_last"
MICROSOFT = "com.microsoft"
CLASSICAL = "ai.onnx.ml"
# onnx.reference misplaces a pool's padding, takes no old form of the others, or misreads a binary machine.
BY_ONNXRUNTIME = {"MaxPool", "AveragePool", "GlobalMaxPool", "Pad", "Slice", "SVMClassifier", "ConvInteger"}

onnxruntime.set_default_logger_severity(3)


class Graph:
    def __init__(self, rng: np.random.Generator, rows: np.ndarray, opset: int) -> None:
        self.rng, self.opset = rng, opset
        self.values: dict[str, Any] = {"x": rows}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.opsets = {"": opset, CLASSICAL: 3, MICROSOFT: 1, QONNX: 2, CHANNELS_LAST: 1}
        self.last = "x"

    @property
    def x(self) -> np.ndarray:
        return self.values[self.last]

    def pick(self, choices: Sequence[T]) -> T:
        return choices[int(self.rng.integers(len(choices)))]

    def chance(self, probability: float = 0.5) -> bool:
        return bool(self.rng.random() < probability)

    def some(self, **attributes: Any) -> dict[str, Any]:
        """A random part of the attributes, so that the defaults of the others are tried too."""
        return {name: value for name, value in attributes.items() if self.chance(0.7)}

    def whole(self, low: int, high: int, *shape: int, dtype: Any = np.float32) -> np.ndarray:
        return np.asarray(self.rng.integers(low, high + 1, shape)).astype(dtype)

    def real(self, low: float, high: float, *shape: int) -> np.ndarray:
        return np.asarray(self.rng.uniform(low, high, shape), np.float32)

    def operand(self, value: Any) -> str:
        """A tensor's name as it is, and anything else as a new constant. Python's floats become float32."""
        if isinstance(value, str):
            return value
        name = f"c{len(self.constants)}"
        self.values[name] = np.asarray(value, np.float32 if type(value) is float else None)
        self.constants.append(numpy_helper.from_array(self.values[name], name))
        return name

    def node(self, operator: str, *operands: Any, domain: str = "", outputs: int = 1, **attributes: Any) -> list[str]:
        inputs = [self.operand(operand) for operand in operands]
        names = [f"t{len(self.nodes)}_{index}" for index in range(outputs)]
        node = helper.make_node(operator, inputs, names, domain=domain, **attributes)
        self.values |= zip(names, self.run(node), strict=True)
        self.nodes.append(node)
        return names

    def aside(self, operator: str, *operands: Any, **attributes: Any) -> str:
        return self.node(operator, *operands, **attributes)[0]

    def add(self, operator: str, *operands: Any, **attributes: Any) -> str:
        self.last = self.aside(operator, *operands, **attributes)
        return self.last

    def then(self, operator: str, *operands: Any, **attributes: Any) -> str:
        return self.add(operator, self.last, *operands, **attributes)

    def run(self, node: onnx.NodeProto) -> list[Any]:
        feeds = {name: self.values[name] for name in node.input if name}
        if node.domain in (QONNX, CHANNELS_LAST):
            context = feeds | {node.output[0]: np.zeros(self.qonnx_shape(node), np.float32)}
            execute_node(
                node, context, onnx.GraphProto(), opset_version=self.opsets[node.domain] if node.domain == QONNX else 13
            )
            return [np.asarray(context[node.output[0]], np.float32)]
        model = self.model([node], [described(name, value) for name, value in feeds.items()], list(node.output), [])
        if node.domain == MICROSOFT or node.op_type in BY_ONNXRUNTIME:
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads, options.log_severity_level = 1, 3
            options.add_session_config_entry("session.x64quantprecision", "1")
            for opset in model.opset_import:
                opset.version = min(opset.version, 22)
            return list(onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds))
        return list(ReferenceEvaluator(model).run(None, feeds))

    def qonnx_shape(self, node: onnx.NodeProto) -> list[int]:
        """The qonnx executor needs room for a result."""
        shape = list(self.values[node.input[0]].shape)
        attributes = {attribute.name: attribute.ints for attribute in node.attribute}
        for axis, kernel in enumerate(attributes.get("kernel_shape", [])):
            padding = sum(attributes["pads"][axis :: len(shape) - 2])
            shape[axis + 1] = (shape[axis + 1] + padding - kernel) // attributes["strides"][axis] + 1
        return [*shape[:-1], len(self.values[node.input[1]])] if node.op_type == "Conv" else shape

    def model(self, nodes: list[Any], inputs: list[Any], outputs: list[str], constants: list[Any]) -> onnx.ModelProto:
        graph = helper.make_graph(
            nodes, "test", inputs, [onnx.ValueInfoProto(name=name) for name in outputs], constants
        )
        domains = ["", *sorted({node.domain for node in nodes} - {""})]
        opsets = [helper.make_opsetid(domain, self.opsets[domain]) for domain in domains]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def case(self, **settings: Any) -> Case:
        source = described("x", self.values["x"])
        if self.chance():
            source.type.tensor_type.shape.dim[0].dim_param = "batch"
        model = self.model(self.nodes, [source], [self.last], self.constants)
        operators = {node.op_type for node in self.nodes}
        return Case(model.SerializeToString(), self.values["x"], np.asarray(self.x), operators, **settings)


def described(name: str, value: np.ndarray) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
