"""A client's side of a session: it writes a transcript and fires the real hooks."""

import json
import os
import subprocess

from mneia_tui.capture import direct
from mneia_tui.hooks import background
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.item import Wording
from tests.capture.sessions import session_path, write_session
from tests.commands import run
from tests.memories import PERSON
from tests.waiting import eventually

CHATTER = [("user", "Carry on."), ("assistant", "Done.")]


class Agent:
    def __init__(self, store, client="claude-code", session="s1"):
        self.client, self.session, self.root = client, session, store.binding.root
        self.transcript = session_path(os.environ["HOME"], client, self.root, session)
        background.note_chores(store.binding)

    def payload(self, **fields):
        named = {"session_id": self.session, "cwd": self.root}
        if self.client == "cursor":
            named = {"conversation_id": self.session, "workspace_roots": [self.root]}
            named["cursor_version"] = "3.1"
        return json.dumps(named | {"transcript_path": str(self.transcript)} | fields)

    def fire(self, hook, *, flag=None, **fields):
        """The hook's reply; {} if it printed nothing."""
        arguments = ("hook", hook, "--client", flag or self.client)
        done = run(*arguments, stdin=self.payload(**fields), cwd="/")
        assert done.stderr == ""
        return json.loads(done.stdout or "{}")

    def started(self):
        self.fire("session-start", source="startup")
        return self

    def writes(self, turns):
        details = {"client": self.client, "session": self.session, "cwd": self.root}
        write_session(self.transcript, turns, append=True, **details)

    def says(self, text, entries=2):
        self.writes([("user", text), ("assistant", "Understood."), *CHATTER * 10][:entries])

    def children(self):
        """The ids of the processes that hooks left running in this repository."""
        listing = subprocess.run(
            ["ps", "-A", "-ww", "-o", "pid=,args="], capture_output=True, text=True, check=True
        )
        ours = f"mneia_tui.hooks {self.root} "
        return [int(line.split()[0]) for line in listing.stdout.splitlines() if ours in line]

    def settle(self):
        eventually(lambda: not self.children())


def context(reply):
    shaped = reply.get("hookSpecificOutput", {})
    return reply.get("additional_context") or shaped.get("additionalContext", "")


def remember(store, title, kind="constraint", by=PERSON, **scope):
    return direct.add(store, by, Wording(kind, title, **scope)).item


def call(agent, tool, hook="tool", fields=(), **given):
    return agent.fire(hook, tool_name=tool, tool_input=given, **dict(fields))


def read(agent, path, **fields):
    return context(call(agent, "Read", fields=fields, file_path=str(path)))


def refusal(reply):
    shaped = reply.get("hookSpecificOutput", {})
    if "deny" in (shaped.get("permissionDecision"), reply.get("decision"), reply.get("permission")):
        return shaped.get("permissionDecisionReason") or reply.get(
            "reason", reply.get("agent_message")
        )
    return ""


def packs(store):
    return journal_rows.of_type(store.db, "memory.injected")
