"""The rule net: few sentences, each as the person wrote it."""

import pytest

from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.text.sentences import may_be_lasting, sentences
from tests.capture.sessions import write_session
from tests.memories import titles


def cards(store, *prompts, append=False):
    turns = [turn for text in prompts for turn in (("user", text), ("assistant", "Never guess."))]
    checkpoint(store, write_session("s.jsonl", turns, append=append))
    return store.items(store.queue())


@pytest.mark.parametrize(
    ("said", "kind", "title"),
    [
        ("Fix the test. never store money as floats!", "constraint", "Never store money as floats"),
        ("In tests, always freeze the clock.", "constraint", None),
        ("Prices must not be rounded, e.g. in `a. b`.", "constraint", None),
        ("From now on use pnpm.", "constraint", None),
        ("Never mock the database. Except in unit tests.", "constraint", None),
        ("On Windows:\n- never use symlinks", "constraint", "On Windows: Never use symlinks"),
        ("金额必须用整数。", "constraint", "金额必须用整数"),
        ("We decided to keep SQLite.", "decision", None),
        ("We tried polling but the bank blocks it.", "dead_end", None),
        ("Open question: who approves refunds?", "open_question", "Who approves refunds?"),
    ],
)
def test_a_stated_rule_is_a_card_in_its_own_words(store, said, kind, title):
    (card,) = cards(store, said)
    assert (card.kind, card.title) == (kind, title or said.rstrip("."))
    assert (card.evidence[0].speaker, card.evidence[0].verified) == ("user", True)


@pytest.mark.parametrize(
    "said",
    [
        "Never mind, go on.",
        "It always fails on Mondays.",
        "Always fails on Mondays, that test.",
        "Should we never retry?",
        "That must be the cache.",
        "The cache must have expired.",
        "Never do that again.",
        "For now, always skip the linter.",
        "Don't touch the README.",
        "The docs say:\n> Never call it twice.",
        "```\nNever call it twice.\n```",
        "# Plan\nThe form must validate emails.",
    ],
)
def test_anything_less_plain_is_left_to_a_model(store, said):
    assert cards(store, said) == []


@pytest.mark.parametrize("at_once", [True, False])
def test_a_rule_that_is_taken_back_in_the_next_prompt_goes(store, at_once):
    prompts = ["Always sign commits.", "Never squash a branch.", "Actually, scratch that."]
    for part in [prompts] if at_once else [prompts[:2], prompts[2:]]:
        cards(store, *part, append=True)
    assert titles(store, store.queue()) == ["Always sign commits"]


def test_a_sentence_knows_its_place():
    text = "- One thing. See a.py, e.g. twice!\n\n```\nx = 1\n```\n二つ目。終わり"
    found = sentences(text)
    assert [s.text for s in found] == ["One thing.", "See a.py, e.g. twice!", "二つ目。", "終わり"]
    assert all(text[s.start : s.end] == s.text for s in found)


@pytest.mark.parametrize(
    ("prompt", "lasts"),
    [
        ("No, use the queue", True),
        ("Take pnpm instead", True),
        ("Why is it always slow?", False),
        ("Run the tests", False),
    ],
)
def test_the_agent_is_reminded_to_record_after_a_rule_or_a_correction(prompt, lasts):
    assert may_be_lasting(prompt) == lasts
