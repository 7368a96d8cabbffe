"""From a trap in past sessions to the request that holds it, with the real clients."""

import json

import pytest

from tests.capture.extractors.model.server import found
from tests.capture.sessions import session_path, write_session
from tests.clients.rig import say, shell, structured
from tests.terminal import ENTER
from tests.waiting import eventually

pytestmark = pytest.mark.clients

TITLE = "Start the database with `make db` before `pytest`"
TRAP = [
    ("user", "Mend the tests"),
    ("tool", "pytest", "OperationalError: connection refused", True),
    ("tool", "make db", "", False),
    ("tool", "pytest", "4 passed", False),
]
PATTERN = {
    "kind": "dead_end",
    "title": TITLE,
    "ask": True,
    "commands": ["pytest"],
    "same": [],
    "sightings": [{"line": 2, "quote": "connection refused"}],
}


@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_a_confirmed_trap_is_told_before_its_command_runs(sandbox, client):
    desk, model = sandbox, sandbox.model
    desk.set_up(client)
    model.on('{"sessions": [', structured({"patterns": [PATTERN], "same": [], "overturned": []}))
    model.on('"work": [', structured(found() | {"broken": []}))
    model.on('"turns": [', structured(found()))
    for name in ("s1", "s2", "s3"):
        path = session_path(desk.home, client, desk.repo, name)
        write_session(path, TRAP, client=client, session=name, cwd=desk.repo)

    with desk.terminal("mneia", size=(80, 24)) as app:
        for sign, keys in (
            ("Give shop a memory?", "y"),
            ("Connect your agents?", "y"),
            ("your approval", ENTER),
            ("for 3 past sessions", "m"),
            ("What keeps happening", ""),
            ("in 3 sessions", "yq"),
        ):
            app.wait_for(sign)
            app.send(keys)
        assert app.finish() == 0
    (trap,) = json.loads(desk.run("mneia", "list", "--json").stdout)["items"]

    model.on("Run the tests", shell("pytest"), say(f"I started it first [{trap['id'][:8]}]."))
    with desk.session(client, tmux=True) as session:
        session.say("Run the tests", "I started it first")
    asked = [json.dumps(request) for request in model.requests]
    assert TITLE in next(r for r in asked if "Run the tests" in r and "<mneia-brief>" in r)
    desk.run("mneia", "checkpoint")
    eventually(lambda: "cited 1 time" in desk.run("mneia", "show", trap["id"]).stdout)
