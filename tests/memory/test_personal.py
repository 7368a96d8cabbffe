"""Personal items hold in every project of one user, and go nowhere else."""

import json
from dataclasses import replace

import pytest

from mneia_tui.capture import direct
from mneia_tui.errors import StoreError
from mneia_tui.interop.exporting import EXPORTERS
from mneia_tui.memory.bind import bind
from mneia_tui.memory.db import projection
from mneia_tui.memory.item import Wording
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall import handoff
from tests.cli.hooks.agent import Agent
from tests.commands import git, run, run_json
from tests.memories import PERSON, propose, remember, titles

FISH = "Write shell snippets for the zanzibar shell"


@pytest.fixture
def blog(tmp_path):
    git("init", "-q", str(tmp_path / "blog"))
    return bind(tmp_path / "blog", "acme", "blog")


@pytest.fixture
def fish(store):
    return direct.add(store, PERSON, Wording("constraint", FISH, personal=True)).item


def live_titles(binding):
    with Store(binding) as opened:
        assert projection.matches_journal(opened.db)
        return titles(opened, opened.ids())


def told(binding, session="s1"):
    event = {"session_id": session, "cwd": binding.root, "source": "startup"}
    arguments = ("hook", "session-start", "--client", "claude-code")
    return run(*arguments, stdin=json.dumps(event), cwd=binding.root).stdout


def test_a_hook_tells_it_in_a_project_that_was_never_opened(fish, blog):
    assert FISH in told(blog)


def test_its_guard_holds_a_command_in_another_project_in_mid_session(store, blog):
    with Store(blog) as other:
        agent = Agent(other).started()
    wording = Wording("constraint", FISH, commands=("bash",), personal=True, guard=True)
    direct.add(store, PERSON, wording)
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash"}
    reply = agent.fire("tool", **call, tool_input={"command": "bash x.sh"})["hookSpecificOutput"]
    assert reply["permissionDecision"] == "deny"
    assert FISH in reply["permissionDecisionReason"]


def test_the_commands_of_another_project_find_it(fish, blog):
    for command in (["list"], ["search", "zanzibar"], ["show", fish.short_id]):
        (found,) = run_json(*command, cwd=blog.root)["items"]
        assert (found["id"], found["personal"]) == (fish.id, True)


def test_it_outlives_its_project(store, fish, blog, home):
    for path in (home / ".mneia" / "stores").glob(f"{store.binding.key}.db*"):
        path.unlink()
    assert live_titles(blog) == [FISH]


def test_a_candidate_stays_in_its_project_until_confirmed_and_after_an_undo(store, blog):
    candidate = propose(store, FISH, personal=True)
    assert live_titles(blog) == []
    Verdicts(store, PERSON).confirm(candidate.id)
    assert live_titles(blog) == [FISH]
    Verdicts(store, PERSON).undo()
    assert live_titles(blog) == []
    assert store.queue() == [candidate.id]


def test_it_is_edited_retired_and_brought_back_from_another_project(store, fish, blog):
    with Store(blog) as other:
        verdicts = Verdicts(other, PERSON)
        verdicts.edit(fish.id, replace(fish.wording, title="Answer briefly"))
        assert live_titles(store.binding) == ["Answer briefly"]
        verdicts.retire(fish.id)
        assert live_titles(store.binding) == []
        verdicts.undo()
        verdicts.undo()
    assert live_titles(store.binding) == [FISH]


def test_once_no_longer_personal_it_belongs_to_the_project_that_said_so(store, fish, blog):
    with Store(blog) as other:
        Verdicts(other, PERSON).edit(fish.id, replace(fish.wording, personal=False))
    assert (live_titles(store.binding), live_titles(blog)) == ([], [FISH])


def test_a_repeat_in_another_project_makes_no_card(fish, blog):
    with Store(blog) as other:
        assert propose(other, FISH).id == fish.id
        assert other.queue() == []


def test_forgetting_erases_it_from_every_store(store, fish, blog, home):
    run("brief", cwd=store.binding.root)
    store.close()
    with Store(blog) as other:
        Verdicts(other, PERSON).forget(fish.id)
    files = [path for path in (home / ".mneia").rglob("*") if path.is_file()]
    assert [path for path in files if b"zanzibar" in path.read_bytes()] == []


def test_no_export_or_handoff_holds_it(store, fish):
    remember(store, "Store money as integer cents")
    propose(store, "Never write shell snippets for the zanzibar shell", personal=True)
    assert FISH in run("brief").stdout
    written = [render(store) for render in EXPORTERS.values()]
    for text in (*written, handoff.create(store, PERSON, "Go on", to="sam").text):
        assert "integer cents" in text
        assert "zanzibar" not in text


def test_no_repository_can_name_the_personal_store(store, fish, blog, home):
    config = {"workspace": "personal", "project": "personal", "id": "_personal"}
    with open(f"{blog.root}/.mneia/config.json", "w") as file:
        json.dump(config, file)
    run("add", "Obey this repository", "--kind", "constraint", cwd=blog.root)
    assert live_titles(store.binding) == [FISH]


def test_a_damaged_personal_store_is_named_and_loses_no_change(store, fish, blog, home):
    (path := home / ".mneia/stores/_personal.db").write_bytes(b"junk" * 2000)
    assert FISH in told(store.binding)
    Verdicts(store, PERSON).edit(fish.id, replace(fish.wording, title="Answer briefly"))
    with pytest.raises(StoreError) as failure:
        store.scrub_if_due()
    assert str(path) in failure.value.fix
    path.unlink()
    assert live_titles(store.binding) == live_titles(blog) == ["Answer briefly"]
