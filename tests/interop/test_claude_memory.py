import re
from pathlib import Path

import pytest

from mneia_tui.interop import instructions
from tests.commands import run, run_json


def note(description, keys="type: feedback"):
    return f"---\nname: A note\ndescription: {description}\n{keys}\n---\n**Why:** It broke once.\n"


def notes_folder(repo):
    folder = Path.home() / ".claude/projects" / re.sub(r"[\W_]", "-", str(repo)) / "memory"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def folder(repo):
    return notes_folder(repo)


def test_a_note_becomes_one_candidate_in_the_assistants_name(store, folder):
    (folder / "MEMORY.md").write_text("- [Database](db.md) — never mock it in tests\n")
    (folder / "db.md").write_text(
        note("Never mock the database", "type: feedback\noriginSessionId: s1")
    )
    (item,) = run_json("import", "--claude-memory")["items"]
    assert (item["title"], item["body"]) == ("Never mock the database", "Why: It broke once.")
    assert (item["kind"], item["needs_review"], item["confirmed"]) == ("constraint", True, None)
    (said,) = item["evidence"]
    assert (said["speaker"], said["client"], said["session"]) == ("assistant", "claude-code", "s1")
    assert said["source"] == "Claude Code's memory: db.md"


def test_a_note_about_the_person_is_personal(store, folder):
    (folder / "user.md").write_text(note("New to React", "metadata:\n  type: user"))
    (item,) = run_json("import", folder)["items"]
    assert (item["kind"], item["personal"], item["needs_review"]) == ("fact", True, False)


def test_of_plain_notes_only_the_rules_are_kept(store, folder):
    (folder / "MEMORY.md").write_text("- The API lives in the server folder\n- Never skip hooks\n")
    assert [item["title"] for item in run_json("import", folder)["items"]] == ["Never skip hooks"]


def test_many_notes_are_a_few_cards_and_a_deleted_note_goes(store, folder):
    for n in range(12):
        (folder / f"{n}.md").write_text(note(f"Never drop table_{n}"))
    (folder / "broken.md").write_bytes(b"\0\xff\0\xfe\xfd")
    done = run_json("import", "--claude-memory")
    assert (len(done["items"]), done["pending"], len(done["refused"])) == (12, 5, 1)
    (folder / "3.md").unlink()
    assert run_json("import", "--claude-memory")["removed"] == 1


def test_another_repositorys_notes_are_not_taken(store, repo):
    (notes_folder(f"{repo}-old") / "a.md").write_text(note("Never mock the database"))
    assert "no notes" in run("import", "--claude-memory", code=1).stderr


def test_notes_are_found_in_a_project_folder_that_a_variable_names(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "moved"))
    monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", "work")
    (named := tmp_path / "moved/projects/work/memory").mkdir(parents=True)
    (named / "cents.md").write_text(note("Keep money in cents"))
    assert instructions.find_notes(repo) == named
