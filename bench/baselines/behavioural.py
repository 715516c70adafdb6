"""Verilog as a good engineer would write it by hand."""

import heapq
from collections.abc import Iterator

from .module import Module, Wire, literal, width_for
from .peer import Peer


def signed_digits(weight: int) -> Iterator[tuple[int, int]]:
    """The fewest (sign, shift) pairs for which sum(sign << shift) is the weight."""
    shift = 0
    while weight:
        if weight & 1:
            sign = (1 if weight > 0 else -1) if abs(weight) == 3 else 2 - weight % 4
            yield sign, shift
            weight -= sign
        weight, shift = weight >> 1, shift + 1


class Behavioural(Peer[Wire]):
    """Plain behavioural Verilog. A variant is one style of sum, then any options, joined with "+".

    flat     one signed expression with * by constants, which Yosys makes a tree of full adders
    shifts   one unsigned expression of shifted, and where negative complemented, inputs
    tree     the same terms through two-input adders, smallest first, on the carry chains
    +fold    subtract the threshold within the sum
    +group   add up the inputs that have the same weight before multiplying
    +total   in a layer of weights +-1, add up only the rarer sign, and share the sum of all inputs
    +onehot  count unique states with an occupancy map, not by pairwise comparison
    """

    OPTIONS = frozenset({"flat", "shifts", "tree", "fold", "group", "total", "onehot"})

    def __init__(self, spec: dict, module: Module, variant: str) -> None:
        super().__init__(spec, module.inputs, variant)
        self.wire = module.wire

    def bounds(self, value: Wire | int) -> tuple[int, int]:
        return (value, value) if isinstance(value, int) else (value.low, value.high)

    def text(self, value: Wire | int) -> str:
        return literal(value) if isinstance(value, int) else value.signed

    def sums(self, x: list[Wire], weights: list[list[int]], biases: list[int]) -> list[Wire]:
        rows = [[(w, v) for w, v in zip(row, x) if w] for row in weights]
        if "total" in self.options and len(rows) > 2 and all(abs(w) == 1 for row in weights for w in row):
            total = self.sum([(1, v) for v in x], 0)
            common = [1 if sum(row) >= 0 else -1 for row in weights]
            rows = [[(sign, total), *((2 * w, v) for w, v in row if w != sign)] for row, sign in zip(rows, common)]
        return [(self.grouped_sum if "group" in self.options else self.sum)(*row) for row in zip(rows, biases)]

    def grouped_sum(self, terms: list[tuple[int, Wire]], bias: int) -> Wire:
        merged = []
        for size in sorted({abs(w) for w, _ in terms}):
            group = [(w // size, v) for w, v in terms if abs(w) == size]
            if len(group) == 1 or size.bit_count() == 1:
                merged += [(sign * size, v) for sign, v in group]
            else:
                lowest = sum(min(sign * v.low, sign * v.high) for sign, v in group)
                merged.append((size, self.sum(group, -lowest)))
                bias += size * lowest
        return self.sum(merged, bias)

    def sum(self, terms: list[tuple[int, Wire]], bias: int) -> Wire:
        low = bias + sum(min(w * v.low, w * v.high) for w, v in terms)
        high = bias + sum(max(w * v.low, w * v.high) for w, v in terms)
        if "flat" in self.options or len(terms) < 2:
            products = [f"{'+-'[w < 0]} {v.signed}" + f" * {literal(abs(w))}" * (abs(w) > 1) for w, v in terms]
            return self.wire(" ".join([literal(bias), *products]), low, high)

        addends = []
        for weight, value in terms:
            if value.low < 0:  # with its sign bit flipped, a signed value is an unsigned one and an offset
                half = 1 << value.width - 1
                value = self.wire(f"{value.name} ^ {value.width}'d{half}", 0, value.high + half)
                bias -= weight * half
            for sign, shift in signed_digits(weight):
                ones = (1 << value.width) - 1  # -x is ~x - ones
                addends.append((value if sign > 0 else self.wire(f"~{value.name}", 0, ones), shift))
                bias -= (sign < 0) * ones << shift
        if "tree" in self.options:
            addends = [self.adder_tree(addends)]
        width = width_for(low, high)
        parts = [f"{{{value.name}, {shift}'b0}}" if shift else value.name for value, shift in addends]
        return self.wire(" + ".join([*parts, f"{width}'d{bias % (1 << width)}"]), low, high)

    def adder_tree(self, addends: list[tuple[Wire, int]]) -> tuple[Wire, int]:
        """Adds up unsigned (value, shift) pairs into one such pair."""
        heap = [(value.high << shift, i, value, shift) for i, (value, shift) in enumerate(addends)]
        heapq.heapify(heap)
        while len(heap) > 1:
            pair = heapq.heappop(heap), heapq.heappop(heap)
            largest, shift = pair[0][0] + pair[1][0], min(pair[0][3], pair[1][3])
            # A spare low bit, dropped again, keeps Yosys from merging the adders into one flat sum.
            padded = " + ".join(f"{{{value.name}, {own - shift + 1}'b0}}" for _, _, value, own in pair)
            doubled = self.wire(padded, 0, largest >> shift << 1)
            total = self.wire(f"{doubled.name} >> 1", 0, largest >> shift)
            heapq.heappush(heap, (largest, pair[0][1], total, shift))
        return heap[0][2:]

    def compare(self, a: Wire, relation: str, b: Wire | int) -> Wire:
        if (relation, b) == (">=", 0) and a.low < 0:
            return self.wire(f"~{a.name}[{a.width - 1}]")
        return self.wire(f"{a.signed} {relation} {self.text(b)}")

    def logic(self, operation: str, bits: list[Wire]) -> Wire:
        return self.wire(f" {operation} ".join(bit.name for bit in bits) or f"1'b{int(operation == '&')}")

    def select(self, condition: Wire, a: Wire | int, b: Wire | int) -> Wire:
        ends = (*self.bounds(a), *self.bounds(b))
        return self.wire(f"{condition.name} ? {self.text(a)} : {self.text(b)}", min(ends), max(ends))

    def rescale(self, value: Wire, shift: int, low: int, high: int) -> Wire:
        scaled = self.wire(f"{value.signed} >>> {shift}", value.low >> shift, value.high >> shift)
        result = scaled.signed
        if scaled.high > high:
            # Against a limit of all ones, testing the upper bits is cheaper than a comparator.
            upper_bits = low >= 0 and high & high + 1 == 0
            over = f"|({scaled.name} >> {high.bit_length()})" if upper_bits else f"{scaled.signed} > {literal(high)}"
            result = f"{over} ? {literal(high)} : {result}"
        if scaled.low < low:
            result = f"{self.compare(scaled, '>=', low).name} ? ({result}) : {literal(low)}"
        return self.wire(result, low, high)


def behavioural(spec: dict, variant: str, stages: int = 0) -> str:
    """Nothing here balances a pipeline: `stages` registers follow the logic, for -retime to move."""
    module = Module(spec, clocked=stages > 0)
    peer = Behavioural(spec, module, variant)
    for name in spec["outputs"]:
        wires = peer.signal(name)
        for _ in range(stages):
            wires = [module.wire(wire.name, wire.low, wire.high, register=True) for wire in wires]
        module.output(name, spec["neurons"][name], wires)
    return module.text()
