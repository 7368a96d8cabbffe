"""The person puts the assistant right, and nobody says "we decided"."""

from dataclasses import replace

import pytest

from tests.capture.extractors.offline.conversation import (
    EDIT,
    READ,
    agent,
    answer,
    found,
    titles,
    turns,
)

WORK = ("Add an export button.", EDIT, agent("Added the button."))


def test_a_correction_after_work_is_a_decision():
    (item,) = found(
        *WORK,
        "Hmm, exports should stream rows instead of loading the whole table",
        EDIT,
        agent("Good point. Exports now stream rows through a cursor."),
    )
    assert item.title == "Exports should stream rows instead of loading the whole table"
    assert (item.kind, item.confidence, item.load_bearing) == ("decision", 0.6, True)
    assert [evidence.turn for evidence in item.evidence] == ["t3", "t5"]


@pytest.mark.parametrize(
    "said",
    [
        "no, it should be streamed, the export is huge",
        "why did you load the whole export first?",
        "these exports must be streamed",
    ],
)
def test_a_correction_that_makes_no_title_takes_the_assistants_restatement(said):
    reply = agent("You're absolutely right, exports should stream their rows. Let me look.")
    (item,) = found(*WORK, said, reply)
    assert (item.title, item.confidence) == ("Exports should stream their rows", 0.6)
    assert [evidence.turn for evidence in item.evidence] == ["t3", "t4"]


@pytest.mark.parametrize(
    "reply",
    [
        "You're right, it should stream the export.",
        "You're right, the export is broken.",
        "You're right. The export should now work.",
        "You're right. Invoices should be numbered by year.",
        "Huge exports should be loaded whole, or the totals break.",
    ],
)
def test_a_reply_that_does_not_restate_the_correction_on_its_own_is_no_card(reply):
    assert titles(*WORK, "no, it should be streamed, the export is huge", agent(reply)) == []


def test_the_report_of_a_task_is_not_a_restatement():
    report = agent("Done. The export page now shows a spinner.")
    assert titles(*WORK, "Can you add a spinner to the export page?", EDIT, report) == []


def test_a_bug_report_is_not_a_correction():
    reply = agent("You're right, the export button should open a dialog.")
    assert titles(*WORK, "the export button does nothing", EDIT, reply) == []


@pytest.mark.parametrize(
    ("said", "title"),
    [
        ("We don't need to escape commas in headers", "No need to escape commas in headers"),
        ("I want exports to use gzip", "Exports should use gzip"),
        ("We should not inline assets (fonts etc.)", "Do not inline assets (fonts etc.)"),
        ("I don't want to commit built assets to main", "Do not commit built assets to main"),
        ("Sort rows by date rather than by id", "Sort rows by date rather than by id"),
        ("use the shared CSV writer", "Use the shared CSV writer"),
    ],
)
def test_a_correction_keeps_the_persons_words_and_waits_for_the_review(said, title):
    (item,) = found(*WORK, said, EDIT, agent("Good point."))
    assert (item.title, item.confidence) == (title, 0.6)


@pytest.mark.parametrize(
    "said", ["use port 8081", "use the staging database", "use another font", "use @notes.md"]
)
def test_using_one_particular_thing_is_not_a_plain_statement(said):
    assert all(item.confidence == 0.6 for item in found(*WORK, said, EDIT, agent("Done.")))
    assert titles(said, EDIT, agent("Done.")) == []


def test_a_refused_tool_call_with_a_reason_is_a_rule():
    (said,) = turns("I don't want to vendor libraries into the repository")
    refusal = replace(said, form="refusal", about="cp -r lib vendor/")
    (item,) = found("Add retries.", agent("I'll copy the library in."), refusal, agent("Got it."))
    assert (item.kind, item.title) == ("constraint", "Do not vendor libraries into the repository")


def test_a_statement_that_the_assistant_only_notes_is_kept():
    assert titles("Keep functions under 50 lines.", agent("Noted.")) == [
        "Keep functions under 50 lines"
    ]


def test_a_wish_that_differs_by_one_word_is_not_taken_for_a_repeat():
    wishes = [f"Product prices should be cached in {store}" for store in ("Redis", "Postgres")]
    assert titles(wishes[0], agent("Noted."), wishes[1], agent("Noted.")) == wishes


def test_a_suggestion_counts_only_once_it_is_taken_up():
    asked = "Can we export CSV files instead of spreadsheets?"
    assert titles(*WORK, asked, agent("That would lose the formulas.")) == []
    assert titles(*WORK, asked, EDIT, agent("Done.")) == [
        "Export CSV files instead of spreadsheets"
    ]


@pytest.mark.parametrize(
    "said",
    [
        "No, use that instead",
        "no, it should be on the left",
        "I agree with this ordering",
        "we should move these into a helper instead",
        "Can you run the slow tests instead of the fast suite?",
    ],
)
def test_a_correction_that_does_not_stand_alone_or_last_is_no_card(said):
    assert titles(*WORK, said, EDIT, agent("You're right. Done.")) == []


@pytest.mark.parametrize("reply", ["yes please", "B", "no", "thanks"])
def test_a_bare_answer_to_a_proposal_is_no_card(reply):
    advice = agent("I recommend storing images in S3 rather than in the database. Shall I?")
    assert titles("Where do images go?", advice, reply, EDIT, agent("Done.")) == []


def test_an_option_picked_in_a_dialog_is_not_the_persons_statement():
    assert titles("Plan it.", answer("Which hash?", ["Use Argon2"], "Use Argon2")) == []


@pytest.mark.parametrize(
    ("task", "report"),
    [
        ("Fix the typo in the README", "Fixed the typo in README.md."),
        ("Add a --verbose flag to the CLI", "Done. The CLI now accepts a --verbose flag."),
        ("Rename foo to bar in utils.py", "Renamed foo to bar in utils.py and in its callers."),
        ("Bump the version and update the changelog", "Updated the changelog for 1.4.0."),
    ],
)
def test_a_one_off_task_settles_nothing(task, report):
    assert titles(task, READ, EDIT, agent(report)) == []


def test_a_correction_is_found_once_when_its_reply_spans_checkpoints(read):
    said = "Exports should stream rows instead of loading the whole table"
    assert not read([("user", "Add an export."), ("assistant", "Added."), ("user", said)])
    assert len(read([("assistant", "Good point.")])) == 1
    assert [item.title for item in read([("assistant", "Exports now stream rows.")])] == [said]
