"""Tending a memory and asking why, on a large and a small store that agents have used."""

from dataclasses import replace
from functools import partial
from itertools import count

from mneia_tui import clients
from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.hooks import background, dispatch
from mneia_tui.hooks.event import Event
from mneia_tui.memory.db.item_rows import Filter
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from tests.bench import bench_hooks
from tests.bench.bench_app import cpu_seconds, key
from tests.bench.measure import compare, process_cost
from tests.capture.sessions import write_session
from tests.cli.mcp_server.wire import Wire
from tests.commands import MNEIA
from tests.memories import PERSON
from tests.terminal import ENTER, TAB

BACK_TAB = "\x1b[Z"
# The keys that lead there, the key that is timed, and those that put things back.
KEYS = {
    "open Memory": ((), [TAB], ""),
    "list the guards": ([TAB], "2", ""),
    "list the unused notes": ([TAB, "5"], "6", ""),
    "sort by told": ([TAB], ">", ""),
    "open an item's page": ([TAB, ">"], [ENTER], ""),
    "retire ten marked notes": ([TAB, "5", *"v" * 10], "r", "u"),
    "why was it told?": ([TAB, ">"], "A", ""),
    "open Activity": ((), [BACK_TAB], ""),
    "a key of its search": ([BACK_TAB, "/"], "zq", ENTER),
}


def used_project(folder, size, sessions):
    """Each session was briefed, told of eight files, and read."""
    root = bench_hooks.project(folder, size, notes=size // 5)
    with Store.open(root) as store:
        for item in store.items(store.ids(Filter(confirmed_by="person", has_paths=True), 5)):
            Verdicts(store, PERSON).edit(item.id, replace(item.wording, guard=True))
        for number in range(sessions):
            session, turns = f"{number:08x}", [("user", f"Do task {number}"), ("assistant", "Done")]
            path = write_session(
                folder.with_name(f"{folder.name}-{session}.jsonl"), turns, session=session, cwd=root
            )
            event = {"session_id": session, "cwd": str(root), "tool_name": "Read"}
            for hook, area in [("session-start", 0), *(("tool", number + n) for n in range(8))]:
                background.note_chores(store.binding)
                given = {"tool_input": {"file_path": f"lib/area{area % 200}/a.py"}}
                dispatch.answer(hook, Event(clients.named("claude-code"), event | given))
            checkpoint(store, path)
    return root


def over_mcp(folder, tool, **arguments):
    with Wire(cwd=folder) as wire:
        wire.call("mneia_search", text="warm up")
        start = cpu_seconds(wire)
        wire.call(tool, **{name: make() for name, make in arguments.items()})
        return cpu_seconds(wire) - start


def run(scratch):
    bench_hooks.compile_sources()
    large, small = used_project(scratch / "l", 10_000, 500), used_project(scratch / "s", 250, 20)

    def both(name, cost):
        return compare(name, partial(cost, large), partial(cost, small), rounds=3)

    for name, (before, keys, after) in KEYS.items():
        yield both(
            f"{name}, 12,000 items / 300", partial(key, keys=keys, before=before, after=after)
        )
    for words in ("list --guarded", "list --unreviewed --unused", "log --session 00000007"):
        command = [MNEIA, *words.split()]
        yield both(f"mneia {words}", lambda at, command=command: process_cost(command, cwd=at)[0])
    fresh = (f"/mneia never touch part{n * 7919} of area{n}" for n in count())
    typed = {"client": lambda: "claude-code", "session": lambda: "s1", "prompt": fresh.__next__}
    yield both("MCP: /mneia with words", partial(over_mcp, tool="mneia_command", **typed))
    yield both(
        "MCP: a brief", partial(over_mcp, tool="mneia_rehydrate", task=lambda: "lib/area7/a.py")
    )
