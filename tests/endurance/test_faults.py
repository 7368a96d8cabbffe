"""The machine goes wrong under a command: the message is clear, and nothing is lost."""

import json
import os
import resource
import shlex
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from mneia_tui.base import clock
from mneia_tui.capture import failures, markers
from mneia_tui.hooks import background
from mneia_tui.memory import binding, repair
from mneia_tui.memory.bind import bind
from mneia_tui.memory.db import continuity, journal_rows, projection
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall import handoff
from tests.capture.sessions import write_session
from tests.cli.hooks.agent import Agent, context
from tests.commands import MNEIA, run, run_json
from tests.endurance.workloads import use_first_format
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


def with_full_disk(*arguments, stdin=""):
    """The home is copied to a small disk of the command's own, which is then filled."""
    mount = 'mount -t tmpfs -o size=4m none "$MNEIA_HOME"'
    if subprocess.run(["unshare", "-rm", "sh", "-c", mount], capture_output=True).returncode:
        pytest.skip("a small disk needs a mount namespace")
    steps = f"""cp -a "$MNEIA_HOME" "$HOME/kept" && {mount} && cp -a "$HOME/kept/." "$MNEIA_HOME"
        rm -r "$HOME/kept"; cat /dev/zero >"$MNEIA_HOME/filler" 2>/dev/null; exec "$@" """
    command = ["unshare", "-rm", "sh", "-c", steps, "sh", MNEIA, *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, text=True)


def leave_a_log(store):
    """The files as a killed writer leaves them, less the index that SQLite reads the log by."""
    path = binding.store_path(store.binding)
    saved = {file: file.read_bytes() for file in (Path(path), Path(f"{path}-wal"))}
    store.close()
    for file, content in saved.items():
        file.write_bytes(content)


@pytest.mark.parametrize("state", ["closed", "with a log", "of format 1"])
@pytest.mark.parametrize("hampered", [with_read_only_home, with_full_disk])
def test_reading_needs_no_writing(store, repo, hampered, state):
    title = remember(store, "Use cents").title
    (leave_a_log if state == "with a log" else Store.close)(store)
    if state == "of format 1":
        title = use_first_format(store.binding)
    payload = json.dumps({"session_id": "s1", "cwd": str(repo)})
    hook = ("hook", "session-start", "--client", "claude-code")
    for command in (("search", title), ("brief",), ("list",), ("export",), hook):
        done = hampered(*command, stdin=payload)
        assert (done.returncode, title in done.stdout) == (0, True), done
    assert json.loads(hampered("status", "--json").stdout)["confirmed"]
    refused = hampered("add", "--kind", "fact", "Pin versions")
    assert (refused.returncode, "Nothing was lost" in refused.stderr) == (1, True), refused


def test_a_read_only_home_with_no_store_reads_as_empty(repo):
    bind(repo)
    assert with_read_only_home("list").stdout == "No items.\n"


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini", "cursor"])
def test_a_hook_briefs_from_a_locked_store_of_an_earlier_format(store, client):
    store.close()
    title, agent = use_first_format(store.binding), Agent(store, client)
    with closing(sqlite3.connect(binding.store_path(store.binding))) as writer:
        writer.execute("BEGIN IMMEDIATE")
        replies = [agent.fire("session-start"), agent.fire("prompt", prompt=title)]
        assert title in "".join(map(context, replies))
        assert not failures.standing(store.binding)
        assert writer.execute("PRAGMA user_version").fetchone() == (1,)
    with Store.open() as upgraded:
        assert journal_rows.about_subject(upgraded.db, "session:s1")


@pytest.mark.parametrize("fate", ["deleted", "replaced", "deleted before it was noted"])
def test_a_loss_is_told_at_each_start_and_its_backup_outlives_later_ones(store, monkeypatch, fate):
    file = Path(binding.store_path(store.binding))
    remember(store, "Pin versions")
    store.close()
    early = file.read_bytes()
    run("add", "--kind", "constraint", "Use cents")
    run("catch-up")
    agent = Agent(store)
    assert "lost" not in str(agent.fire("session-start"))
    file.write_bytes(early) if fate == "replaced" else file.unlink()
    if "noted" in fate:
        os.unlink(continuity.note_path(store.binding))
    for day in range(4):
        assert "`mneia doctor --repair`" in agent.fire("session-start")["systemMessage"]
        agent.settle()
        monkeypatch.setenv("MNEIA_NOW", clock.days_ago(-1))
        with Store.open() as later:
            remember(later, f"Keep table t{day}x", "fact")
            assert repair.keep_daily(later)
        background.note_chores(store.binding)
    assert len(repair.newest_first(store.binding)) == 4
    assert "lost entries" in run("status").stdout
    assert "are lost" not in run("doctor", "--repair").stdout
    reply = agent.fire("session-start")
    assert "lost" not in str(reply)
    assert all(title in context(reply) for title in ("Use cents", "Pin versions", "t3x"))


def test_a_loss_with_no_backup_is_told_until_a_repair_accepts_it(store):
    remember(store, "Use cents")
    store.close()
    os.unlink(binding.store_path(store.binding))
    assert run_json("status")["lost_entries"]
    assert "in no backup, and are lost" in run("doctor", "--repair").stdout
    assert not run_json("status")["lost_entries"]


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
    with Path(binding.store_path(store.binding)).open("r+b") as file:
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


@pytest.mark.parametrize(("first", "second"), [(-365, 0), (0, 1), (0, 365)])
def test_pickup_takes_the_last_handoff_whatever_the_clock_said(store, monkeypatch, first, second):
    for days, action in ((first, "Older work"), (second, "Newer work")):
        with monkeypatch.context() as wrong:
            wrong.setenv("MNEIA_NOW", clock.days_ago(days))
            handoff.create(store, PERSON, action)
            if days == first:
                remember(store, "Use cents")
    text = handoff.pick_up(store, PERSON).text
    assert "> Newer work" in text
    assert "Nothing has changed" in text


def test_many_sessions_leave_few_markers_and_none_goes_with_turns_unread(store, tmp_path):
    unread = markers.Marker("claude-code", "unread")
    unread.follow(str(write_session(tmp_path / "s.jsonl", [("user", RULES[0])])))
    markers.save(store.binding, unread)
    for number in range(2000):
        markers.save(store.binding, markers.Marker("claude-code", f"s{number}"))
    kept = {marker.session for marker in markers.every(store.binding)}
    assert {"unread", "s1999", "s1950"} <= kept
    assert len(kept) < 150
    told = [Path(markers.path(store.binding, "claude-code", s, "claims")) for s in ("s0", "s1999")]
    for file in told:
        file.touch()
        os.utime(file, (0, 0))
    run("catch-up")
    assert [file.exists() for file in told] == [False, True]
    assert titles(store, store.ids()) == [RULES[0].rstrip(".")]
    assert len(markers.every(store.binding)) == 100
