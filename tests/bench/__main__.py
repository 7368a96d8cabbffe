"""Run the benchmarks: `python -m tests.bench [NAME ...]`."""

import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def main(wanted):
    names = [path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")]
    if unknown := set(wanted) - set(names):
        sys.exit(
            f"No benchmark named {', '.join(unknown)}. Choose from: {', '.join(sorted(names))}"
        )
    if len(wanted) == 1:
        report(wanted[0])
        return
    # A process each, since a child's peak memory starts from its parent's.
    for name in wanted or sorted(names):
        subprocess.run([sys.executable, "-m", "tests.bench", name], check=True)


def report(name):
    print(f"\n{name}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, MNEIA_HOME=os.path.join(scratch, "home"))
        for figure in importlib.import_module(f"tests.bench.bench_{name}").run(Path(scratch)):
            verdict = ""
            if figure.target is not None:
                outcome = "met" if figure.value <= figure.target else "MISSED"
                verdict = f"target {figure.target:g}, {outcome}"
            value = f"{figure.value:.2f}{figure.unit}"
            print(f"  {figure.name:<58}{value:>12}  {verdict:<20}{figure.detail}", flush=True)


main(sys.argv[1:])
