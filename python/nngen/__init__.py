"""Compiles trained networks to small, verified circuits for FPGAs.

`compile`, `import_model` and `train` run the `nngen` command of the same name, and give what it prints with `--json`.
Their keywords are its options: `weight_bits=4` is `--weight-bits 4`, and `classify=True` is `--classify`.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from importlib import metadata
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import Error, Spec, __version__

__all__ = ["Error", "Spec", "__version__", "compile", "evaluate", "import_model", "train"]

Path = str | os.PathLike[str]
Option = Path | bool | float | Sequence[str | float] | None


def compile(spec: Path, output: Path | None = None, **options: Option) -> dict[str, Any]:
    """Writes a spec's circuit into the folder `output`, and gives the contents of its NAME.json."""
    return _run("compile", spec, output=output, **options)


def import_model(model: Path, output: Path | None = None, **options: Option) -> dict[str, Any]:
    """Turns a model's file into the spec `output`, and gives a summary."""
    return _run("import", model, output=output, **options)


def train(table: Path, output: Path, **options: Option) -> dict[str, Any]:
    """Learns the spec `output` from a table's file, and gives a summary."""
    return _run("train", table, output=output, **options)


def evaluate(spec: Path | Spec, rows: ArrayLike, *, raw: bool = False) -> NDArray[np.int64]:
    """The integers at the circuit's output ports, one row for each result, for consecutive samples from a reset.

    The first axis of `rows` counts the samples, and each has a value for each of `Spec.columns()`. They are
    measurements, which the spec's `[columns]` convert; with `raw`, they are the integers at the input ports.
    """
    array = np.asarray(rows)
    array = np.require(array, np.uint8 if array.dtype == bool else array.dtype.newbyteorder("="), ["C", "A"])
    if array.ndim > 2:
        array = array.reshape(len(array), int(np.prod(array.shape[1:])))
    return (spec if isinstance(spec, Spec) else Spec(spec))._evaluate(array, raw)


def _run(command: str, subject: Path, **options: Option) -> dict[str, Any]:
    words = [_command(), command, "--json", *_flags(options), "--", os.fspath(subject)]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise Error(done.stderr.strip().removeprefix("error: ") or f"nngen ended with status {done.returncode}")
    # Written here, its warnings show in a notebook too.
    sys.stderr.write(done.stderr)
    summary: dict[str, Any] = json.loads(done.stdout)
    return summary


def _flags(options: dict[str, Option]) -> Iterator[str]:
    for name, option in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        for value in option if isinstance(option, list | tuple) else [option]:
            if value is True:
                yield flag
            elif value is not None and value is not False:
                yield f"{flag}={os.fspath(value) if isinstance(value, os.PathLike) else value}"


def _command() -> str:
    """The command that was installed with this module, whether or not its folder is on the PATH."""
    try:
        files = metadata.files("nngen") or []
    except metadata.PackageNotFoundError:
        files = []
    installed = (str(file.locate()) for file in files if file.name in ("nngen", "nngen.exe"))
    # `pip install --target` records a place from which it then moves the command.
    command = next(filter(os.path.isfile, installed), None) or shutil.which("nngen")
    if command is None:
        raise Error("the nngen command is missing; install the package again")
    return command
