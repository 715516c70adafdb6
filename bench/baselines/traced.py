"""The output of alkaid, a compiler of constant matrix products to adder graphs."""

import operator
import re
import tempfile
from pathlib import Path
from typing import Any

import oracle

from .module import Module, wire_range
from .peer import Peer


class Alkaid(Peer[Any]):
    """The spec traced through alkaid's NumPy-like API. A variant is options joined with "+".

    default         alkaid as it comes
    lut0 ... lut6   bit inputs per lookup table of partial sums (6 by default; 0 for no tables)
    dc0, dc2        limit the extra adder depth that sharing may cost (hard_dc; none by default)
    mc              share the most common subexpression first, whatever its width (method0)
    binary          do not fuse pairs of adders into three-input adders
    chain           alkaid's own argmax, a chain, in place of the tournament
    fold, onehot    as for the behavioural peer
    """

    OPTIONS = frozenset(
        [
            "default",
            "lut0",
            "lut2",
            "lut3",
            "lut4",
            "lut5",
            "lut6",
            "dc0",
            "dc2",
            "mc",
            "binary",
            "chain",
            "fold",
            "onehot",
        ]
    )

    def __init__(self, spec: dict, variant: str) -> None:
        # Imported late, so that the behavioural peer needs only the standard library.
        import numpy
        from alkaid.trace import FVArray

        super().__init__(spec, {}, variant)
        solver: dict[str, Any] = {"method0": "mc"} if "mc" in self.options else {}
        for option in self.options:
            if option.startswith("lut"):
                solver |= {"binary_lut": option != "lut0", "binary_lut_width": int(option[3:])}
            elif option.startswith("dc"):
                solver["hard_dc"] = int(option[2:])
        self.inputs: list[Any]
        self.numpy, self.array = numpy, lambda values: FVArray(values, solver, hwconf=self.inputs[0].hwconf)
        for name, text in spec["inputs"].items():
            t = oracle.Type.parse(text)
            low, high = wire_range(t)
            self.signals[name] = list(FVArray.from_lhs([low] * t.count, [high] * t.count, [1] * t.count))
        self.inputs = [value for signal in self.signals.values() for value in signal]

    def trace(self) -> Any:
        from alkaid.trace import trace

        return trace(self.array(self.inputs), self.array(self.read(self.spec["outputs"])), keep_dead_inputs=True)

    def bounds(self, value: Any) -> tuple[int, int]:
        return int(value.low), int(value.high)

    def sums(self, x: list, weights: list[list[int]], biases: list[int]) -> list:
        return list(self.array(x) @ self.numpy.array(weights).T + self.numpy.array(biases))

    def compare(self, a: Any, relation: str, b: Any) -> Any:
        return (oracle.FIRES | {"!=": operator.ne})[relation](self.array([a]), self.array([b]))[0]

    def logic(self, operation: str, bits: list) -> Any:
        combine = self.numpy.all if operation == "&" else self.numpy.any
        return combine(self.array(bits or [int(operation == "&")]))

    def select(self, condition: Any, a: Any, b: Any) -> Any:
        return self.numpy.where(self.array([condition]), self.array([a]), self.array([b]))[0]

    def rescale(self, value: Any, shift: int, low: int, high: int) -> Any:
        return self.numpy.clip(self.numpy.floor(self.array([value]) * 2.0**-shift), low, high)[0]

    def argmax(self, x: list) -> Any:
        return self.numpy.argmax(self.array(x)) if "chain" in self.options else super().argmax(x)


def alkaid(spec: dict, variant: str, stages: int = 0) -> str:
    """alkaid's sources, and a top module that renames its ports. Its register on the inputs, which nngen's
    pipelines do not have, is taken out."""
    from alkaid.codegen import RTLModel

    peer, core = Alkaid(spec, variant), f"{spec['name']}_core"
    logic = peer.trace()
    with tempfile.TemporaryDirectory() as project:
        RTLModel(logic, project, core, n_stages=stages, ternary_fuse="binary" not in peer.options).write()
        sources = [path.read_text() for path in sorted(Path(project, "src").rglob("*.v"))]

    sources = [re.sub(r"model_inp_reg\S* <= .*;", "", text) for text in sources]
    sources = [re.sub(r"reg (\S+) model_inp_reg;", r"wire \1 model_inp_reg = model_inp;", text) for text in sources]

    # alkaid's wrapper pads all the elements of a port to one format: sign, integer and fraction bits.
    module = Module(spec, clocked=stages > 0)
    sign, whole, _ = map(int, logic.inp_kifs.max(axis=1))
    low, high = -sign << whole, (1 << whole) - 1
    padded = [module.wire(wire.name, low, high).name for signal in module.inputs.values() for wire in signal]
    sign, whole, fraction = map(int, logic.out_kifs.max(axis=1))
    width, count = sign + whole + fraction, logic.shape[1]
    module.lines.append(f"wire [{width * count - 1}:0] _results;")
    connections = [".clk(clk)"] * (stages > 0) + [f".model_inp({{{', '.join(reversed(padded))}}})"]
    module.lines.append(f"{core}_wrapper core ({', '.join(connections)}, .model_out(_results));")
    offsets = iter(range(0, width * count, width))
    for name in spec["outputs"]:
        wires = []
        for value in peer.signal(name):
            field = f"{'$signed' * sign}(_results[{next(offsets)} +: {width}])"
            wires.append(module.wire(f"{field} <<< {-fraction}", *peer.bounds(value)))
        module.output(name, spec["neurons"][name], wires)
    return "\n".join([*sources, module.text()])
