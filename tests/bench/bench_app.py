"""The app's first frame and its keys, as CPU time of the real process in a real pty."""

import sys
from pathlib import Path
from statistics import median

from mneia_tui.base import clock
from mneia_tui.capture.inputs import parse_items
from mneia_tui.capture.submission import submit
from mneia_tui.memory.store import Store
from tests.bench.large_transcript import write_large
from tests.bench.measure import Figure, compare
from tests.bench.stores import candidates, project
from tests.capture.sessions import write_session
from tests.memories import AGENT
from tests.terminal import ENTER, TAB, Terminal

MINIMAL_APP = """
from textual.app import App
from textual.widgets import Static
class Minimal(App):
    def compose(self):
        yield Static("q quit")
Minimal().run()
"""
SIZE = (120, 36)
FRAME_MS = 16


def cpu_seconds(terminal):
    """Of all the process's threads so far. Linux only."""
    tasks = Path(f"/proc/{terminal.process.pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def first_frame(*arguments, **options):
    with Terminal(*arguments, size=SIZE, **options) as terminal:
        while b" quit" not in terminal.raw:
            assert terminal.read(0.001), terminal.text
        return cpu_seconds(terminal)


def key(folder, keys, before="", after=""):
    """The median cost of a key, each one drawn before the next is sent."""

    def press(typed):
        start, drawn = cpu_seconds(terminal), len(terminal.raw)
        terminal.send(typed)
        while len(terminal.raw) == drawn:
            terminal.read()
        while len(terminal.raw) > drawn:
            drawn = len(terminal.raw)
            terminal.read(0.06)
        return cpu_seconds(terminal) - start

    with Terminal(size=SIZE, cwd=folder) as terminal:
        terminal.wait_for("q quit")
        for typed in before:
            press(typed)
        cost = median(map(press, keys))
        terminal.send(f"{after}q")
        terminal.finish()
    return cost


def finished_task(folder, megabytes=0):
    """Add a task of 14 cards, each quoted from a turn between long answers."""
    items = [
        {"kind": "constraint", "title": found.title, "quote": found.evidence[0].quote}
        for found in candidates(14, "constraint", seed=3)
    ]
    answer = "\n".join(f"- **{found.title}**, in `main.py`." for found in candidates(15, "fact"))
    turns = [turn for item in items for turn in (("assistant", answer), ("user", item["quote"]))]
    path = write_session(folder.with_suffix(".jsonl"), turns, session="large", start=clock.now())
    with Store.open(folder) as store:
        submit(store, parse_items(items), AGENT, transcript=path)
    if megabytes:
        write_large(path, megabytes, append=True)
    return folder


def run(scratch):
    few, many = (project(scratch / f"pending-{n}", pending=n) for n in (20, 10_000))

    yield compare(
        "first frame, 10,000 pending / minimal Textual app",
        lambda: first_frame(cwd=many),
        lambda: first_frame("-c", MINIMAL_APP, program=sys.executable),
        target=1.5,
        rounds=9,
    )
    task = finished_task(project(scratch / "task", pending=10_000))
    long_task = finished_task(project(scratch / "long-task", pending=10_000), megabytes=100)
    yield compare(
        "first frame, a task of 100 MB / minimal Textual app",
        lambda: first_frame(cwd=long_task),
        lambda: first_frame("-c", MINIMAL_APP, program=sys.executable),
        target=1.5,
    )
    for name, folder in (("no transcript", many), ("a task", task), ("100 MB", long_task)):
        cost = median(key(folder, "y" * 12, after="u" * 12) for _ in range(3))
        yield Figure(f"verdict, 10,000 pending, {name}", cost * 1e3, FRAME_MS, "ms")

    small, large = (
        project(scratch / f"kept-{n}", pending=20, kept=n - 20) for n in (1000, 100_000)
    )
    yield compare(
        "first frame, 100,000 items / 1,000",
        lambda: first_frame(cwd=large),
        lambda: first_frame(cwd=small),
        target=1.5,
    )
    uses = {
        "move": {"keys": "j" * 12},
        "confirm": {"keys": "y" * 12, "after": "u" * 12},
        "memory move": {"keys": "j" * 12, "before": TAB},
        "memory search": {"keys": "bakelo muda", "before": f"{TAB}/", "after": ENTER},
    }
    for sizes, subject, baseline, target, names in (
        ("10,000 pending / 20", many, few, 2, ("move", "confirm")),
        ("100,000 items / 1,000", large, small, 1.5, uses),
    ):
        for name in names:
            yield compare(
                f"{name} key, {sizes}",
                lambda folder=subject, use=uses[name]: key(folder, **use),
                lambda folder=baseline, use=uses[name]: key(folder, **use),
                target=target,
                rounds=3,
            )
