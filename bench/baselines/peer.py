"""What the two alternatives share: a spec's neurons, in terms of a few operations on integers."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Generic, TypeVar

import oracle

V = TypeVar("V")


class Unsupported(Exception):
    """The spec uses something that the baselines do not cover."""


class Peer(Generic[V]):
    """Builds a spec's neurons from the few operations that each peer supplies, on values of type V."""

    def __init__(self, spec: dict, inputs: dict[str, list[V]], variant: str) -> None:
        self.spec, self.signals, self.options = spec, dict(inputs), variant.split("+")

    def sums(self, x: list[V], weights: list[list[int]], biases: list[int]) -> list[V]:
        raise NotImplementedError

    def compare(self, a: V, relation: str, b: V | int) -> V:
        raise NotImplementedError

    def logic(self, operation: str, bits: list[V]) -> V:
        """Reduces the bits with "&" or "|"."""
        raise NotImplementedError

    def select(self, condition: V, a: V | int, b: V | int) -> V:
        raise NotImplementedError

    def rescale(self, value: V, shift: int, low: int, high: int) -> V:
        """value >> shift, saturated."""
        raise NotImplementedError

    def bounds(self, value: V) -> tuple[int, int]:
        raise NotImplementedError

    def signal(self, name: str) -> list[V]:
        if name not in self.signals:
            self.signals[name] = self.neuron(self.spec["neurons"][name])
        return self.signals[name]

    def read(self, references: list[str]) -> list[V]:
        values = []
        for reference in references:
            if not (match := oracle.REFERENCE.fullmatch(reference)):
                raise Unsupported(f"the reference {reference}")
            name, first, end = match.groups()
            values += self.signal(name)[slice(int(first), int(end or int(first) + 1)) if first else slice(None)]
        return values

    def is_bipolar(self, references: list[str]) -> list[bool]:
        return [oracle.is_bipolar(self.spec, r.partition("[")[0]) for r in references for _ in self.read([r])]

    def weighted(self, neuron: dict, x: list[V]) -> list[V]:
        """A `tlu` or a `dense`, in the smallest integers that give the same result."""
        bipolar, rows = self.is_bipolar(neuron["inputs"]), oracle.rows_of(neuron["weights"])
        weights = [[w * (1 + b) for w, b in zip(row, bipolar)] for row in rows]  # a bipolar value is 2 * bit - 1
        biases = [bias - sum(w * b for w, b in zip(row, bipolar)) for row, bias in zip(rows, each(neuron, "bias"))]
        unit = common_unit([w for row in weights for w in row])
        relation = neuron.get("fires", ">=")
        if neuron["kind"] == "tlu" and relation == ">=":
            thresholds = [math.ceil((t - bias) / unit) for t, bias in zip(each(neuron, "threshold"), biases)]
            return self.fire(x, [in_units(row, unit) for row in weights], relation, thresholds)
        if neuron.get("activation") == "staircase" and "output" not in neuron and "scale" not in neuron:
            totals = self.sums(x, [in_units(row, unit) for row in weights], [0] * len(rows))
            steps = oracle.rows_of(neuron["thresholds"])
            return [
                self.staircase(total, sorted(math.ceil((t - bias) / unit) for t in steps[i % len(steps)]))
                for i, (total, bias) in enumerate(zip(totals, biases))
            ]

        activation, scale = neuron.get("activation", "linear"), neuron.get("scale", 1)
        if neuron["kind"] == "tlu" or activation not in ("linear", "relu") or isinstance(scale, list) or scale <= 0:
            raise Unsupported("activations other than >=, a plain staircase, and linear or relu with one scale")
        if "output" in neuron and neuron.get("round") == "nearest":
            biases = [bias + Fraction(1, 2) / scale for bias in biases]
        unit = common_unit([unit, *biases, Fraction(1) / scale])
        totals = self.sums(x, [in_units(row, unit) for row in weights], in_units(biases, unit))
        divisor = int(1 / (unit * scale))
        if "output" not in neuron and divisor > 1:
            if any(neuron is self.spec["neurons"][name] for name in self.spec["outputs"]) or any(
                other["kind"] != "argmax" and self.spec["neurons"].get(r.partition("[")[0]) is neuron
                for other in self.spec["neurons"].values()
                for r in other.get("inputs", [])
            ):
                raise Unsupported("a fractional value, other than into an argmax")
            divisor = 1
        return [self.activate(neuron, total, divisor) for total in totals]

    def neuron(self, neuron: dict) -> list[V]:
        x, relation = self.read(neuron.get("inputs", [])), neuron.get("fires", ">=")
        match neuron["kind"]:
            case "tlu" | "dense":
                return self.weighted(neuron, x)
            case "kobylarz-bradley":
                products = [self.logic("&", self.read(factors)) for _, *factors in neuron["terms"]]
                threshold = integers(each(neuron, "threshold", 1))
                if relation == ">=" and 0 < threshold[0] <= min(t[0] for t in neuron["terms"]):
                    return [self.logic("|", products)]  # any one term is enough
                return self.fire(products, [integers([t[0] for t in neuron["terms"]])], relation, threshold)
            case "discrete" if neuron.get("statistic", "unique") == "unique" and "reference" in neuron:
                novel = self.occupied_states if "onehot" in self.options else self.first_occurrences
                rows = zip(
                    oracle.rows_of(neuron["shifts"]), each(neuron, "reference"), integers(each(neuron, "threshold"))
                )
                counted = [(novel(x, integers(shifts), reference), threshold) for shifts, reference, threshold in rows]
                # The reference is one state more, always present.
                return [self.fire(bits, [[1] * len(bits)], relation, [t - 1])[0] for bits, t in counted]
            case "argmax":
                return [self.argmax(x)]
        raise Unsupported(f"this form of {neuron['kind']} neuron")

    def fire(self, x: list[V], weights: list[list[int]], relation: str, thresholds: list[int]) -> list[V]:
        if "fold" in self.options:  # the threshold joins the sum, which leaves a test of the sign
            return [self.compare(total, relation, 0) for total in self.sums(x, weights, [-t for t in thresholds])]
        totals = self.sums(x, weights, [0] * len(weights))
        return [self.compare(total, relation, threshold) for total, threshold in zip(totals, thresholds)]

    def activate(self, neuron: dict, total: V, divisor: int) -> V:
        """total // divisor, through the activation and into the output's type."""
        low, high = (bound // divisor for bound in self.bounds(total))
        if neuron.get("activation") == "relu":
            low, high = max(low, 0), max(high, 0)
        if "output" in neuron:
            output = oracle.Type.parse(neuron["output"])
            low, high = (min(max(bound, output.low), output.high) for bound in (low, high))
        if (divisor, low, high) == (1, *self.bounds(total)):
            return total
        if divisor.bit_count() == 1:
            return self.rescale(total, divisor.bit_length() - 1, low, high)
        if low < 0:
            raise Unsupported("signed results of a scale other than 1/2, 1/4 and so on")
        return self.divide(total, divisor, low, high)

    def divide(self, total: V, divisor: int, low: int, high: int) -> V:
        """Clamps, then multiplies by the shortest reciprocal that is exact over what is left."""
        spare = (divisor & -divisor).bit_length() - 1
        divisor >>= spare
        top = (1 << (high * divisor).bit_length()) - 1
        clamped, shift = self.rescale(total, spare, low * divisor, top), 0
        while any(n * -(-(1 << shift) // divisor) >> shift != n // divisor for n in range(top + 1)):
            shift += 1
        return self.rescale(self.sums([clamped], [[-(-(1 << shift) // divisor)]], [0])[0], shift, low, high)

    def staircase(self, total: V, steps: list[int]) -> V:
        level: Any = 0
        for count, step in enumerate(steps, 1):
            level = self.select(self.compare(total, ">=", step), count, level)
        return level

    def overlaps(self, value: V, low: int, high: int) -> bool:
        lowest, highest = self.bounds(value)
        return lowest <= high and low <= highest

    def first_occurrences(self, x: list[V], shifts: list[int], reference: int) -> list[V]:
        """Per input: whether its state differs from the reference and from every earlier state."""
        states = [self.sums([value], [[1]], [shift])[0] for value, shift in zip(x, shifts)]
        bits = []
        for i, state in enumerate(states):
            low, high = self.bounds(state)
            rivals = [other for other in states[:i] if self.overlaps(other, low, high)]
            others: list[V | int] = [*rivals, reference] if low <= reference <= high else [*rivals]
            bits.append(self.logic("&", [self.compare(state, "!=", other) for other in others]))
        return bits

    def occupied_states(self, x: list[V], shifts: list[int], reference: int) -> list[V]:
        """Per reachable state other than the reference: whether some input is in it."""
        hits: dict[int, list[V]] = {}
        for value, shift in zip(x, shifts):
            low, high = self.bounds(value)
            for level in range(low, high + 1):
                hits.setdefault(level + shift, []).append(self.compare(value, "==", level))
        return [self.logic("|", bits) for state, bits in sorted(hits.items()) if state != reference]

    def argmax(self, x: list[V]) -> V:
        """A knock-out tournament, in which ties go to the lower index."""
        players: list[tuple[V, Any]] = [(value, index) for index, value in enumerate(x)]
        while len(players) > 1:
            winners = []
            for (a, i), (b, j) in zip(players[::2], players[1::2]):
                upset = self.compare(a, "<", b)
                winners.append((self.select(upset, b, a), self.select(upset, j, i)))
            players = winners + players[2 * len(winners) :]
        return players[0][1]


def each(neuron: dict, key: str, default: int = 0) -> list:
    return [oracle.per_neuron(neuron.get(key, default), i) for i in range(oracle.width_of(neuron))]


def common_unit(values: Sequence[Fraction | int]) -> Fraction:
    """The greatest number of which all are multiples."""
    return Fraction(math.gcd(*(v.numerator for v in values)) or 1, math.lcm(*(v.denominator for v in values)))


def in_units(values: Sequence[Fraction | int], unit: Fraction) -> list[int]:
    return [int(value / unit) for value in values]


def integers(values: list) -> list[int]:
    if not all(isinstance(value, int) for value in values):
        raise Unsupported("fractional parameters")
    return values
