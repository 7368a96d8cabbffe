"""What is settled by the shape of an exchange, where nobody says "we decided"."""

from dataclasses import replace

import pytest

from tests.capture.extractors.offline.conversation import (
    EDIT,
    READ,
    agent,
    answer,
    found,
    titles,
    tool,
    turns,
)

OPTIONS = agent("Option A: a Postgres table\nOption B: Redis streams\nWhich do you prefer?")
ADVICE = agent("I recommend storing images in S3 rather than in the database. Shall I set it up?")


def test_a_correction_after_work_is_a_decision():
    (item,) = found(
        "Add an export button.",
        EDIT,
        agent("Added the button."),
        "Hmm, exports should stream rows instead of loading the whole table",
        EDIT,
        agent("Good point. Exports now stream rows through a cursor."),
    )
    assert item.title == "Exports should stream rows instead of loading the whole table"
    assert item.load_bearing
    assert [evidence.turn for evidence in item.evidence] == ["t3", "t5"]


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


def test_a_yes_takes_its_title_from_the_proposal_and_quotes_both():
    (item,) = found("Where do images go?", ADVICE, "yes please", EDIT, agent("Done."))
    assert item.title == "Store images in S3 rather than in the database"
    assert [evidence.turn for evidence in item.evidence] == ["t1", "t2"]


@pytest.mark.parametrize("reply", ["no", "not yet", "ok, but what would it cost?", "thanks"])
def test_a_proposal_that_is_not_accepted_is_no_decision(reply):
    assert titles("Where do images go?", ADVICE, reply, agent("All right.")) == []


def test_a_yes_to_a_commit_is_no_decision():
    offer = agent("The cache is in place. Want me to commit this?")
    assert titles("Is it done?", offer, "yes", tool("git commit"), agent("Committed.")) == []


@pytest.mark.parametrize("pick", ["B", "option b", "let's go with B", "the second one"])
def test_a_picked_option_is_named(pick):
    assert titles("How should we queue jobs?", OPTIONS, pick) == [
        "How to queue jobs: Redis streams"
    ]


def test_numbered_answers_are_matched_with_their_questions():
    questions = agent(
        "1. **Session storage**: cookies or a table?\n"
        "2. **Token lifetime**: how long? I recommend fifteen minutes with a refresh token."
    )
    assert titles("Plan the login.", questions, "1. signed cookies\n2. agreed") == [
        "Session storage: Signed cookies",
        "Token lifetime: Fifteen minutes with a refresh token",
    ]


def test_a_dialog_answer_is_titled_by_its_question():
    options = ["Argon2 (Recommended): Memory-hard", "bcrypt: Already installed"]
    chosen = answer("Which hash should we use for passwords?", options, "Argon2 (Recommended)")
    (item,) = found("Add sign-up.", agent("One question."), chosen)
    assert item.title == "Hash for passwords: Argon2"
    assert item.body == "Memory-hard\nChosen over: Bcrypt."


def test_a_dialog_answer_that_a_later_one_passes_over_is_dropped():
    options = ["Argon2: Memory-hard", "scrypt: In the standard library"]
    first = answer("Which hash should we use for passwords?", options, "Argon2")
    second = answer("Which hash should we use on the small hosts?", options, "scrypt")
    assert titles("Add sign-up.", first, agent("The hosts are small."), second) == [
        "Hash on the small hosts: Scrypt"
    ]


def test_a_dialog_about_the_session_is_no_decision():
    assert titles("Clean up.", answer("Ready to proceed?", ["Yes", "No"], "Yes")) == []


def test_a_cause_named_before_a_fix_is_the_assistants():
    items = found(
        "Login is broken on Safari",
        READ,
        agent("The root cause is that Safari blocks third-party cookies inside an iframe."),
        EDIT,
        agent("Fixed."),
    )
    assert [(item.kind, item.title, item.evidence[0].turn) for item in items] == [
        ("fact", "Safari blocks third-party cookies inside an iframe", "t2")
    ]


def test_what_the_assistant_tried_and_gave_up_is_a_dead_end():
    report = agent("I tried a server-side cursor, but pgbouncer drops it between transactions.")
    (item,) = found("Speed up the export.", EDIT, tool("pytest", "1 failed"), report)
    assert item.kind == "dead_end"
    assert item.title == "Tried a server-side cursor, but pgbouncer drops it between transactions"


def test_a_fix_that_did_not_help_is_a_dead_end_and_no_decision():
    fix = agent("I increased the proxy timeout to 120 seconds for uploads.")
    (item,) = found("The upload hangs", EDIT, fix, "Still hangs.", agent("Let me look."))
    assert item.kind == "dead_end"
    assert item.title == "Increasing the proxy timeout to 120 seconds for uploads did not help"


def test_a_suggestion_that_is_argued_down_is_a_dead_end():
    objection = agent("That won't work: two imports can share a file name.")
    (item,) = found("Could we dedupe imports by file name?", objection)
    assert (item.kind, item.title) == ("dead_end", "Dedupe imports by file name (ruled out)")


def test_a_plan_counts_once_it_is_carried_out():
    plan = agent("# Plan: Move thumbnail resizing from the web process to a worker\n", "plan")
    assert titles("Uploads block.", plan) == []
    assert titles("Uploads block.", plan, EDIT, agent("Done.")) == [
        "Move thumbnail resizing from the web process to a worker"
    ]


def test_a_sweeping_rule_in_an_adopted_plan_is_read_across_its_line_break():
    rule = (
        "- Every table that holds customer data must have a tenant column, and an\n  index on it."
    )
    plan = agent(f"# Tenancy\n\n{rule}\n- The script must print a summary.", "plan")
    assert titles("Plan tenancy.", plan, EDIT, agent("Done.")) == [
        "Every table that holds customer data must have a tenant column, and an index on it"
    ]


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
