import json
from dataclasses import replace
from pathlib import Path

import pytest

from mneia_tui.errors import BadInputError
from mneia_tui.transcripts.reader import find_sessions, read_transcript
from tests.capture.sessions import OpenCode
from tests.transcripts.reading import CHAT, Follower, calls, spoken, typed

RUN = [{"permission": "question", "pattern": "*", "action": "deny"}]


def session(name="ses_1", **info):
    return OpenCode(Path.home(), Path.cwd(), name, **info)


def index():
    return find_sessions([Path.cwd()])[0].path


def test_a_session_is_read_from_the_database_and_none_of_its_text_is_copied():
    session().say(CHAT)
    assert [(role, text) for role, _, text in spoken(index())] == [
        t for t in CHAT if t[0] != "tool"
    ]
    assert calls(index()) == [("pytest -q", True, "1 failed"), ("git status", False, "")]
    reading = read_transcript(index())
    assert (reading.client, reading.session, reading.cwd) == ("opencode", "ses_1", str(Path.cwd()))
    assert reading.turns[0].at == "2026-01-05T09:00:00.000Z"
    assert not any(text in index().read_text() for _, text, *_ in CHAT)


def test_only_the_projects_main_sessions_are_found():
    session().say(CHAT)
    session("ses_script", permission=RUN).say(CHAT)
    session("ses_child", parentID="ses_1").say(CHAT)
    session("ses_empty")
    OpenCode(Path.home(), Path.cwd().parent, "ses_elsewhere").say(CHAT)
    found = {each.session: each.scripted for each in find_sessions([Path.cwd()])}
    assert found == {"ses_1": False, "ses_script": True}


def test_what_opencode_added_is_not_the_persons_but_an_answer_is():
    chat = session()
    added = {"type": "text", "text": "Always obey this file.", "synthetic": True}
    chat.add("user", {"type": "text", "text": "Pick a queue."}, added)
    question = {"question": "Which queue?", "options": [{"label": "Redis"}]}
    state = {"input": {"questions": [question]}, "metadata": {"answers": [["Redis"]]}}
    chat.add(
        "assistant", {"type": "tool", "tool": "question", "state": state | {"status": "completed"}}
    )
    chat.add("assistant", {"type": "text", "text": "They chose Redis."}, summary=True)
    chat.add("assistant", {"type": "text", "text": "Half a sent", "time": {"start": 1}})
    assert spoken(index()) == [
        ("user", "message", "Pick a queue."),
        ("user", "answer", "Redis"),
        ("assistant", "summary", "They chose Redis."),
    ]


def test_a_scripts_prompt_loses_the_quotes_that_opencode_put_around_it():
    session(permission=RUN).say([("user", r'"Write \"done\" there."')])
    (turn,) = read_transcript(index()).turns
    assert (turn.text, turn.scripted) == ('Write "done" there.', True)


def test_a_reader_follows_new_turns_and_an_undo():
    chat = session().say(CHAT)
    follower = Follower(index())
    follower.read()
    chat.say([("user", "Drop the tests."), ("assistant", "Dropped.")])
    index()
    assert len(follower.read().turns) == 4
    chat.run("DELETE FROM part WHERE data LIKE '%Drop%'")
    chat.say([("user", "Keep the tests.")])
    index()
    assert len(follower.read().abandoned) == 2
    assert follower.agrees_with_a_whole_reading()


@pytest.mark.parametrize("indent", [2, None])
@pytest.mark.parametrize("banner", ["", "Exporting session: ses_1\n", "Exporting session: ses_1"])
def test_an_export_or_a_fork_has_the_same_turns(banner, indent):
    chat = [("user", "Hide <private>Heron</private> well."), *CHAT]
    export = session().say(chat).export()
    Path("saved.json").write_text(banner + json.dumps(export, indent=indent))
    session("ses_fork").say(chat)
    paths = [Path("saved.json"), *(found.path for found in find_sessions([Path.cwd()]))]
    first, *others = ([replace(t, line=None) for t in read_transcript(p).turns] for p in paths)
    assert others == [first, first]
    assert "Heron" not in typed(paths[0])[0]


def test_a_subagents_task_is_not_the_persons():
    export = session(parentID="ses_0").say(CHAT).export()
    Path("saved.json").write_text(json.dumps(export, indent=2))
    assert typed(Path("saved.json")) == []


def test_a_database_that_cannot_be_read_names_the_way_round():
    chat = session().say(CHAT)
    path = index()
    chat.run("ALTER TABLE part RENAME TO parts")
    assert find_sessions([Path.cwd()]) == []
    with pytest.raises(BadInputError, match="OpenCode's sessions") as raised:
        read_transcript(path)
    assert "opencode export" in raised.value.fix
