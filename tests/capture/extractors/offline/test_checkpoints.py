"""Through a real checkpoint, from a transcript file to the store."""

import pytest

RULES = "Never store money as floats. We decided to use SQLite instead of Postgres."
READ = ("tool", "cat src/search.py", "def search(): ...", False)
BROKEN = [
    ("user", "Search is broken, it returns nothing for new products."),
    READ,
    ("assistant", "I tried rebuilding the search index, but imports still bypass it."),
]
SMALL_TALK = [("user", "What is in the src folder?"), ("assistant", "Three modules.")] * 5
FINE = [("user", "Search is fine, my parser was wrong."), ("assistant", "Good to hear.")]


@pytest.mark.parametrize("prompt", ["continue", "What do you know about this project?"])
def test_the_brief_and_its_retelling_give_no_candidate(read, prompt):
    summary = f"This session is being continued from a previous conversation. {RULES}"
    assert not read(
        [
            ("user", f"<mneia-brief>\n{RULES}\n</mneia-brief>"),
            ("user", f"<system-reminder>Contents of CLAUDE.md: {RULES}</system-reminder>"),
            ("user", summary),
            ("assistant", f"Understood. {RULES}"),
            ("user", prompt),
            READ,
            ("assistant", f"{RULES} We tried Redis but it lost writes. Open question: backups?"),
        ]
    )


def test_asking_about_a_tool_does_not_adopt_it(read):
    weighed = (
        "Pros: Redis is fast. Cons: you must run a server, and it doesn't support joins. "
        "I'd recommend Redis if you need shared state. Always set a TTL."
    )
    assert not read([("user", "Could we use Redis for caching?"), ("assistant", weighed)])


def test_a_rule_that_the_assistant_adds_is_credited_to_it(read):
    advice = "Good to know. Never use MongoDB for order data."
    items = read([("user", "We have Postgres for orders."), ("assistant", advice)])
    (rule,) = [item for item in items if "MongoDB" in item.title]
    assert rule.title == "Never use MongoDB for order data"
    assert {evidence.speaker for evidence in rule.evidence} == {"assistant"}


def test_what_is_taken_back_is_not_offered(read):
    assert not read(BROKEN + SMALL_TALK + FINE)


def test_what_is_taken_back_after_a_checkpoint_is_withdrawn(read):
    assert [item.kind for item in read(BROKEN + SMALL_TALK)] == ["dead_end"]
    assert not read(FINE)


def test_saying_that_something_is_fine_leaves_a_rule_about_it(read):
    read([("user", "Search must never query the primary database."), ("assistant", "OK.")])
    assert [item.kind for item in read(FINE)] == ["constraint"]


def test_a_bug_report_takes_no_rule_back(read):
    read([("user", "Always use the ISO date format."), ("assistant", "OK.")])
    assert len(read([("user", "The date format was wrong in the export.")])) == 1


def test_scratch_that_takes_back_the_last_prompt_alone(read):
    read([("user", "Never log tokens."), ("assistant", "OK."), ("user", "Use tabs.")])
    items = read([("assistant", "OK."), ("user", "Actually, scratch that.")])
    assert [item.title for item in items] == ["Never log tokens"]


def test_failures_and_pasted_logs_give_no_candidate(read):
    failures = [("tool", "pytest", f"E   amount {n} must not be negative", True) for n in range(11)]
    log = "\n".join(f"2026-01-05 09:00:0{n} ERROR total must not be null" for n in range(5))
    assert not read(
        [
            ("user", "Run the tests."),
            *failures,
            ("assistant", "Eleven tests fail."),
            ("user", f"From staging:\n{log}"),
            ("user", "I get this error:\nThe field must not be empty"),
            ("user", "ValueError: quantity must not be zero"),
        ]
    )


def test_a_checkpoint_in_the_middle_of_a_reply_finds_each_thing_once(read):
    read([("user", "Never log tokens. Also, why is search broken?"), READ])
    read(BROKEN[2:])
    items = read([("assistant", "Nothing else writes to the index.")])
    assert sorted(item.kind for item in items) == ["constraint", "dead_end"]
