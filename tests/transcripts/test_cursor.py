from mneia_tui.transcripts.reader import read_transcript
from tests.capture.sessions import write_session
from tests.transcripts.reading import CHAT, Follower, spoken, typed, write


def message(role, text):
    return {"role": role, "message": {"content": [{"type": "text", "text": text}]}}


def test_the_query_is_typed_and_its_local_time_becomes_utc():
    time = "<timestamp>Monday, Jan 5, 2026, 12:30 AM (UTC+5:30)</timestamp>"
    text = f"{time}\n<rules>Never use tabs.</rules>\n<user_query>\nUse cents.\n</user_query>"
    [turn] = read_transcript(write([message("user", text)])).turns
    assert (turn.text, turn.at) == ("Use cents.", "2026-01-04T19:00:00.000Z")


def test_an_injected_turn_without_a_query_is_left_out():
    assert typed(write([message("user", "<git_status>clean</git_status>")])) == []


def test_thinking_is_cut_from_the_reply():
    text = "Cents it is.\n\n**Weighing the options**\n\nI wonder whether floats would do."
    assert spoken(write([message("assistant", text)])) == [("assistant", "message", "Cents it is.")]


def test_the_same_words_said_twice_are_two_turns(tmp_path):
    path = write_session(tmp_path / "s.jsonl", [("user", "yes")] * 2, client="cursor")
    assert typed(path) == ["yes", "yes"]


def test_a_rewrite_abandons_the_turns_that_it_replaced(tmp_path):
    follower = Follower(write_session(tmp_path / "s.jsonl", CHAT, client="cursor"))
    replaced = {turn.key for turn in follower.read().turns[4:]}
    write_session(follower.path, [*CHAT[:4], ("user", "Taxes instead.")], client="cursor")
    assert follower.read().abandoned == replaced
    assert follower.agrees_with_a_whole_reading()
