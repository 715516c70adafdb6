"""A TensorFlow Lite model that grows an operator at a time, and TensorFlow Lite Micro's results for it."""

from collections.abc import Sequence
from typing import Any, TypeVar

import flatbuffers
import numpy as np
from tflite_micro.python.tflite_micro import runtime
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema

T = TypeVar("T")
Quantization = tuple[Any, int]
TYPES = {np.dtype(name): getattr(schema.TensorType, name.upper()) for name in ("float32", "int8", "uint8", "int32")}


class Graph:
    def __init__(self, rng: np.random.Generator, shape: list[int], dtype: Any) -> None:
        self.rng, self.dtype = rng, np.dtype(dtype)
        self.model = schema.ModelT(version=3, operatorCodes=[], buffers=[schema.BufferT()], subgraphs=[])
        self.main = self.subgraph = self.new_subgraph()
        self.operators: set[str] = set()
        self.last = self.tensor(shape, self.fresh())
        self.main.inputs = [self.last]

    def new_subgraph(self) -> Any:
        self.model.subgraphs.append(schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[]))
        return self.model.subgraphs[-1]

    @property
    def shape(self) -> list[int]:
        return list(self.subgraph.tensors[self.last].shape)

    @property
    def quantization(self) -> Quantization | None:
        found = self.subgraph.tensors[self.last].quantization
        return found and (found.scale[0], found.zeroPoint[0])

    def pick(self, choices: Sequence[T]) -> T:
        return choices[int(self.rng.integers(len(choices)))]

    def chance(self, probability: float = 0.5) -> bool:
        return bool(self.rng.random() < probability)

    def fresh(self, scale: float = 0.05) -> Quantization | None:
        """A scale near this one and any zero point, unless the model is in floats."""
        zero = self.pick([-128, int(self.rng.integers(-60, 60)), int(self.rng.integers(-60, 60))])
        return None if self.dtype == np.float32 else (scale * self.rng.uniform(0.5, 2), zero)

    def tensor(self, shape: Sequence[int], quantization: Quantization | None, dtype: Any = None, axis: int = 0) -> int:
        tensor = schema.TensorT(shape=list(shape), type=TYPES[np.dtype(dtype or self.dtype)])
        tensor.name = f"t{len(self.subgraph.tensors)}"
        if quantization:
            scales = np.atleast_1d(quantization[0]).astype(np.float32).tolist()
            zero_points = [quantization[1]] * len(scales)
            tensor.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=zero_points, quantizedDimension=axis
            )
        self.subgraph.tensors.append(tensor)
        return len(self.subgraph.tensors) - 1

    def constant(self, values: Any, quantization: Quantization | None = None, axis: int = 0) -> int:
        """Python's integers become int32."""
        array = values if isinstance(values, np.ndarray) else np.array(values, np.int32)
        index = self.tensor(array.shape, quantization, array.dtype, axis)
        self.subgraph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(schema.BufferT(data=np.frombuffer(array.tobytes(), np.uint8)))
        return index

    def random(self, *shape: int) -> np.ndarray:
        if self.dtype == np.float32:
            return self.rng.uniform(-1, 1, shape).astype(np.float32)
        return self.rng.integers(np.iinfo(self.dtype).min, np.iinfo(self.dtype).max + 1, shape).astype(self.dtype)

    def operator(self, name: str, inputs: list[int], outputs: list[int], kind: str = "", **options: Any) -> None:
        code = getattr(schema.BuiltinOperator, name)
        operator = schema.OperatorT(opcodeIndex=len(self.model.operatorCodes), inputs=inputs, outputs=outputs)
        self.model.operatorCodes.append(schema.OperatorCodeT(builtinCode=code, deprecatedBuiltinCode=min(code, 127)))
        if kind:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{kind}Options")
            operator.builtinOptions = getattr(schema, f"{kind}OptionsT")(**options)
        self.subgraph.operators.append(operator)
        self.operators.add(name)

    def then(
        self,
        name: str,
        others: list[int],
        shape: Sequence[int],
        quantization: Quantization | None,
        kind: str = "",
        **options: Any,
    ) -> None:
        source, self.last = self.last, self.tensor(shape, quantization)
        self.operator(name, [source, *others], [self.last], kind, **options)

    def variable(self, name: str) -> int:
        handle = self.tensor([], None)
        self.subgraph.tensors[handle].type = schema.TensorType.RESOURCE
        self.operator("VAR_HANDLE", [], [handle], "VarHandle", container="", sharedName=name)
        return handle

    def bytes(self) -> bytes:
        self.main.outputs = [self.last]
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def run(self, rows: np.ndarray) -> np.ndarray:
        interpreter = runtime.Interpreter.from_bytes(self.bytes(), arena_size=1 << 20)
        results = []
        for row in rows:
            interpreter.set_input(row, 0)
            interpreter.invoke()
            results.append(interpreter.get_output(0).copy())
        return np.array(results)
