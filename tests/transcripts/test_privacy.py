import json
from pathlib import Path

import pytest

from mneia_tui.transcripts.reader import read_tail, read_transcript
from tests.capture.sessions import CLIENTS, write_session
from tests.transcripts.reading import Follower, spoken

each_client = pytest.mark.parametrize("client", CLIENTS)
MARKED = [("user", "Bill <private>Contoso</private> monthly."), ("assistant", "Contoso it is.")]
UNRECORDED = [
    ("user", "Use cents.\n\nOff the record: the auditor distrusts our ledger."),
    ("assistant", "So the books are in doubt."),
]
LATER = [("user", "Now the refunds."), ("assistant", "Refunds are done.")]
LONG = [("assistant", f"Step {n}. " + "Still working. " * 2000) for n in range(60)]


def texts(reading):
    return [turn.about or turn.text for turn in reading.turns]


@each_client
def test_marked_words_leave_the_prompt_and_every_echo(client):
    turns = [*MARKED, ("tool", "cat contoso_deal.md ContosoClient.py", "No CONTOSO", True)]
    reading = read_transcript(write_session("s.jsonl", turns, client=client))
    assert texts(reading) == [
        "Bill [private] monthly.",
        "[private] it is.",
        "cat [private]_deal.md [private].py",
    ]
    assert "contoso" not in repr(reading).lower()
    assert reading.without_private("Invoice Contoso's team.") == "Invoice [private]'s team."


@each_client
def test_the_reply_to_a_passage_off_the_record_and_a_retelling_are_left_out(client):
    echo = ("assistant", "Tests pass. Our ledger worries the auditor. The ledger is fast.")
    path = write_session("s.jsonl", [*UNRECORDED, *LATER, echo], client=client)
    assert texts(read_transcript(path)) == [
        "Use cents.\n\n[private]",
        *(text for _, text in LATER),
        "Tests pass. [private]. The ledger is fast.",
    ]


@each_client
def test_a_later_reading_knows_the_words_though_its_position_does_not(client):
    follower = Follower(write_session("s.jsonl", MARKED + LATER, client=client))
    follower.read()
    assert "contoso" not in json.dumps(follower.position).lower()
    write_session("s.jsonl", [("assistant", "Contoso has paid.")], client=client, append=True)
    assert texts(follower.read()) == [*(text for _, text in LATER), "[private] has paid."]
    assert follower.agrees_with_a_whole_reading()


@each_client
def test_a_position_from_before_words_could_be_private_is_no_way_around(client):
    path = write_session("s.jsonl", MARKED + LATER, client=client)
    position = read_transcript(path).position
    del position["private"], position["version"]
    write_session(path, [("assistant", "Contoso has paid.")], client=client, append=True)
    assert texts(read_transcript(path, position))[-1] == "[private] has paid."


@each_client
def test_the_tail_of_a_long_session_knows_what_came_before(client):
    turns = [*MARKED, *LATER, *LONG, ("assistant", "Contoso has paid.")]
    path = write_session("s.jsonl", turns, client=client)
    whole, tail = read_transcript(path), read_tail(path)
    assert (tail.session, tail.cwd) == (whole.session, whole.cwd)
    assert tail.turns[0].text == "Now the refunds."
    assert 10 < len(tail.turns) < 40
    assert tail.turns[1:] == whole.turns[1 - len(tail.turns) :]
    assert tail.turns[-1].text == "[private] has paid."


@each_client
def test_the_tail_of_a_short_session_is_all_of_it(client):
    path = write_session("s.jsonl", MARKED + LATER, client=client)
    assert read_tail(path).turns == read_transcript(path).turns


@pytest.mark.parametrize("opening", ["<private>", "Off the record:"])
def test_a_private_part_runs_on_into_a_paste(opening):
    prompt = f'Read it. {opening}\n<pasted_content id="1">a\n\nsalaries</pasted_content id="1">'
    path = write_session("s.jsonl", [("user", prompt)])
    assert [text for _, _, text in spoken(path)] == ["Read it. [private]", "[private]"]


def test_a_summary_after_a_passage_off_the_record_is_left_out():
    summary = ("user", "This session is being continued from a previous conversation. Doubts.")
    path = write_session("s.jsonl", [*UNRECORDED, *LATER, summary])
    assert [form for _, form, _ in spoken(path)] == ["message"] * 3


def test_half_a_name_at_the_end_of_a_cut_command_is_masked():
    path = write_session("s.jsonl", [*MARKED, ("tool", "x" * 194 + " Contoso", "", False)])
    assert texts(read_transcript(path))[-1].endswith(" [private]")


def test_a_name_in_a_script_without_spaces_is_masked():
    turns = [("user", "客户是<private>青山</private>。"), ("assistant", "已经通知青山公司。")]
    assert texts(read_transcript(write_session("s.jsonl", turns)))[1] == "已经通知[private]公司。"


def test_an_export_keeps_private_words_out_too():
    Path("chat.md").write_text("".join(f"## {role}\n{text}\n" for role, text in MARKED))
    assert texts(read_transcript(Path("chat.md"))) == [
        "Bill [private] monthly.",
        "[private] it is.",
    ]


def test_a_name_that_the_person_also_uses_openly_stays():
    aside = ("user", "Off the record: Dana cannot stand Postgres.")
    later = [("user", "Index it in Postgres."), ("assistant", "Postgres is ready. I told Dana.")]
    reading = read_transcript(write_session("s.jsonl", [aside, *later]))
    assert texts(reading)[1:] == ["Index it in Postgres.", "Postgres is ready. I told [private]."]
