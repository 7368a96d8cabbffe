"""What the staleness check adds to a command when nothing has changed."""

import sys
from functools import partial
from pathlib import Path
from time import perf_counter

from mneia_tui.memory.store import Store
from mneia_tui.recall import staleness
from tests.bench import stores
from tests.bench.measure import compare, process_cost
from tests.commands import git
from tests.memories import remember

TIED = 300


def run(scratch):
    folder = stores.project(scratch / "tied", kept=1000)
    titles = [candidate.title for candidate in stores.candidates(TIED, "decision", seed=4)]
    for number, title in enumerate(titles):
        (folder / f"part{number}.py").write_text("\n".join(titles[number : number + 40]) + title)
    git("add", "-A", cwd=folder)
    git("-c", "user.name=dev", "-c", "user.email=dev@example.com", "commit", "-qm", "A", cwd=folder)
    with Store.open(folder) as store:
        for number, title in enumerate(titles):
            remember(store, f"{title} in part{number}.py", "decision")
        staleness.check(store)

        def check():
            start = perf_counter()  # Not this process's CPU time: git does part of the work.
            staleness.check(store)
            return perf_counter() - start

        def status():
            start = perf_counter()
            command()
            return perf_counter() - start

        mneia = Path(sys.executable).with_name("mneia")
        command = partial(process_cost, [mneia, "status"], cwd=folder)
        yield compare(f"a check at rest, {TIED} tied items / `mneia status`", check, status)
