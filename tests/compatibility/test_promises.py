"""What was released keeps working: its stores open whole, and its names stay."""

import json
import shutil

import pytest

from mneia_tui.base import home
from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.memory.bind import bind
from mneia_tui.memory.binding import store_path
from mneia_tui.memory.db import journal_rows, migrations, projection
from mneia_tui.memory.store import Store
from tests.capture.sessions import write_session
from tests.commands import run, run_json
from tests.compatibility.surface import PIN, offered, surface
from tests.compatibility.write_store import SAID, STORES


def holds(now, then):
    """Whether `now` says all that `then` did. Keys may have been added."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], part) for key, part in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize("version", range(1, len(migrations.MIGRATIONS) + 1))
def test_a_store_of_each_format_opens_whole(repo, monkeypatch, version):
    then = json.loads((STORES / f"format-{version}.json").read_text())
    monkeypatch.setenv("MNEIA_NOW", then["now"])
    binding = bind(repo)
    home.folder("stores")
    shutil.copy(STORES / f"format-{version}.db", store_path(binding))
    with Store.open() as store:
        assert [entry.id for entry in journal_rows.after(store.db, 0)] == then["entries"]
        for item in then["items"]:
            assert holds(store.get(item["id"]).to_json(), item), item["title"]
        assert projection.matches_journal(store.db)
        assert checkpoint(store, write_session("session.jsonl", SAID)).turns == 0
    assert run_json("brief", "--replay", then["pack"]["id"])["text"] == then["pack"]["text"]
    assert "Finish the refunds" in run("pickup").stdout
    assert run_json("flow", "replay", "1")["outcome"] == "success"


def test_no_pinned_name_flag_key_tool_or_route_is_gone(repo):
    pinned, present = set(PIN.read_text().splitlines()), surface()
    # An argument may become optional, but never the reverse.
    present |= {line.replace("?)", ")") for line in present}
    assert sorted(pinned - present) == []
    callables = {line for line in pinned if "(" not in line}
    newly_required = [
        line
        for line in present - pinned
        if line.partition("(")[0] in callables
        and not (line.endswith("?)") or f"{line[:-1]}?)" in present)
    ]
    assert newly_required == []


def test_a_new_name_is_pinned_only_when_it_is_chosen():
    new = {"command merge", "command merge --json", "python memory.item.helper"}
    assert offered(new, []) == set()
    assert offered(new, ["command merge"]) == {"command merge", "command merge --json"}
    with pytest.raises(SystemExit, match="command mrege"):
        offered(new, ["command mrege"])
