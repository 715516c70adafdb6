"""Measures nngen beside the alternatives, and prints Markdown tables.

    python3 bench/run.py [SECTION...] [--only NAME...]

Needs bench/requirements.txt, yosys, nextpnr-ice40, Icarus Verilog and GNU time. Each section's text also goes to
build/bench/SECTION.md. Measured circuits are cached under build/bench, so a second run measures only what changed.
A run of `cells` and `pipelined` on every workload draws docs/benchmarks.svg; any less, build/bench/benchmarks.svg.
"""

import argparse
import os
import platform
import sys
from pathlib import Path

from harness import chart
from harness.bench import BUILD, ROOT, SUITES, Bench, Failure, all_workloads
from harness.cache import version
from measure import MeasureError
from sections import (
    cells,
    compile_time,
    convolution,
    evaluate,
    families,
    fronts,
    one_cycle,
    pipelined,
    reference,
    scale,
    tiny,
)

SECTIONS = {
    "cells": cells.run,
    "pipelined": pipelined.run,
    "compile": compile_time.run,
    "reference": reference.run,
    "evaluate": evaluate.run,
    "scale": scale.run,
    "fronts": fronts.run,
    "convolution": convolution.run,
    "tiny": tiny.run,
    "families": families.run,
    "one-cycle": one_cycle.run,
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    names = [*SUITES, *(path.stem for path in all_workloads())]
    names += [*compile_time.NAMES, *scale.NAMES, *fronts.NAMES, *convolution.NAMES, *tiny.NAMES]
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; all by default")
    parser.add_argument("--only", nargs="+", default=[], choices=names, metavar="NAME", help=", ".join(names))
    parser.add_argument("--nngen", type=Path, default=ROOT / "target/release/nngen", help="the binary to measure")
    parser.add_argument("--throughput", type=Path, help="the reference's example, if it is not to be built by cargo")
    parser.add_argument("--workers", type=int, default=2, help="circuits to synthesise at once")
    args = parser.parse_args()
    if unknown := [name for name in args.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]}; choose from {', '.join(SECTIONS)}")
    if not args.nngen.is_file():
        parser.error(f"there is no {args.nngen}; run `cargo build --release`, or pass --nngen")
    return args


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    model = next(
        (line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine()
    )
    return "; ".join([f"{model}, {os.cpu_count()} cores", *map(version, ("yosys", "nextpnr-ice40", "alkaid", "numpy"))])


def main() -> int:
    args = arguments()
    bench = Bench(args.nngen.resolve(), args.throughput and args.throughput.resolve(), args.only, args.workers)
    names = args.sections or list(SECTIONS)
    BUILD.mkdir(parents=True, exist_ok=True)
    print(f"Measured on {machine()}.", flush=True)
    panels, failures = [], []
    for name in names:
        try:
            result = SECTIONS[name](bench)
        except (Failure, MeasureError) as failure:
            failures.append(f"{name}: {failure}")
            continue
        if result.parts:
            text = "\n\n".join([f"## {name}", *result.parts]) + "\n"
            (BUILD / f"{name}.md").write_text(text)
            print(f"\n{text}", end="", flush=True)
        panels += result.series
        failures += result.failures
    if panels:
        is_whole = not args.only and len(panels) == 3
        chart.draw(panels, (ROOT / "docs" if is_whole else BUILD) / "benchmarks.svg")
    for message in failures:
        print(f"error: {message}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
