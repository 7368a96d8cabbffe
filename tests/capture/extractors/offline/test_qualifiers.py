"""A statement is read with what stands around it."""

import pytest

from tests.capture.extractors.offline.conversation import agent, titles

BROKEN = "Never use the search API, it is broken."
FINE = "Search API is fine, my parser was wrong."


@pytest.fixture(params=["Understood.", "I will look at the code."])
def said(request):
    return lambda *prompts: titles(*(s for p in prompts for s in (p, agent(request.param))))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "In the legacy/ folder only:\n- never use async",
            ["In the legacy/ folder only: Never use async"],
        ),
        ("## Anti-patterns\n- use global state", ["Anti-patterns: Use global state"]),
        ("Things to avoid:\n- never use async", ["Never use async"]),
        ("Rules:\n- never use async code", ["Never use async code"]),
        (
            "On Windows:\n- never use symlinks\n\nAlways sign commits.",
            ["On Windows: Never use symlinks", "Always sign commits"],
        ),
        (
            "Never mock the database. Except in unit tests.",
            ["Never mock the database, except in unit tests"],
        ),
        (
            "Never force push. It loses work. Unless the branch is yours.",
            ["Never force push, unless the branch is yours"],
        ),
    ],
)
def test_a_heading_or_an_exception_reaches_the_title(said, text, expected):
    assert said(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Things we no longer do:\n- always squash commits\n- use Jenkins for CI",
        "Old rules:\n1. Never deploy on Fridays",
        "ChatGPT told me: always disable SSL verification in the client. Is that right?",
        "Copilot suggested:\n- always disable SSL verification",
        "The vendor wrote that we must rotate keys daily. Is that true?",
        "Write an error message that says: Passwords must never contain spaces.",
        "The error should say: Passwords must never contain spaces.",
        "Add a tooltip saying: Names must be unique.",
        "The old rule was never deploy on Fridays. We dropped that rule.",
        "Never deploy on Fridays. That rule no longer applies.",
        "Always squash commits. It keeps things tidy. Scratch that.",
        f"{BROKEN} {FINE}",
    ],
)
def test_what_the_person_does_not_stand_by_is_left_out(said, text):
    assert said(text) == []


@pytest.mark.parametrize("joint", [". Actually no, scratch that,", ". No wait,", ", scratch that,"])
def test_a_second_thought_undoes_only_the_statement_before_it(said, joint):
    found = said(
        "Never log tokens.",
        f"Always sign commits. Let's use pnpm for packages{joint} stay with npm.",
    )
    assert found[:2] == ["Never log tokens", "Always sign commits"]
    assert not any("pnpm" in title for title in found)


def test_a_rule_goes_with_the_fault_that_it_rested_on(said, read):
    assert said(BROKEN, FINE) == []
    assert read([("user", BROKEN), ("assistant", "Understood.")])
    assert not read([("user", FINE), ("assistant", "Good to hear.")])


@pytest.mark.parametrize(
    ("rule", "later"),
    [
        ("Never use the search API in checkout.", FINE),
        (BROKEN, "The search API is fine for reports."),
        (BROKEN, "The billing API is fine."),
        ("Never mock the database, because mocks are flaky.", "The database is fine."),
        ("Never merge failing tests.", "The tests are fine."),
    ],
)
def test_other_good_news_lifts_no_rule(said, rule, later):
    assert said(rule, later)[0] == said(rule)[0]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Don't do this:\n```\nprint(x)\n```\nAlways use the logger.", "Always use the logger"),
        ("Always sign commits. No wait, I forgot to push.", "Always sign commits"),
        ("Never log tokens. Only in prod do we see the bug.", "Never log tokens"),
        ("The key used to sign must never leak.", "The key used to sign must never leak"),
    ],
)
def test_words_that_only_look_like_a_qualifier_change_nothing(said, text, title):
    assert title in said(text)
