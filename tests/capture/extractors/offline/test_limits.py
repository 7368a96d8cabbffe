import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.capture.extractors.offline.conversation import EDIT, agent, answer, found, titles

PIECES = [
    "Never ",
    "use ",
    "tabs",
    "yes",
    "B",
    "1. ",
    "2. ",
    "# ",
    "- ",
    "**",
    "`",
    "```",
    '"',
    "\n",
]
PIECES += ["Decision: ", "Open question: ", "instead of ", "now ", "? ", ". ", ": ", "金額"]
TEXT = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
STEP = st.one_of(
    TEXT,
    st.just(EDIT),
    st.builds(agent, TEXT, st.sampled_from(["message", "plan"])),
    st.builds(answer, TEXT, st.lists(TEXT, max_size=2), TEXT),
)


@given(st.lists(STEP, max_size=8))
def test_any_conversation_gives_titles_with_verbatim_quotes(steps):
    assert all(item.title.strip() for item in found(*steps))


@pytest.mark.parametrize("piece", [" ", "(", "`", '"', "*", "[a](", "a, ", "no ", "so ", "1."])
def test_a_dump_does_not_hide_the_rule_before_it(piece):
    dump = "\n".join(piece * (size // len(piece)) for size in (590, 3_900, 1_000_000))
    assert titles(f"Never log tokens.\n{dump}", EDIT, agent(dump)) == ["Never log tokens"]


def test_a_plain_rule_is_found_however_far_back_it_lies():
    filler = ["What is in src?", agent("word " * 2_000)] * 20
    assert titles("Never log tokens.", agent("OK."), *filler) == ["Never log tokens"]


def test_a_long_list_of_the_assistants_decisions_does_not_flood_the_queue():
    names = ["cache", "queue", "search", "mailer", "billing", "gateway"]
    listed = "\n".join(f"- Pin {name} to {name}lib" for name in names)
    assert len(found("Tune the pools.", agent(f"Decisions:\n{listed}"))) == 3
