"""What the staleness check adds to `status` and to the first frame, in a large repository."""

from functools import partial
from time import perf_counter

from mneia_tui.hooks import background
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall import staleness
from tests.bench import stores
from tests.bench.measure import Figure, compare, process_cost
from tests.cli.hooks.agent import Agent
from tests.commands import MNEIA, git
from tests.memories import PERSON, remember
from tests.terminal import Terminal

FILES, ITEMS = 10_000, 500
AUTHOR = ("-c", "user.name=dev", "-c", "user.email=dev@example.com")


def commit(folder):
    git("add", "-A", cwd=folder)
    git(*AUTHOR, "commit", "--allow-empty", "-qm", "Change", cwd=folder)


def repository(folder):
    stores.project(folder)
    for number in range(FILES):
        file = folder / f"part{number // 100}/unit{number}.py"
        file.parent.mkdir(exist_ok=True)
        steps = (f"def step_{number}_{n}(order):\n    return order.sum * {n}\n" for n in range(20))
        file.write_text("\n".join(steps))
    commit(folder)
    return folder


def status(folder):
    process_cost([MNEIA, "status"], cwd=folder)
    return perf_counter()


def first_frame(folder):
    with Terminal(size=(120, 36), cwd=folder) as terminal:
        while b" quit" not in terminal.raw:
            assert terminal.read(0.001), terminal.text
        return perf_counter()


def wait_for(use, store, prepare):
    """The time on the wall, since git and a background job would do part of the work."""
    background.note_chores(store.binding)
    prepare()
    start = perf_counter()
    elapsed = use(store.binding.root) - start
    Agent(store).settle()
    return elapsed


def run(scratch):
    empty, full = (Store.open(repository(scratch / name)) for name in ("empty", "full"))
    for number, candidate in enumerate(stores.candidates(ITEMS, "decision", seed=4)):
        at = number * (FILES // ITEMS)
        remember(full, f"{candidate.title}: step_{at}_3() in unit{at}.py", "decision")
    start = perf_counter()
    staleness.check(full, 600)
    yield Figure(f"tying {ITEMS} items, in the background", perf_counter() - start, unit=" s")

    states = {
        "tied": lambda: None,
        "after a commit": lambda: commit(full.binding.root),
        # This also leaves every item untied.
        "after a forget": lambda: Verdicts(full, PERSON).forget(full.ids(limit=1)[0]),
    }
    for state, prepare in states.items():
        for use in (status, first_frame):
            yield compare(
                f"{use.__name__.replace('_', ' ')}, {ITEMS} items {state} / none",
                partial(wait_for, use, full, prepare),
                partial(wait_for, use, empty, lambda: None),
                target=1.5,
                rounds=3,
            )
