"""The module against the command that it wraps."""

import subprocess
from pathlib import Path

import nngen
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
WINE = ROOT / "bench/workloads/relu_wine.toml"


def eval_command(spec, rows, *flags):
    text = "\n".join(",".join(map(str, row)) for row in rows.tolist())
    words = ["nngen", "eval", spec, "--no-header", *flags]
    printed = subprocess.run(words, input=text, capture_output=True, text=True, check=True).stdout
    return np.loadtxt(printed.splitlines()[1:], delimiter=",", dtype=np.int64, ndmin=2)


def write(folder, text):
    (folder / "net.toml").write_text(text)
    return folder / "net.toml"


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", ">i2", "u4", "i4", "u8", "i8", "f4", "f8"])
def test_every_type_of_array_gives_what_eval_gives(dtype):
    rows = np.random.default_rng(1).integers(0, 16, (5000, 13))
    expected = eval_command(WINE, rows, "--raw")
    assert len(np.unique(expected, axis=0)) > 1
    assert np.array_equal(nngen.evaluate(WINE, rows.astype(dtype)), expected)
    assert np.array_equal(nngen.evaluate(nngen.Spec(WINE), np.asfortranarray(rows.astype(dtype))[::2]), expected[::2])


def test_prev_and_windows_run_through_all_batches(tmp_path):
    text = """
        format = 2
        outputs = ["y"]
        window = 3
        stride = 2
        inputs.x = "i20"
        neurons.y = { kind = "dense", inputs = ["prev(x, 0..3)"], weights = [[1, -2, 3]] }
    """
    x = np.random.default_rng(2).integers(-(2**19), 2**19, 100_001)
    assert np.array_equal(
        nngen.evaluate(write(tmp_path, text), x[:, None])[:, 0], (x[2:] - 2 * x[1:-1] + 3 * x[:-2])[::2]
    )


@pytest.mark.parametrize("value", [16, -1, 65536, 2**32, 0.5, float("nan"), float("inf")])
def test_a_value_that_does_not_fit_is_named(value):
    rows = np.zeros((3000, 13), type(value))
    rows[2900, 4] = value
    with pytest.raises(nngen.Error, match=r"rows\[2900, 4\]: .* does not fit `x\[4\]`, of type u4"):
        nngen.evaluate(WINE, rows)


def test_other_mistakes_are_named(tmp_path):
    with pytest.raises(nngen.Error, match="a row has 2 values, and the spec takes 13"):
        nngen.evaluate(WINE, [[1, 2]])
    with pytest.raises(TypeError, match="not a 1-d array"):
        nngen.evaluate(WINE, [0] * 13)
    spec = 'outputs = ["y"]\ninputs.x = "{}"\nneurons.y = {{ kind = "tlu", inputs = ["x"], weights = [1] }}'
    with pytest.raises(nngen.Error, match="0 does not fit `x`, of type bipolar"):
        nngen.evaluate(write(tmp_path, spec.format("bipolar")), [[1], [0]])
    with pytest.raises(nngen.Error, match="`x` is of type u64"):
        nngen.Spec(write(tmp_path, spec.format("u64")))
    with pytest.raises(nngen.Error, match="missing.toml"):
        nngen.compile(tmp_path / "missing.toml")
    with pytest.raises(nngen.Error, match="--no-such"):
        nngen.compile(WINE, no_such=1)
    assert nngen.evaluate(WINE, np.zeros((0, 13))).shape == (0, len(nngen.Spec(WINE).outputs()))


def test_an_imported_model_takes_its_measurements(tmp_path):
    table, spec = ROOT / "examples/models/rows.csv", tmp_path / "model.toml"
    summary = nngen.import_model(ROOT / "examples/models/torch_relu.onnx", spec, classify=True, calibrate=table, bits=6)
    assert not summary["exact"]
    rows = np.loadtxt(table, delimiter=",", skiprows=1)[:, : len(nngen.Spec(spec).columns())]
    expected = eval_command(spec, rows)
    assert len(np.unique(expected)) > 1
    assert np.array_equal(nngen.evaluate(spec, rows), expected)


def test_a_trained_spec_compiles(tmp_path):
    spec = tmp_path / "-xor net.toml"
    nngen.train(ROOT / "examples/training/xor.csv", spec, kind="kobylarz-bradley", target=["y"], compact=False)
    assert nngen.evaluate(spec, np.array([[0, 0], [0, 1], [1, 1]], bool)).tolist() == [[0], [1], [0]]
    manifest = nngen.compile(spec, tmp_path, latency=2)
    assert manifest["latency"] == 2
    assert (tmp_path / f"{manifest['module']}.v").exists()
