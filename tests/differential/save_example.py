"""Saves one small random streaming model in examples/models, with its rows and TensorFlow Lite Micro's results."""

from pathlib import Path

import numpy as np
import tflite_cases as cases
from tflite_graph import Graph

FOLDER = Path(__file__).parents[2] / "examples/models"


def save(name: str, table: np.ndarray, prefix: str) -> None:
    flat = table.reshape(len(table), -1)
    header = ",".join(f"{prefix}{index}" for index in range(flat.shape[1]))
    np.savetxt(FOLDER / name, flat, "%d", ",", header=header, comments="")


if __name__ == "__main__":
    g = Graph(np.random.default_rng(38), [1, 2, 1, 3], np.int8)
    rows = g.random(cases.ROWS, *g.shape)
    cases.stream(g)
    (FOLDER / "streaming.tflite").write_bytes(g.bytes())
    save("streaming.rows.csv", rows, "c")
    save("streaming.csv", g.run(rows), "y")
