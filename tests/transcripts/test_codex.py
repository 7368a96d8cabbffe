import json

from mneia_tui.transcripts.reader import read_transcript
from tests.capture.sessions import COMMIT, write_session
from tests.transcripts.reading import CHAT, Follower, append, calls, spoken, typed, write


def line(kind, **payload):
    return {"timestamp": "2026-01-05T09:00:00.000Z", "type": kind, "payload": payload}


def seen(role, text):
    return line("response_item", type="message", role=role, content=[{"text": text}])


def prompt(text):
    return [seen("user", text), line("event_msg", type="user_message", message=text)]


def called(name, arguments, output):
    call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
    return [
        line("response_item", **call, call_id="c1"),
        line("response_item", type="function_call_output", call_id="c1", output=output),
    ]


META = line("session_meta", id="s1", cwd="/home/dev/shop")


def test_turns_carry_the_commit_that_the_session_began_on(tmp_path):
    path = write_session(tmp_path / "s.jsonl", CHAT, client="codex")
    assert {turn.commit for turn in read_transcript(path).turns} == {COMMIT}


def test_an_older_rollout_gives_each_message_once_and_no_instructions():
    injected = [seen("user", "# AGENTS.md instructions\nNever use tabs."), seen("developer", "Hi")]
    remark = line("event_msg", type="agent_message", message="Looking.", phase="commentary")
    path = write([META, *injected, *prompt("Use cents."), remark, seen("assistant", "Looking.")])
    assert spoken(path) == [
        ("user", "message", "Use cents."),
        ("assistant", "commentary", "Looking."),
    ]


def test_a_rollout_without_events_is_read_from_what_the_model_saw():
    context = seen("user", "<environment_context>bash</environment_context>")
    assert typed(write([META, context, seen("user", "Use cents.")])) == ["Use cents."]


def test_the_context_that_an_editor_adds_is_left_out():
    text = "# Context from my IDE setup:\n## Open tabs: a.py\n## My request for Codex:\nUse cents."
    assert typed(write([META, *prompt(text)])) == ["Use cents."]


def test_a_subagent_has_no_person():
    meta = line("session_meta", id="s2", thread_source="subagent")
    assert typed(write([meta, META, *prompt("List the files.")])) == []


def test_a_plain_function_call_fails_by_its_exit_code():
    output = "Process exited with code 2\nOutput:\nno rule"
    path = write([META, *called("exec_command", {"cmd": "make"}, output)])
    assert calls(path) == [("make", True, "no rule")]


def test_an_answer_in_a_dialog_is_the_persons():
    questions = {"questions": [{"id": "q", "question": "Which queue?"}]}
    answers = json.dumps({"answers": {"q": {"answers": ["Redis"]}}})
    path = write([META, *called("request_user_input", questions, answers)])
    assert spoken(path) == [("user", "answer", "Redis")]


def test_compaction_does_not_repeat_the_prompts():
    history = [seen("user", "Use cents.")["payload"]]
    compacted = line("compacted", message="So far: cents.", replacement_history=history)
    assert spoken(write([META, *prompt("Use cents."), compacted])) == [
        ("user", "message", "Use cents."),
        ("assistant", "summary", "So far: cents."),
    ]


def test_a_rollback_reaches_behind_the_position():
    path = write([META, *prompt("One."), *prompt("Two."), *prompt("Three.")])
    follower = Follower(path)
    follower.read()
    append(path, [line("event_msg", type="thread_rolled_back", num_turns=2)])
    follower.read()
    assert [turn.text for turn in follower.turns.values()] == ["One."]


def test_a_rewind_into_a_new_file_abandons_the_end_of_the_old_one(tmp_path):
    old = write_session(tmp_path / "rollout-1-s1.jsonl", CHAT, client="codex")
    before = read_transcript(old).turns
    base = {"end_ordinal_exclusive": before[4].line - 1}
    records = [line("session_meta", id="s1", history_base=base), *prompt("Taxes instead.")]
    new = write([r | {"ordinal": n} for n, r in enumerate(records, 7)], "rollout-2-s1_b.jsonl")
    assert typed(new) == [CHAT[0][1], "Taxes instead."]
    for path in (old, new):
        assert read_transcript(path).abandoned == {turn.key for turn in before[4:]}
