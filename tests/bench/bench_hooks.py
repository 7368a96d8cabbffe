"""What the agent waits for: each hook's installed line, against `python -c pass`."""

import compileall
import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import mneia_cli
import mneia_tui
from mneia_cli.installer.shell import hook_line
from mneia_tui import clients
from mneia_tui.base import toml_edit
from mneia_tui.base.machine import Machine
from mneia_tui.capture.direct import import_candidates
from mneia_tui.hooks import background
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.binding import find_binding
from mneia_tui.memory.item import Provenance
from mneia_tui.memory.store import Filter, Store
from mneia_tui.memory.verdicts import Verdicts
from tests.bench import stores
from tests.bench.measure import Figure, compare, process_cost
from tests.capture.sessions import write_session
from tests.commands import MNEIA

ROUNDS = 41
SCOPED, NOTES = 500, 2000
SIZES = (10_000, 100_000)
LATER_PROMPT = "Thanks, that looks right. Now add a test for the empty basket, and run it again."
# A child's peak memory is never less than its parent's at the fork, so the parent must be small.
_PEAK = """import os, sys
print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss / 1024)"""


def project(folder, size, notes=NOTES):
    """More confirmed rules and facts than a brief holds, a long queue, and many notes."""
    stores.project(folder, pending=size // 10, kept=size - size // 10)
    with Store.open(folder) as store, store.transaction():
        verdicts = Verdicts(store, Actor("dev", "app"))
        for kind, count in (("constraint", 40), ("fact", size // 10)):
            for item_id in store.ids(Filter(kind=kind), count):
                verdicts.confirm(item_id)
        for n, item in enumerate(store.items(store.ids(Filter(("active",), "fact"), SCOPED))):
            paths = (f"src/part{n}/**", f"docs/part{n}.md", f"**/test_part{n}_*.py")[: 1 + n % 3]
            scope = {"commands": (f"make part{n}",)} if n % 5 == 0 else {"paths": paths}
            verdicts.edit(item.id, replace(item.wording, **scope))
        scoped = (
            replace(
                note, paths=(f"lib/area{n % 200}/**",), commands=(f"just job{n}",) * (n % 4 == 0)
            )
            for n, note in enumerate(stores.candidates(notes, "fact", seed=4))
        )
        import_candidates(store, list(scoped), Provenance(extractor="import"))
    return folder


class Session:
    def __init__(self, root):
        self.binding = find_binding(root)
        turns = [("user", "Carry on."), ("tool", "ls", "x" * 20_000, False), ("assistant", "Done.")]
        transcript = write_session(root / "session.jsonl", turns)
        words = next(stores.candidates(1, "fact")).title
        fields = {"session_id": "s1", "cwd": str(root), "transcript_path": str(transcript)}
        self.fields = fields
        self.payload = json.dumps(fields | {"prompt": words}).encode()

    def command(self, hook):
        background.note_chores(self.binding)  # Their child would weigh on the next measurement.
        machine = replace(Machine.current(), program=(MNEIA,))
        return ["/bin/sh", "-c", hook_line(hook, clients.named("claude-code"), "user", machine)]

    def cost(self, hook):
        return process_cost(self.command(hook), stdin=self.payload)[0]

    def silent(self, hook, **fields):
        """A measurement of a hook that has been seen to say nothing."""
        payload = json.dumps(self.fields | fields).encode()
        assert not subprocess.run(self.command(hook), input=payload, capture_output=True).stdout
        return lambda: process_cost(self.command(hook), stdin=payload)[0]

    def first_prompt(self):
        self.cost("session-start")
        return self.cost("prompt")

    def peak(self):
        command = [sys.executable, "-S", "-c", _PEAK, *self.command("session-start")]
        done = subprocess.run(command, input=self.payload, capture_output=True, check=True)
        reply, megabytes = done.stdout.splitlines()
        assert len(json.loads(reply)["hookSpecificOutput"]["additionalContext"]) > 4000
        return float(megabytes)

    def seconds_held_up(self, payload):
        """With the store locked, and input that is never closed."""
        with Store(self.binding) as store, store.transaction():
            start = time.monotonic()
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "bufsize": 0}
            with subprocess.Popen(self.command("session-start"), **pipes) as hook:
                hook.stdin.write(payload)
                hook.wait()
            return time.monotonic() - start


def write_instructions_and_settings(root):
    rules = stores.candidates(100, "constraint", seed=3)
    Path(root, "CLAUDE.md").write_text("".join(f"- **Rule:** {rule.title}.\n" for rule in rules))
    toml_edit.change_setting("app", "theme", "textual-light")


def bare():
    return process_cost([sys.executable, "-c", "pass"])[0]


def against_bare(name, subject, target=None):
    return compare(name, subject, bare, target=target, rounds=ROUNDS)


def figures(session, size):
    yield against_bare(f"session start, {size:,} items", lambda: session.cost("session-start"), 3)
    yield Figure("  its peak memory", session.peak(), 30, " MiB")
    yield against_bare("  a prompt that brings items", session.first_prompt)
    later = session.silent("prompt", prompt=LATER_PROMPT)
    yield against_bare("  a later prompt, with nothing to say", later, 3)
    for tool, given in (
        ("Edit", {"file_path": f"{session.binding.root}/src/billing/tax.py"}),
        ("Bash", {"command": "cd src && python -m pytest billing/test_tax.py -q 2>&1 | tail -5"}),
    ):
        call = session.silent("tool", tool_name=tool, tool_input=given)
        yield against_bare(f"  before {tool}, with nothing to say", call, 2.5)
    yield against_bare("  a stop that does nothing", lambda: session.cost("stop"), 3)


def compile_sources():
    """An installed package has its bytecode; a checkout may not have written any."""
    for package in (mneia_cli, mneia_tui):
        compileall.compile_dir(package.__path__[0], quiet=1)


def run(scratch):
    compile_sources()
    for size in SIZES:
        session = Session(project(scratch / str(size), size))
        yield from figures(session, size)
    write_instructions_and_settings(session.binding.root)
    name = "session start, with a CLAUDE.md of 100 lines and settings"
    yield against_bare(name, lambda: session.cost("session-start"), 5)
    waits = map(session.seconds_held_up, (session.payload, b""))
    yield Figure("session start, store locked and input left open", max(waits), 1, " s")
