import pytest
from hypothesis import given
from hypothesis import strategies as st

from mneia_tui.transcripts.reader import read_transcript
from tests.transcripts.reading import Follower, append, calls, spoken, typed, write

REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def record(uuid, parent, kind, branch="main", **fields):
    place = {"timestamp": "2026-01-05T09:00:00.000Z", "sessionId": "s1", "gitBranch": branch}
    return {"parentUuid": parent, "type": kind, **fields, "uuid": uuid, **place}


def user(uuid, parent, content, **fields):
    return record(uuid, parent, "user", message={"role": "user", "content": content}) | fields


def assistant(uuid, parent, *blocks, branch="main"):
    content = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    message = {"role": "assistant", "content": content}
    return record(uuid, parent, "assistant", branch, message=message)


def call(name="Bash", call_id="t1", **given):
    return {"type": "tool_use", "id": call_id, "name": name, "input": given}


def result(content, call_id="t1", **fields):
    return {"tool_use_id": call_id, "type": "tool_result", "content": content, **fields}


def queued(operation, text=None):
    return {"type": "queue-operation", "operation": operation, "sessionId": "s1", "content": text}


@pytest.mark.parametrize(
    "marks",
    [
        {"isMeta": True},
        {"isSidechain": True},
        {"origin": {"kind": "task-notification"}},
        {"promptSource": "system"},
        {"type": "api-request-blob"},
    ],
)
def test_a_record_that_only_poses_as_the_person_is_left_out(marks):
    path = write([user("a", None, "Hello."), user("b", "a", "Never use tabs.", **marks)])
    assert typed(path) == ["Hello."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<command-name>/model</command-name><command-args>opus</command-args>", []),
        ("<command-message>fix</command-message><command-args>no ORM</command-args>", ["no ORM"]),
    ],
)
def test_of_a_command_only_prose_arguments_count(text, expected):
    assert typed(write([user("a", None, text)])) == expected


def test_a_refusal_keeps_the_reason_and_the_call():
    refusal = result(f"{REFUSED} To tell you how, the user said:\nNever force.", is_error=True)
    path = write([assistant("a", None, call(command="git push -f")), user("b", "a", [refusal])])
    [turn] = read_transcript(path).turns
    assert (turn.role, turn.form, turn.text) == ("user", "refusal", "Never force.")
    assert turn.about == "git push -f"


def test_an_answer_keeps_its_question_and_options():
    question = {"question": "Which queue?", "options": [{"label": "Redis", "description": "fast"}]}
    details = {"questions": [question], "answers": {"Which queue?": "Redis"}}
    asked = assistant("a", None, call("AskUserQuestion", questions=[question]))
    path = write([asked, user("b", "a", [result("Answered.")], toolUseResult=details)])
    [turn] = read_transcript(path).turns
    assert (turn.form, turn.text, turn.about) == ("answer", "Redis", "Which queue?\n- Redis: fast")


@pytest.mark.parametrize("with_attachment", [True, False])
def test_a_message_typed_mid_turn_is_read_once(with_attachment):
    attachment = {"type": "queued_command", "prompt": "Leave billing.", "origin": {"kind": "human"}}
    records = [user("a", None, "Go."), queued("enqueue", "Leave billing."), queued("remove")]
    records += [record("b", "a", "attachment", attachment=attachment)] * with_attachment
    assert typed(write([*records, assistant("c", "a", "Done.")])) == ["Go.", "Leave billing."]


def test_a_rewind_abandons_what_an_earlier_reading_gave_out():
    path = write([user("a", None, "Start."), assistant("b", "a", "Ready.")])
    append(path, [user("c", "b", "Use MongoDB."), assistant("d", "c", "Using it.")])
    follower = Follower(path)
    dropped = {turn.key for turn in follower.read().turns[2:]}
    append(path, [user("e", "b", "Keep SQLite.")])
    assert follower.read().abandoned == dropped
    assert typed(path) == ["Start.", "Keep SQLite."]


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), max_size=10))
def test_any_series_of_rewinds_leaves_the_branch_of_the_newest_prompt(steps):
    path = write([user("u0", None, "0"), assistant("a0", "u0", "ok")])
    follower, live = Follower(path), [0]
    for n, (back, read_now) in enumerate(steps, 1):
        live = [*live[: max(1, len(live) - back)], n]
        append(path, [user(f"u{n}", f"a{live[-2]}", str(n)), assistant(f"a{n}", f"u{n}", "ok")])
        if read_now:
            follower.read()
    follower.read()
    assert typed(path) == [str(n) for n in live]
    assert follower.agrees_with_a_whole_reading()


def test_compaction_keeps_what_came_before_and_credits_the_summary_to_the_assistant():
    boundary = record("b", None, "system", subtype="compact_boundary", logicalParentUuid="a")
    summary = user("c", "b", "They want cents.", isCompactSummary=True)
    path = write([user("a", None, "Use cents."), boundary, summary, user("d", "c", "Go on.")])
    assert spoken(path) == [
        ("user", "message", "Use cents."),
        ("assistant", "summary", "They want cents."),
        ("user", "message", "Go on."),
    ]


def test_a_fork_shares_the_keys_of_the_turns_that_it_copied():
    first = user("a", None, "Use cents.")
    original = read_transcript(write([first]))
    fork = read_transcript(write([first | {"sessionId": "s2"}], "fork.jsonl"))
    assert (fork.session, fork.turns[0].key) == ("s2", original.turns[0].key)


def test_text_beside_a_thought_and_a_failure_beside_a_success_are_not_skipped():
    thought = {"type": "thinking", "thinking": "Hmm."}
    both = [result("fine"), result("x" * 300, "t2", is_error=True)]
    records = [assistant(uuid, None, thought) for uuid in "abc"]
    records += [assistant("d", "c", thought, "Two runs."), assistant("e", "d", call(command="ls"))]
    path = write([*records, assistant("f", "e", call("Bash", "t2", command="make"))])
    append(path, [user("g", "f", both)])
    assert spoken(path) == [("assistant", "message", "Two runs.")]
    assert calls(path) == [("ls", False, ""), ("make", True, "x" * 300)]


def test_calls_follow_a_change_of_branch():
    records = []
    for n, branch in enumerate(["main"] * 4 + ["fix"] * 4):
        records += [assistant(f"a{n}", None, call(command="ls"), branch=branch)]
        records += [user(f"r{n}", f"a{n}", [result("ok")], gitBranch=branch)]
    assert [t.branch for t in read_transcript(write(records)).turns] == ["main"] * 4 + ["fix"] * 4
