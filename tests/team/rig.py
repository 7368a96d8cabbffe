"""A real server process on loopback, and machines that each have a home and a clone."""

import contextlib
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
from dataclasses import replace

import httpx

from mneia_tui.base import settings
from mneia_tui.memory import journal
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.bind import bind
from mneia_tui.memory.binding import Binding, find_binding
from mneia_tui.memory.records import ALL_ITEMS
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.team import membership
from mneia_tui.team.connection import Connection
from mneia_tui.team.server import schema
from mneia_tui.team.sync import Exchange, sync
from tests.commands import MNEIA
from tests.memories import remember
from tests.team import postgres
from tests.waiting import eventually


class Server:
    """`mneia server run`. With no `url`, on the SQLite file that it makes in its home."""

    def __init__(self, folder, url=None, *options):
        self.folder, self.options = folder, options
        self.path = {"PATH": os.environ["PATH"]}
        self._use(url)
        self.log = folder / "server.log"
        self.port = 0

    def __enter__(self):
        self.folder.mkdir(exist_ok=True)
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        command = [MNEIA, "server", "run", "--json", "--port", self.port, *self.options]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, command)),
                env=self.env,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        announced = self.process.stdout.readline()
        assert announced, self.log.read_text()
        self.endpoint = json.loads(announced)["endpoint"]
        self.port = int(self.endpoint.rpartition(":")[2])
        eventually(self._listens)
        return self

    def kill(self):
        """With its workers, and with no chance to tidy up."""
        if self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process.stdout.close()
            eventually(lambda: not self._answers())  # The workers die a moment after their parent.
        self.database.close()

    def back_up(self):
        """While it runs, as docs/server.md says."""
        copy = self.folder / "backup"
        if self.url:
            postgres.run("pg_dump", "--format", "custom", "--file", copy, self.url)
        else:
            with (
                contextlib.closing(sqlite3.connect(self.folder / "server.db")) as live,
                contextlib.closing(sqlite3.connect(copy)) as target,
            ):
                live.backup(target)
        return copy

    def restore(self, copy, new_database):
        self.kill()
        self._use(new_database())
        if self.url:
            postgres.run("pg_restore", "--no-owner", "--dbname", self.url, copy)
        else:
            for path in self.folder.glob("server.db*"):
                path.unlink()
            shutil.copy(copy, self.folder / "server.db")
        self.start()

    def token(self, workspace, user, role="member"):
        return schema.issue(self.database, workspace, user, role)[0]

    def dump(self, table=schema.entries):
        """Everything in one of its tables, as text."""
        with self.database.connection() as db:
            return "\n".join(map(repr, db.execute(table.select())))

    def _use(self, url):
        self.url = url
        self.env = self.path | {"HOME": str(self.folder), "MNEIA_HOME": str(self.folder)}
        self.env |= {"MNEIA_DATABASE": url} if url else {}
        self.database = schema.Database(url or f"sqlite:///{self.folder}/server.db")

    def _listens(self):
        assert self.process.poll() is None, self.log.read_text()
        return self._answers()

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Team:
    def __init__(self, server, folder):
        self.server, self.folder = server, folder
        self.workspace, self.project = f"acme-{journal.new_id()[:8]}", journal.new_id()
        self.machines = []

    def member(self, name, role="member", *, user=None):
        """A machine that has logged in. `user` is its token's name for the person."""
        binding = Binding("", self.workspace, "shop", self.project, self.server.endpoint)
        machine = Machine(self.folder / f"{name}-{len(self.machines)}", name, binding)
        self.machines.append(machine)
        machine.token = self.server.token(self.workspace, user or name, role)
        membership.log_in(machine.store, self.server.endpoint, machine.token)
        return machine

    def settle(self):
        """Sync all round until nothing moves."""
        for _ in range(5):
            if not sum((done := one.sync()).sent + done.received for one in self.machines):
                return
        raise AssertionError("The machines never fell quiet.")

    def close(self):
        for machine in self.machines:
            machine.store.close()


class Machine:
    """Using its `store` makes its home the current one."""

    def __init__(self, home, name, binding):
        self.home, self.repo = home, home / "shop"
        self.person, self.script = Actor(name, "app"), Actor(name, "script")
        (self.repo / ".mneia").mkdir(parents=True)
        (home / ".gitconfig").write_text(f"[user]\nname = {name}\n")
        (self.repo / ".mneia/config.json").write_text(json.dumps(binding.to_json()))
        self._enter()
        self._store = Store(find_binding(self.repo))

    @property
    def store(self):
        self._enter()
        return self._store

    @property
    def verdicts(self):
        return Verdicts(self.store, self.person)

    @property
    def shell(self):
        """Options for running a command on this machine."""
        self._enter()
        return {"cwd": self.repo, "env": dict(os.environ)}

    def remember(self, title, kind="constraint", body=""):
        return remember(self.store, title, kind, body, self.person)

    def retitle(self, item, title):
        return self.verdicts.edit(item.id, replace(self.store.get(item.id).wording, title=title))

    def rebind(self, **changes):
        self._enter()
        self._store.binding = bind(self.repo, **changes)

    def sync(self, transport=None):
        if transport is None:
            return sync(self.store)
        login = membership.login_for(self.store)
        with Connection(login.endpoint, login.token, transport=transport) as server:
            return Exchange(self.store, server, login, settings.chosen("team")).run()

    def titles(self):
        return sorted(item.title for item in self.store.items(self.store.ids()))

    def shared(self):
        """What must be the same on every machine."""
        return {
            item.id: (
                *(item.status, item.wording, item.confirmed, set(item.conflicts_with)),
                [(side.status, side.by) for side in item.sides],
            )
            for item in self.store.items(self.store.ids(ALL_ITEMS))
            if item.confirmed and item.is_live
        }

    def on_disk(self):
        return b"".join(p.read_bytes() for p in (self.home / ".mneia").rglob("*.db*"))

    def _enter(self):
        os.environ.update(HOME=str(self.home), MNEIA_HOME=str(self.home / ".mneia"))


class Wire(httpx.HTTPTransport):
    """The real network, watched. `loses(route)` says whether a reply is to be lost."""

    def __init__(self, loses=lambda route: False):
        super().__init__(verify=False)  # Only ever plain HTTP, and certificates load slowly.
        self.loses, self.routes, self.sent = loses, [], ""

    def handle_request(self, request):
        self.routes.append(route := request.url.path.rpartition("/")[2])
        self.sent += request.content.decode()
        response = super().handle_request(request)
        if self.loses(route):
            response.close()
            raise httpx.ReadError("The reply was lost.")
        return response
