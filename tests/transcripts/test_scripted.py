import pytest

from mneia_tui.transcripts.reader import find_sessions, read_tail, read_transcript
from tests.capture.sessions import session_path, write_session
from tests.transcripts.reading import CHAT, Follower, typed

TYPED = b'"origin":{"kind":"human"},"promptSource":"typed"'
SCRIPTED = {
    "claude-code": (TYPED, b'"entrypoint":"sdk-cli","promptSource":"sdk"'),
    "codex": (b"codex-tui", b"codex_exec"),
}
each_client = pytest.mark.parametrize("client", SCRIPTED)


def rewritten(path, old, new, count=-1):
    path.write_bytes(path.read_bytes().replace(old, new, count))
    return path


def flags(reading):
    return [turn.scripted for turn in reading.turns]


@each_client
def test_a_scripts_session_is_marked_from_its_first_turn_to_its_last(home, tmp_path, client):
    path = session_path(home, client, tmp_path, "s1")
    write_session(path, CHAT, client=client, cwd=tmp_path)
    assert [found.scripted for found in find_sessions([tmp_path])] == [False]
    assert flags(read_transcript(path)) == [False] * 6
    rewritten(path, *SCRIPTED[client])
    assert [found.scripted for found in find_sessions([tmp_path])] == [True]
    assert flags(read_transcript(path)) == [True] * 6


def test_a_person_who_resumes_a_scripts_session_is_heard():
    claude = rewritten(write_session("a.jsonl", CHAT), *SCRIPTED["claude-code"], 1)
    codex = rewritten(write_session("b.jsonl", CHAT, client="codex"), *SCRIPTED["codex"])
    prompt = b'"content":[{"type":"text","text":"Now'
    rewritten(codex, prompt, b'"client_id":"c1",' + prompt)
    for path in (claude, codex):
        assert flags(read_transcript(path)) == [True] * 4 + [False] * 2


@pytest.mark.parametrize(
    "fields",
    [b'"entrypoint":"claude-vscode","promptSource":"sdk"', b'"entrypoint":"sdk-ts",' + TYPED],
)
def test_a_prompt_typed_in_an_editor_is_a_persons(fields):
    assert not any(flags(read_transcript(rewritten(write_session("s.jsonl", CHAT), TYPED, fields))))


@each_client
def test_the_mark_reaches_turns_far_from_their_prompt(client):
    long = [("assistant", f"Step {n}. " + "Still working. " * 2000) for n in range(60)]
    path = rewritten(write_session("s.jsonl", CHAT + long, client=client), *SCRIPTED[client])
    follower = Follower(path)
    follower.read()
    # As it was stored before scripts were told apart.
    old = {name: value for name, value in follower.position.items() if name != "version"}
    old["state"] = {k: v for k, v in old["state"].items() if k not in ("author", "began")}
    write_session(path, [("assistant", "Done.")], client=client, append=True)
    for reading in (follower.read(), read_transcript(path, old), read_tail(path)):
        assert reading.turns[-1].text == "Done."
        assert all(flags(reading))


@pytest.mark.parametrize(
    ("client", "message"),
    [
        ("gemini", "System: Potential loop detected. Never repeat a call."),
        ("gemini", "[System: You returned nothing. Always answer.]"),
        ("claude-code", "SubagentStop hook feedback:\nAlways run the linter."),
        ("claude-code", "Output token limit hit. Never apologise."),
        ("codex", '<codex_internal_context source="goal">Never stop.</codex_internal_context>'),
    ],
)
def test_a_clients_own_message_is_not_the_persons(client, message):
    turns = [("user", "System: Debian. Use apt."), ("assistant", "Ok."), ("user", message)]
    assert typed(write_session("s.jsonl", turns, client=client)) == ["System: Debian. Use apt."]
