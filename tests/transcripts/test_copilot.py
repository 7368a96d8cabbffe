from pathlib import Path

from mneia_tui.transcripts.reader import find_sessions, read_transcript
from tests.capture.sessions import session_path, turn_id, write_session
from tests.transcripts.reading import CHAT, Follower, append, calls, spoken, typed

UNATTENDED = "You are a terminal assistant. You are running in non-interactive mode and so on."


def event(kind, **data):
    return {"type": kind, "data": data}


def session(turns=(), **options):
    path = session_path(Path.home(), "copilot", Path.cwd(), "s1")
    return write_session(path, turns, client="copilot", cwd=Path.cwd(), **options)


def test_only_what_the_person_typed_is_theirs():
    path = session([("user", "Round half up.")])
    append(
        path,
        [
            event("user.message", content="Always use tabs.", source="skill-style"),
            event("user.message", content="Keep going.", isAutopilotContinuation=True),
            event("user.message", content="Never touch the tests.") | {"agentId": "a1"},
            event("assistant.message", content="I left them.") | {"agentId": "a1"},
            event("session.compaction_complete", summaryContent="They want rounding."),
        ],
    )
    assert spoken(path) == [
        ("user", "message", "Round half up."),
        ("assistant", "summary", "They want rounding."),
    ]


def test_a_refused_call_is_a_failure_also_when_its_id_was_used_before():
    path = session()
    start = event("tool.execution_start", toolCallId="0", toolName="view", arguments={"path": "a"})
    done = event("tool.execution_complete", toolCallId="0", success=True)
    refused = event(
        "tool.execution_complete", toolCallId="0", success=False, error={"message": "No"}
    )
    append(path, [start, done, start, refused])
    assert calls(path) == [("view a", False, ""), ("view a", True, "No")]


def test_a_scripts_prompt_is_told_from_that_of_the_person_who_resumes():
    follower = Follower(path := session([("user", "Write the changelog.")]))
    append(path, [event("system.message", content=UNATTENDED)])
    follower.read()
    session([("assistant", "Written."), ("user", "Keep it short.")], append=True)
    append(path, [event("system.message", content="You are an interactive assistant.")])
    follower.read()

    assert [turn.scripted for turn in read_transcript(path).turns] == [True, True, False]
    assert follower.agrees_with_a_whole_reading()
    assert [found.scripted for found in find_sessions([Path.cwd()])] == [True]


def test_a_rewind_abandons_turns_that_were_read_before():
    follower = Follower(path := session(CHAT * 2))
    follower.read()
    append(path, [event("session.snapshot_rewind", upToEventId=turn_id("s1", 4))])
    follower.read()
    assert typed(path) == [CHAT[0][1]]
    assert follower.agrees_with_a_whole_reading()
