"""Which words title a card, and what is kept without one."""

import pytest

from tests.capture.extractors.offline.conversation import EDIT, READ, agent, answer, found, titles


def test_typing_is_mended_from_the_reply_and_the_quote_is_not():
    said = "nevr hardcode teh api url, always read it form env"
    (item,) = found(said, agent("Understood: never hardcode the URL, and read it from env."))
    assert item.title == "Never hardcode the api url, always read it from env"
    assert item.evidence[0].quote == said


@pytest.mark.parametrize(
    ("said", "reply", "title"),
    [
        ("Never submit the form twice", "Noted, from here on.", "Never submit the form twice"),
        ("Always use tabs", "Noted. I always use tags.", "Always use tabs"),
        ("Never rename `recieve`", "Noted: never rename receive.", "Never rename recieve"),
    ],
)
def test_a_word_that_was_meant_is_left_alone(said, reply, title):
    assert titles(said, agent(reply)) == [title]


@pytest.mark.parametrize(
    ("restated", "first_quote"),
    [
        ("Invoices are now stored in the archive bucket.", "t0"),
        ("Invoices are now stored encrypted in the archive bucket.", "t2"),
    ],
)
def test_a_restatement_is_the_persons_only_if_it_adds_nothing(restated, first_quote):
    said = "i want this stuff, the invoices i mean, stored in teh archive bucket"
    (item,) = found(said, EDIT, agent(restated))
    assert item.title == restated.replace(" now", "").rstrip(".")
    assert item.evidence[0].turn == first_quote


@pytest.mark.parametrize(
    ("question", "choice", "title"),
    [
        ("Should exports include draft orders?", "Yes", "Exports should include draft orders"),
        ("Should exports include draft orders?", "No", "Exports should not include draft orders"),
        ("Should we cache product prices?", "No", "Do not cache product prices"),
        ("Where should the config live?", "XDG folder", "Where the config should live: XDG folder"),
        ("Which approach do you prefer?", "Webhooks", "Webhooks rather than Polling"),
        ("注文の履歴も保存しますか？", "はい", "注文の履歴も保存します"),
    ],
)
def test_a_dialog_answer_reads_as_a_statement(question, choice, title):
    options = [] if choice in ("Yes", "No", "はい") else [f"{choice}: one", "Polling: two"]
    assert titles("Plan it.", answer(question, options, choice)) == [title]


def test_a_plan_whose_heading_is_only_a_name_is_titled_by_its_aim():
    plan = "# Image Pipeline Overhaul Design\n## Goal\nMove thumbnail resizing to a queue worker."
    assert titles("Uploads block.", agent(plan, "plan"), EDIT, agent("Done.")) == [
        "Move thumbnail resizing to a queue worker"
    ]


@pytest.mark.parametrize(
    ("report", "title", "card"),
    [
        ("I'm patching the order import validation path.", "Patch the order import", False),
        (
            "I'm patching the import so an order without lines is skipped with a warning.",
            "An order without lines is skipped with a warning",
            True,
        ),
    ],
)
def test_a_step_of_work_makes_a_card_only_by_its_result(report, title, card):
    offer = agent("An order without lines breaks import validation. Want me to handle that?")
    (item,) = found("Any weak spots?", offer, "yes", EDIT, agent(report))
    assert item.title.startswith(title)
    assert item.load_bearing == card


def test_a_cause_and_its_fix_make_one_card():
    items = found(
        "Invoice totals are wrong, they should be rounded per line",
        READ,
        agent("The root cause is that invoice totals lose cents when the tax helper truncates."),
        EDIT,
        agent("Invoice totals are now rounded per line, so the tax helper keeps the cents."),
    )
    assert len(items) == 2
    assert sum(item.load_bearing for item in items) == 1
