"""A whole checkpoint, a later one, and reconciling, against their floors."""

import os
import sys
from itertools import count

from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.capture.pipeline import Pipeline
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.item import Provenance
from mneia_tui.memory.store import Store
from tests.bench.large_transcript import write_large
from tests.bench.measure import Figure, compare, cpu_seconds, process_cost
from tests.bench.stores import candidates, project
from tests.commands import MNEIA as COMMAND

PARSE = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"


def run(scratch):
    shop, homes, peaks = project(scratch / "shop"), count(), {}
    paths = {size: scratch / f"{size}.jsonl" for size in (1, 10, 100)}
    for size, path in paths.items():
        write_large(path, size, session=f"s{size}")

    def whole(size):
        fresh = os.environ | {"MNEIA_HOME": str(scratch / f"home-{next(homes)}")}
        command = [COMMAND, "checkpoint", "--transcript", paths[size]]
        seconds, peaks[size] = process_cost(command, cwd=shop, env=fresh)
        return seconds

    yield compare(
        "100 MB checkpoint / parsing its JSON (processes)",
        lambda: whole(100),
        lambda: process_cost([sys.executable, "-c", PARSE, paths[100]])[0],
        target=1.5,
        rounds=5,
    )
    yield Figure("its peak memory", peaks[100], 200, " MiB")
    yield compare(
        "100 MB checkpoint / 10 MB", lambda: whole(100), lambda: whole(10), target=10, rounds=3
    )

    with Store.open(shop) as store:

        def later(size):
            checkpoint(store, paths[size])
            write_large(paths[size], 1, session=f"s{size}", append=True)
            return cpu_seconds(lambda: checkpoint(store, paths[size]))

        yield compare(
            "1 MB more, after 100 MB / after 1 MB", lambda: later(100), lambda: later(1), target=1.5
        )

    seeds = count(10)

    def reconcile(folder):
        with Store.open(folder) as store:
            pipeline, batch = (
                Pipeline(store, MNEIA),
                list(candidates(30, "decision", next(seeds))),
            )
            return cpu_seconds(lambda: [pipeline.take(new, Provenance()) for new in batch])

    small, large = (project(scratch / f"kept-{n}", kept=n) for n in (1000, 10_000))
    yield compare(
        "reconcile, 10,000 items / 1,000",
        lambda: reconcile(large),
        lambda: reconcile(small),
        target=1.5,
    )
