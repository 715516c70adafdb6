"""Writes the Verilog that a user gets without nngen, to be measured with measure.py.

`behavioural` is what an engineer would write by hand; `alkaid` is the output of the compiler of that name. Either way
the result is one file with the ports that measure.py expects. Both cover the benchmark workloads, not the whole format.
"""

from pathlib import Path

import oracle

from .behavioural import Behavioural, behavioural
from .peer import Unsupported
from .traced import Alkaid, alkaid

PEERS = {"behavioural": (behavioural, Behavioural.OPTIONS), "alkaid": (alkaid, Alkaid.OPTIONS)}

# Per peer and workload, the variant and the synth_ice40 flags that gave the fewest logic cells, among
# those tried with Yosys 0.23, nextpnr-ice40 0.4 and alkaid 0.8.2.
BEST = {
    "behavioural": {
        "binary_digits": ("tree+fold+total", "-abc9"),
        "discrete_digits": ("shifts+fold+onehot", "-nocarry -abc2"),
        "discrete_wine": ("shifts+fold+onehot", "-nocarry -abc2"),
        "kb_cancer": ("shifts+fold", "-abc2"),
        "kb_tic_tac_toe": ("shifts+fold", "-abc2"),
        "relu_digits": ("tree+group", "-abc2"),
        "relu_wine": ("tree+group", ""),
        "ternary_mnist": ("shifts+fold", "-abc2"),
        "tlu_cancer": ("tree+fold+group", ""),
        "tlu_mnist_zero": ("shifts+fold+group", ""),
        # In bench/extra: the best of CANDIDATES.
        "bipolar_deep": ("tree+fold+group+total", ""),
        "deep_rings": ("tree+group", "-abc9"),
        "many_classes": ("shifts+fold+group", "-abc2"),
        "polynomial": ("shifts+fold+group", "-abc2"),
        "projection": ("tree+group", "-abc9"),
        "real_relu": ("tree+fold+group+total", ""),
        "real_tlu": ("tree+fold+group+total", ""),
        "signed_waves": ("tree+fold+group+total", ""),
        "sparse_relu": ("tree+fold+group+total", ""),
        "ternary_steps": ("tree+group", "-abc9"),
        "wide_discrete": ("tree+group", "-abc9"),
        "wide_tlu": ("shifts+fold+group", "-abc2"),
    },
    "alkaid": {
        "binary_digits": ("lut0+binary", ""),
        "discrete_digits": ("lut4+onehot", "-nocarry -abc2"),
        "discrete_wine": ("lut3+binary+onehot", "-abc9"),
        "kb_cancer": ("lut4+binary", "-abc2"),
        "kb_tic_tac_toe": ("lut3+binary", "-abc2"),
        "relu_digits": ("binary", "-abc9"),
        "relu_wine": ("binary+chain", "-abc9"),
        "ternary_mnist": ("lut0+binary", "-abc9"),
        "tlu_cancer": ("binary", ""),
        "tlu_mnist_zero": ("lut4+binary", "-abc9"),
        # In bench/extra: the best of CANDIDATES.
        "bipolar_deep": ("lut0+binary", "-abc9"),
        "deep_rings": ("lut0+binary", "-abc9"),
        "many_classes": ("lut4+binary+fold", "-abc2"),
        "polynomial": ("lut4+binary+fold", "-abc2"),
        "projection": ("lut0+binary", "-abc9"),
        "real_relu": ("lut0+binary", "-abc9"),
        "real_tlu": ("lut0+binary", "-abc9"),
        "signed_waves": ("lut0+binary", "-abc9"),
        "sparse_relu": ("lut0+binary", "-abc9"),
        "ternary_steps": ("lut0+binary", "-abc9"),
        "wide_discrete": ("lut0+binary", "-abc9"),
        "wide_tlu": ("lut4+binary+fold", "-abc2"),
    },
}

# For any other workload, all of these are measured and the smallest counts.
CANDIDATES = {
    "behavioural": [("tree+fold+group+total", ""), ("tree+group", "-abc9"), ("shifts+fold+group", "-abc2")],
    "alkaid": [("binary", ""), ("lut0+binary", "-abc9"), ("lut4+binary+fold", "-abc2")],
}


def candidates(peer: str, workload: str) -> list[tuple[str, str]]:
    """The variants worth measuring, each with its flags for synth_ice40."""
    return [BEST[peer][workload]] if workload in BEST[peer] else CANDIDATES[peer]


def generate(peer: str, spec_path: Path, variant: str, stages: int = 0) -> str:
    write, options = PEERS[peer]
    if unknown := set(variant.split("+")) - options:
        raise Unsupported(f"the options {sorted(unknown)}; there are {sorted(options)}")
    return write(oracle.load(spec_path), variant, stages)
