"""The machine goes wrong under a command: the message is clear, and nothing is lost."""

import json
import os
import resource
import shlex
import subprocess
from pathlib import Path

import pytest

from mneia_tui.memory.db import location, projection
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from tests.capture.sessions import write_session
from tests.commands import MNEIA, run, run_json
from tests.memories import PERSON, propose, remember, titles

RULES = [f"Never drop the t{number}x table." for number in range(40)]


def test_a_full_disk_stores_nothing_and_the_next_try_stores_all(store, tmp_path):
    path = write_session(tmp_path / "s.jsonl", [("user", rule) for rule in RULES])
    remember(store, "Use cents")
    store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    error = run_json("checkpoint", "--transcript", path, code=1, preexec_fn=little_room)
    assert "Free some disk space" in error["fix"]
    assert titles(store, store.ids()) == ["Use cents"]
    assert len(run_json("checkpoint", "--transcript", path)["items"]) == len(RULES)
    assert projection.matches_journal(store.db)


def with_read_only_home(*arguments, stdin=""):
    """Permissions do not stop root, so the folder is mounted read-only where that can be done."""
    home = os.environ["MNEIA_HOME"]
    command = shlex.join([MNEIA, *arguments])
    mount = f"mount --bind -o ro {shlex.quote(home)} {shlex.quote(home)}"
    probe = subprocess.run(f"unshare -rm {mount}", shell=True, capture_output=True)
    if probe.returncode == 0:
        line = f"unshare -rm sh -c {shlex.quote(f'{mount} && {command}')}"
    elif os.geteuid():
        line = f'chmod -R a-w "$MNEIA_HOME"; {command}; s=$?; chmod -R u+w "$MNEIA_HOME"; exit $s'
    else:
        pytest.skip("root cannot be denied a write without a mount namespace")
    return subprocess.run(line, shell=True, input=stdin, capture_output=True, text=True)


def test_a_read_only_home_is_named_and_never_stops_an_agent(store, repo):
    item = propose(store, "Use cents")
    store.close()
    refused = with_read_only_home("confirm", item.id)
    assert (refused.returncode, "writable" in refused.stderr) == (1, True)
    doctor = with_read_only_home("doctor")
    assert (doctor.returncode, "MNEIA_HOME" in doctor.stdout) == (1, True)
    payload = json.dumps({"session_id": "s1", "cwd": str(repo)})
    hook = with_read_only_home("hook", "session-start", "--client", "codex", stdin=payload)
    assert (hook.returncode, hook.stderr) == (0, "")
    assert run_json("confirm", item.id)["outcomes"] == ["confirmed"]


def test_a_damaged_store_leads_to_doctor_and_back(store):
    remember(store, "Use cents")
    run("catch-up")
    store.close()
    with Path(location.store_path(store.binding)).open("r+b") as file:
        file.write(b"\xff" * 9000)
    for command in ("list", "brief", "review"):
        assert "mneia doctor" in run(command, code=1).stderr
    assert "--repair" in run("doctor", code=1).stdout
    run("doctor", "--repair")
    assert "Use cents" in run("brief").stdout


@pytest.mark.parametrize("jump", ["1971-01-01T00:00:00Z", "2099-01-01T00:00:00Z"])
def test_the_order_of_verdicts_owes_nothing_to_the_clock(store, monkeypatch, jump):
    rule, other = remember(store, "Use cents"), propose(store, "Pin versions")
    verdicts = Verdicts(store, PERSON)
    with monkeypatch.context() as jumped:
        jumped.setenv("MNEIA_NOW", jump)
        verdicts.reject(other.id)
        assert rule.title in run("brief").stdout
    assert store.get(other.id).status == "rejected"
    assert verdicts.confirm(other.id).item.status == "active"
    assert verdicts.undo().item.status == "rejected"
    with Store.open() as reopened:
        assert projection.matches_journal(reopened.db)
