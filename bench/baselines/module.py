"""The top module of an alternative, and its nets."""

from collections.abc import Sequence
from dataclasses import dataclass

import oracle


def width_for(low: int, high: int) -> int:
    if low < 0:
        return max(~low, high).bit_length() + 1
    return max(high.bit_length(), 1)


def wire_range(kind: oracle.Type) -> tuple[int, int]:
    """A bipolar value travels as a bit."""
    return (0, 1) if kind.bipolar else (kind.low, kind.high)


@dataclass(frozen=True)
class Wire:
    """A Verilog net that is just wide enough for its range, and signed only if it has to be."""

    name: str
    low: int
    high: int

    @property
    def width(self) -> int:
        return width_for(self.low, self.high)

    @property
    def signed(self) -> str:
        return self.name if self.low < 0 else f"$signed({{1'b0, {self.name}}})"


def literal(value: int) -> str:
    return f"{'-' * (value < 0)}{abs(value).bit_length() + 1}'sd{abs(value)}"


class Module:
    """The top module, as it is being written."""

    def __init__(self, spec: dict, clocked: bool) -> None:
        self.name = spec["name"]
        self.ports = ["input clk"] if clocked else []
        self.lines: list[str] = []
        self.inputs: dict[str, list[Wire]] = {}
        for name, text in spec["inputs"].items():
            t = oracle.Type.parse(text)
            self.ports.append(f"input [{t.bits * t.count - 1}:0] {name}")
            fields = (f"{name}[{i * t.bits} +: {t.bits}]" for i in range(t.count))
            self.inputs[name] = [self.wire(field, *wire_range(t)) for field in fields]

    def wire(self, expression: str, low: int = 0, high: int = 1, register: bool = False) -> Wire:
        wire = Wire(f"_w{len(self.lines)}", low, high)
        declaration = f"{'signed ' * (low < 0)}[{wire.width - 1}:0] {wire.name}"
        if register:
            self.lines.append(f"reg {declaration}; always @(posedge clk) {wire.name} <= {expression};")
        else:
            self.lines.append(f"wire {declaration} = {expression};")
        return wire

    def output(self, name: str, neuron: dict, wires: Sequence[Wire]) -> None:
        if neuron["kind"] == "argmax" or "output" not in neuron:
            width = width_for(min(wire.low for wire in wires), max(wire.high for wire in wires))
        else:
            width = oracle.Type.parse(neuron["output"]).bits
        self.ports.append(f"output [{width * len(wires) - 1}:0] {name}")
        self.lines += [f"assign {name}[{i * width} +: {width}] = {wire.name};" for i, wire in enumerate(wires)]

    def text(self) -> str:
        body = "".join(f"  {line}\n" for line in self.lines)
        return f"module {self.name} ({', '.join(self.ports)});\n{body}endmodule\n"
