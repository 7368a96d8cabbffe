"""Timing for the benchmarks. Every figure is a ratio between two things measured in one run."""

import os
import subprocess
import time
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Figure:
    """One line of the report. A benchmark module has `run(scratch)`, which yields these."""

    name: str
    value: float
    target: float | None = None
    unit: str = "×"
    detail: str = ""


def cpu_seconds(action):
    start = time.process_time()
    action()
    return time.process_time() - start


def process_cost(command, *, stdin=b"", **options):
    """Run a command to its end; return its CPU seconds and its peak memory in MiB."""
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, **options)
    process.stdin.write(stdin)
    process.stdin.close()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare(name, subject, baseline, *, target=None, rounds=7):
    """Alternate two measurements (each returns seconds), so that load weighs on both alike."""
    pairs = [(subject(), baseline()) for _ in range(rounds)]
    ours, theirs = (median(side) for side in zip(*pairs, strict=True))
    return Figure(
        name, ours / theirs, target, detail=f"{ours * 1e3:.1f} ms / {theirs * 1e3:.1f} ms"
    )
