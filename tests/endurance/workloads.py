"""Work to be killed in the middle of, and what must hold afterwards.

Each round, `prepare` sets up new work, `act` runs in a child that is killed, and `check` is given
the lines that the child acknowledged. The store lives on from round to round.
"""

import json
import os
import shutil
import sqlite3
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from mneia_cli import app
from mneia_tui.memory import repair
from mneia_tui.memory.binding import backups_folder, find_binding, store_path
from mneia_tui.memory.db import continuity, database
from mneia_tui.memory.records import ALL_ITEMS
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.review.session import Review
from tests.capture.sessions import write_session
from tests.commands import run
from tests.memories import PERSON, propose, remember, titles
from tests.team.rig import Server

FIRST_FORMAT = Path(__file__).parents[1] / "compatibility/stores/format-1.db"


def name(number):
    """A word of its own for each number, since differing digits would read as a conflict."""
    return "".join("bdfgklmnpr"[int(digit)] + "o" for digit in f"{number:04}")


def use_first_format(binding):
    """Put the released store in the project's place. Returns the title of one of its rules."""
    Path(store_path(binding)).parent.mkdir(exist_ok=True)
    shutil.rmtree(backups_folder(binding), ignore_errors=True)
    Path(continuity.note_path(binding)).unlink(missing_ok=True)
    shutil.copy(FIRST_FORMAT, store_path(binding))
    with closing(sqlite3.connect(store_path(binding))) as db:
        db.execute("PRAGMA journal_mode = WAL")
        return db.execute("SELECT title FROM items WHERE shelf = 'rule'").fetchone()[0]


class Workload:
    command = ()

    def __init__(self, folder, stack: ExitStack):
        self.folder = folder

    def prepare(self, number):
        pass

    def act(self, acknowledge):
        assert app.run([*self.command, "--json"]) == 0
        acknowledge("done")


class Checkpoint(Workload):
    def __init__(self, folder, stack):
        self.path, self.said = folder / "session.jsonl", []
        self.command = ("checkpoint", "--transcript", str(self.path))

    def prepare(self, number):
        self.said.append(f"Never drop {name(number)}.")
        write_session(self.path, [("user", self.said[-1]), ("assistant", "OK.")], append=True)

    def check(self, acknowledged):
        with Store.open() as store:
            items = store.items(store.ids(ALL_ITEMS))
        quotes = Counter(e.quote for item in items for e in item.evidence if e.speaker == "user")
        assert set(quotes.values()) <= {1}
        assert not acknowledged or set(quotes) == set(self.said)


class Upgrade(Workload):
    """Each round starts again from the released format."""

    def __init__(self, folder, stack):
        self.binding, self.items = find_binding(), None

    def prepare(self, number):
        use_first_format(self.binding)
        self.kept = self.contents(store_path(self.binding))

    def act(self, acknowledge):
        database.connect(self.binding).close()
        acknowledge("done")

    def contents(self, path):
        tables = ("journal", "texts", "read_turns", "sent_entries")
        columns = {"journal": "seq, id, type, at, actor, via, data, item", "texts": "seq, text"}
        with closing(sqlite3.connect(path)) as db:
            return [db.execute(f"SELECT {columns.get(t, '*')} FROM {t}").fetchall() for t in tables]

    def check(self, acknowledged):
        with Store.open() as store:
            items = store.items(store.ids(ALL_ITEMS))
        self.items = self.items or items
        assert items == self.items != []
        (backup,) = repair.newest_first(self.binding)
        assert self.contents(store_path(self.binding)) == self.kept
        assert self.contents(backup) == self.kept


class Reviewing(Workload):
    """A replacement, a confirmation, an edit and a rejection."""

    def prepare(self, number):
        with Store.open() as store:
            Review(store, PERSON).reject_remaining()
            self.old = remember(store, f"{name(number)}old", "decision").id
            self.new = propose(store, f"{name(number)}new", "decision", supersedes=self.old).id
            self.rest = [propose(store, f"{name(number)}{letter}").id for letter in "xyz"]

    def act(self, acknowledge):
        with Store.open() as store:
            review = Review(store, PERSON)
            for verdict in (
                lambda: review.choose("new"),
                review.confirm,
                lambda: review.edit(replace(review.card.item.wording, body="Edited")),
                review.reject,
            ):
                acknowledge(json.dumps(verdict().item.to_json()))

    def check(self, acknowledged):
        with Store.open() as store:
            for told in map(json.loads, acknowledged):
                assert store.get(told["id"]).to_json() == told
            pair = [item.status for item in store.items([self.old, self.new])]
            assert pair in (["active", "pending"], ["superseded", "active"])
            while store.get(self.new).status == "active":
                Verdicts(store, PERSON).undo()
            assert store.get(self.old).status == "active"


class Install(Workload):
    THEIRS = {  # noqa: RUF012
        ".claude/settings.json": b'{\r\n  "model": "theirs"\r\n}\r\n',
        "~/.codex/config.toml": b'# Theirs\nmodel = "theirs"\n',
        "~/.gemini/settings.json": b'{ // Theirs\n  "theme": "dark"\n}',
    }
    CLIENTS = ("--client", "claude-code", "--client", "codex", "--client", "gemini")

    def __init__(self, folder, stack):
        for path, content in self.THEIRS.items():
            Path(path).expanduser().parent.mkdir(exist_ok=True)
            Path(path).expanduser().write_bytes(content)
        self.paths = [
            Path(p).expanduser() for p in (*self.THEIRS, ".mcp.json", "~/.codex/hooks.json")
        ]
        self.states = {"uninstall": self.contents()}

    def contents(self):
        return [path.read_bytes() if path.exists() else None for path in self.paths]

    def prepare(self, number):
        self.command = (("install", "uninstall")[number % 2], *self.CLIENTS)

    def check(self, acknowledged):
        whole = self.states.setdefault(self.command[0], self.contents())
        assert not acknowledged or self.contents() == whole
        for now, *sound in zip(self.contents(), *self.states.values(), strict=True):
            assert now in sound


class Flow(Workload):
    def __init__(self, folder, stack):
        with Store.open() as store:
            remember(store, "Store money as cents")
        memory = {"scope": "script", "query": "money", "budget": {"maxTokensIn": 300}}
        steps = [
            {"id": s, "type": "deterministic", "command": "true", "memory": memory} for s in "abc"
        ]
        self.path = folder / "flow.json"
        self.path.write_text(json.dumps({"version": "0.1.0", "name": "kills", "steps": steps}))
        self.run_number = 0

    def prepare(self, number):
        self.command = ("flow", "run", str(self.path), "--run", f"r{self.run_number}")

    def check(self, acknowledged):
        with Store.open() as store:
            query = "SELECT count(*) FROM journal WHERE subject = ? AND type = 'memory.injected'"
            (packs,) = store.db.execute(query, (f"run:r{self.run_number}",)).fetchone()
        assert packs == 3 if acknowledged else packs <= 3
        self.run_number += bool(acknowledged)


class Sync(Workload):
    """Two homes take turns, so that each sync has something to push and something to pull."""

    command = ("sync",)

    def __init__(self, folder, stack):
        server = stack.enter_context(Server(folder / "server", None, "--rate-limit", 100_000))
        run("init", "--endpoint", server.endpoint)
        self.homes = [str(folder / user) for user in ("dev", "teammate")]
        for home in self.homes:
            token = server.token("acme", os.path.basename(home))
            run("login", stdin=token, env=os.environ | {"MNEIA_HOME": home})
        server.database.close()
        self.made = {home: set() for home in self.homes}
        self.on_server = set()

    def prepare(self, number):
        self.home = os.environ["MNEIA_HOME"] = self.homes[number % 2]
        with Store.open() as store:
            self.made[self.home].add(remember(store, name(number), "fact").title)

    def check(self, acknowledged):
        with Store.open() as store:
            held = titles(store, store.ids())
        assert len(held) == len(set(held))
        assert self.made[self.home] <= set(held)
        if acknowledged:
            assert self.on_server <= set(held)
            self.on_server |= self.made[self.home]
