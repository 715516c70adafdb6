"""Writes a spec, held as a dictionary, as TOML."""

import json
from typing import Any

Table = dict[str, Any]


def entry(key: str, value: Any) -> str:
    if isinstance(value, list) and value and isinstance(value[0], list):
        return f"{key} = [\n" + "".join(f"  {json.dumps(row)},\n" for row in value) + "]\n"
    return f"{key} = {json.dumps(value)}\n"


def spec_text(name: str, inputs: dict[str, str], neurons: dict[str, Table], outputs: list[str] | None = None) -> str:
    """The output is the last neuron, unless `outputs` says otherwise."""
    parts = [entry("name", name), entry("outputs", outputs or list(neurons)[-1:]), "\n[inputs]\n"]
    parts += [entry(*item) for item in inputs.items()]
    for neuron, keys in neurons.items():
        parts += [f"\n[neurons.{neuron}]\n", *(entry(*item) for item in keys.items())]
    return "".join(parts)
