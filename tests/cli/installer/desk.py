"""A person's computer: a home, a repository, and a stand-in for mneia that records its calls."""

import json
import os
import shlex
from dataclasses import replace

from mneia_cli.installer import (
    apply_plan,
    inspect_client,
    plan_install,
    plan_uninstall,
)
from mneia_tui import clients
from mneia_tui.base.machine import Machine

CLIENTS = {client.name: client for client in clients.every()}
SET_UPS = [
    (name, scope)
    for name, client in CLIENTS.items()
    for scope in ("project", "user")
    if scope == "user" or client.project_files
]
HOOKED_SET_UPS = [(name, scope) for name, scope in SET_UPS if CLIENTS[name].events]


def usual_scope(names):
    """Most tests of these two clients are about the repository's files."""
    return "project" if names and {*names} <= {"claude-code", "cursor"} else "user"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        content = json.dumps(content, indent=2) + "\n"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    return json.loads(path.read_bytes())


def stand_in(folder, log, answers=True):
    """It logs its arguments and answers with what it was sent."""
    script = f'#!/bin/sh\necho "$*" >> {shlex.quote(str(log))}\n'
    program = write(folder / "mneia", script + ("cat\n" if answers else ""))
    program.chmod(0o755)
    return program


class Desk:
    def __init__(self, home, repo, programs):
        self.home = home
        self.repo = repo
        self.log = programs / "calls"
        self.program = stand_in(programs, self.log)
        self.machine = Machine("linux", home, {"PATH": str(programs)}, (str(self.program),))

    def change(self, **fields):
        self.machine = replace(self.machine, **fields)

    def set_variables(self, **variables):
        self.change(environ={**self.machine.environ, **{k: str(v) for k, v in variables.items()}})

    def files(self, client, scope=None):
        scope = scope or usual_scope([client])
        return CLIENTS[client].files(self.machine, scope, self.repo)

    def plan(self, *clients, scope=None):
        return plan_install(self.repo, clients, scope or usual_scope(clients), machine=self.machine)

    def install(self, *clients, scope=None):
        plan = self.plan(*clients, scope=scope)
        apply_plan(plan)
        return plan

    def uninstall(self, *clients, scope=None):
        plan = plan_uninstall(self.repo, clients, scope, machine=self.machine)
        apply_plan(plan)
        return plan

    def inspect(self, client):
        return inspect_client(client, self.repo, machine=self.machine)

    def problems(self, client):
        return "\n".join(f"{each.message} {each.fix}" for each in self.inspect(client).problems)

    def snapshot(self):
        """Every folder, link and file outside git's and mneia's own folders."""
        return {
            path: (
                path.lstat().st_mode,
                path.is_symlink() and os.readlink(path),
                path.is_file() and path.read_bytes(),
            )
            for top in (self.home, self.repo)
            for path in top.rglob("*")
            if not {".git", ".mneia"} & set(path.relative_to(top).parts)
        }
