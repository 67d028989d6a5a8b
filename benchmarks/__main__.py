"""Run the benchmarks that are named, or all, and print Markdown tables."""

import argparse
import logging
from importlib import import_module

NAMES = (
    "learner",
    "annealing",
    "papers",
    "fitting",
    "community",
    "studies",
    "commands",
    "interfaces",
    "page",
)

parser = argparse.ArgumentParser("python -m benchmarks")
parser.add_argument("names", nargs="*", choices=NAMES, metavar="NAME", help=", ".join(NAMES))
logging.getLogger("tradita").setLevel(logging.ERROR)
for name in parser.parse_args().names or NAMES:
    benchmark = import_module(f"benchmarks.{name}")
    print(f"\n{benchmark.__doc__}\n\n| Work | Tradita | Beside | Ratio |\n|---|---|---|---|")
    for work, ours, theirs, ratio in benchmark.measure():
        print(f"| {work} | {ours} | {theirs} | {f'{ratio:,.1f}×' if ratio else ''} |", flush=True)
