"""The scope that a session shows, and the one that a model proposes."""

import json

import pytest

from mneia_tui.capture.extractors import reading
from mneia_tui.capture.extractors.reading import Chunk, Piece
from mneia_tui.capture.inputs import parse_items
from mneia_tui.capture.scoping import files_in, real_paths
from mneia_tui.capture.submission import submit
from mneia_tui.review import card
from mneia_tui.transcripts.turn import Turn
from tests.capture.sessions import write_session
from tests.memories import AGENT


def recorded(store, tmp_path, said, edits=(), branch="refunds"):
    """The item for what the person said on Monday, 5 January 2026, before some edits."""
    turns = [("user", said), *(("tool", str(path), "", False) for path in edits)]
    turns += [("user", "Now the docs"), ("tool", "docs/later.md", "", False)]
    path = write_session(tmp_path / "s.jsonl", turns, cwd=store.binding.root, branch=branch)
    path.write_text(
        path.read_text().replace('"Bash","input":{"command"', '"Edit","input":{"file_path"')
    )
    inputs = parse_items([{"kind": "constraint", "title": "A rule", "quote": said}])
    return store.get(submit(store, inputs, AGENT, transcript=path).new[0])


@pytest.mark.parametrize(
    ("said", "branch", "expires"),
    [
        ("Do not deploy until Friday.", None, "2026-01-09"),
        ("No schema changes until Monday", None, "2026-01-12"),
        ("Keep the flag off until 2026-03-01", None, "2026-03-01"),
        ("On this branch, skip the slow tests", "refunds", None),
        ("Never force-push, not just on this branch", None, None),
        ("It was broken until Friday", None, None),
        ("Never use floats. I am away until Friday.", None, None),
        ("Wait until the build passes", None, None),
    ],
)
def test_the_persons_words_give_a_branch_or_a_last_day(store, tmp_path, said, branch, expires):
    item = recorded(store, tmp_path, said)
    assert (item.on_branch, item.expires) == (branch, expires)


def test_files_changed_next_are_only_offered(store, repo, tmp_path):
    edits = [repo / "src/billing/money.py", tmp_path / "outside.py", "no\0path"]
    item = recorded(store, tmp_path, "Never use floats for money", edits)
    assert item.paths == ()
    offered = [choice.paths for choice in card.scope_choices(store, item)]
    assert offered == [("src/billing/money.py",), ("src/billing/**",), ()]


def test_this_file_is_the_one_that_was_changed_next(store, repo, tmp_path):
    item = recorded(store, tmp_path, "Keep keys sorted in this file", [repo / "i18n/en.json"])
    assert item.paths == ("i18n/en.json",)


@pytest.mark.parametrize(
    ("given", "paths", "commands"),
    [
        ({}, (), ()),
        ({"paths": ["./src/**"], "commands": ["make"]}, ("src/**",), ("make",)),
        ({"paths": ["src/**", "billing/**"], "commands": ["make"]}, ("src/**",), ("make",)),
        ({"paths": "src/**"}, ("src/**",), ()),
        ({"paths": ["../x"], "guard": True}, (), ()),
    ],
)
def test_a_models_scope_counts_only_if_it_is_sound_and_real(repo, given, paths, commands):
    (repo / "src/billing").mkdir(parents=True)
    (repo / "src/billing/money.py").touch()
    turn = Turn("t1", "user", "message", "Use cents")
    item = {"kind": "constraint", "title": "Use cents", "evidence": [{"quote": "Use cents"}]}
    answer = reading.find_list(json.dumps({"items": [item | given]}), "items")
    (found,) = reading.candidates(answer, Chunk([], [Piece(turn, 0, turn.text)], [], 1))
    assert (real_paths(found.paths, files_in(str(repo))), found.commands, found.guard) == (
        paths,
        commands,
        False,
    )
