"""Trains small networks on seeded synthetic data, and exports each beside this file with its runtime's answers.

    pip install torch keras brevitas qonnx onnxruntime onnxscript scikit-learn skl2onnx
    python3 examples/models/export.py

rows.csv holds the inputs and their true `label`. NAME.csv holds the first output of NAME.onnx for those rows, from
the qonnx executor or onnxruntime.
"""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import brevitas.nn as qnn
import numpy as np
import onnx
import onnxruntime
import torch
from brevitas.export import export_onnx_qcdq, export_qonnx
from brevitas.quant import Int8ActPerTensorFixedPoint, Int8WeightPerTensorFixedPoint, Int32Bias
from brevitas.quant import SignedBinaryActPerTensorConst as BinaryAct
from brevitas.quant import SignedBinaryWeightPerTensorConst as BinaryWeight
from onnxruntime import quantization
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from qonnx.util.cleanup import cleanup_model
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

FOLDER = Path(__file__).parent
ROWS = 200

rng = np.random.default_rng(1)
labels = rng.integers(3, size=1000)
inputs = (rng.normal(size=(3, 6))[labels] + 0.8 * rng.normal(size=(1000, 6))).round(2).astype(np.float32)
example = torch.from_numpy(inputs[:4])


def path(name: str) -> str:
    return str(FOLDER / f"{name}.onnx")


def trained(*layers: nn.Module) -> nn.Module:
    model = nn.Sequential(*layers)
    optimizer = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(150):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(torch.from_numpy(inputs[ROWS:])), torch.from_numpy(labels[ROWS:])).backward()
        optimizer.step()
    return model.eval()


def record(name: str, *, qonnx: bool = False, batch: int = 1) -> None:
    model = onnx.load(path(name), load_external_data=False)
    for node in model.graph.node:  # exporters note their callers' source paths
        node.ClearField("metadata_props")
        node.ClearField("doc_string")
    onnx.save(model, path(name))

    batches = inputs[:ROWS].reshape(-1, batch, 6)
    if qonnx:
        wrapped = cleanup_model(ModelWrapper(path(name)))
        source, result = wrapped.graph.input[0].name, wrapped.graph.output[0].name
        answers = [execute_onnx(wrapped, {source: rows})[result] for rows in batches]
    else:
        options = onnxruntime.SessionOptions()  # the operators as written, not fused
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = onnxruntime.InferenceSession(path(name), options)
        answers = [session.run(None, {session.get_inputs()[0].name: rows})[0] for rows in batches]
    table = np.concatenate(answers).reshape(ROWS, -1)
    header = ",".join(f"y{i}" for i in range(table.shape[1]))
    np.savetxt(
        FOLDER / f"{name}.csv", table, "%.7g" if table.dtype.kind == "f" else "%s", ",", header=header, comments=""
    )


def pytorch() -> None:
    relu = trained(nn.Flatten(), nn.Linear(6, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(0.1), nn.Linear(16, 3))
    torch.onnx.export(relu, (example,), path("torch_relu"), verbose=False)
    record("torch_relu", batch=4)

    mixed = trained(nn.Linear(6, 6), nn.LeakyReLU(0.1), nn.Linear(6, 4), nn.Tanh(), nn.Linear(4, 3), nn.LogSoftmax(1))
    torch.onnx.export(mixed, (example,), path("torch_script"), dynamo=False)
    record("torch_script", batch=4)


def brevitas() -> None:
    tensor: dict[str, Any] = {"return_quant_tensor": True}
    four = trained(
        qnn.QuantIdentity(bit_width=4, **tensor),
        qnn.QuantLinear(6, 8, weight_bit_width=4, weight_scaling_per_output_channel=True),
        nn.BatchNorm1d(8),
        qnn.QuantReLU(bit_width=4, **tensor),
        qnn.QuantLinear(8, 3, weight_bit_width=4, bias_quant=Int32Bias),
    )
    export_qonnx(four, example[:1], path("brevitas_4bit"), dynamo=False)
    record("brevitas_4bit", qonnx=True)
    export_qonnx(four, example[:1], path("brevitas_dynamo"), dynamo=True, external_data=False, verbose=False)
    record("brevitas_dynamo", qonnx=True)
    export_onnx_qcdq(four, example[:1], path("brevitas_qcdq"), dynamo=False)
    record("brevitas_qcdq")

    binary = trained(
        qnn.QuantIdentity(Int8ActPerTensorFixedPoint, bit_width=5),
        qnn.QuantLinear(6, 12, weight_quant=BinaryWeight, bias=False),
        nn.BatchNorm1d(12),
        qnn.QuantIdentity(BinaryAct),
        qnn.QuantLinear(12, 6, weight_quant=Int8WeightPerTensorFixedPoint, weight_bit_width=3),
        qnn.QuantTanh(bit_width=3),
        qnn.QuantLinear(6, 3, weight_bit_width=5, weight_scaling_per_output_channel=True),
    )
    export_qonnx(binary, example[:1], path("brevitas_mixed"), dynamo=False)
    record("brevitas_mixed", qonnx=True)


def scikit_learn() -> None:
    names = np.array(["ash", "elm", "oak"])[labels]
    models = {
        "sklearn_names": (make_pipeline(StandardScaler(), MLPClassifier([8], random_state=0, max_iter=400)), names),
        "sklearn_binary": (MLPClassifier([4], "logistic", random_state=0, learning_rate_init=0.02), labels // 2),
        "sklearn_linear": (LogisticRegression(), labels),
        "sklearn_regression": (MLPRegressor(hidden_layer_sizes=[8], random_state=0), inputs[:, 0] * inputs[:, 1]),
    }
    for name, (model, targets) in models.items():
        onnx.save(to_onnx(model.fit(inputs[ROWS:], targets[ROWS:]), inputs[:1], name=name), path(name))
        record(name)


def keras_model() -> None:
    os.environ["KERAS_BACKEND"] = "torch"
    import keras

    keras.utils.set_random_seed(0)
    layers = [keras.layers.Dense(8, "relu"), keras.layers.BatchNormalization(), keras.layers.Dense(3, "softmax")]
    model = keras.Sequential([keras.Input((6,)), *layers])
    model.compile(keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy")
    model.fit(inputs[ROWS:], labels[ROWS:], epochs=5, verbose=0)
    model.export(path("keras_softmax"), format="onnx", verbose=False)
    record("keras_softmax")


class Batches(quantization.CalibrationDataReader):
    def __init__(self, name: str) -> None:
        self.batches: Iterator[dict] = ({name: rows} for rows in inputs[ROWS:].reshape(-1, 4, 6))

    def get_next(self) -> dict | None:
        return next(self.batches, None)


def static_quantization() -> None:
    source = onnx.load(path("torch_relu")).graph.input[0].name
    quantization.quantize_static(path("torch_relu"), path("ort_qdq"), Batches(source), per_channel=True)
    record("ort_qdq", batch=4)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    torch.set_num_threads(1)
    table = np.c_[inputs, labels][:ROWS]
    np.savetxt(FOLDER / "rows.csv", table, "%g", ",", header="a,b,c,d,e,f,label", comments="")
    pytorch()
    brevitas()
    scikit_learn()
    static_quantization()
    keras_model()
