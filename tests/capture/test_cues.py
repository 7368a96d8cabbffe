import pytest

from mneia_tui.capture.cues import may_be_lasting


@pytest.mark.parametrize(
    "prompt",
    [
        "Never store money as floats.",
        "add the endpoint, and from now on run ruff first",
        "No, the tests go next to the code",
        "can we read it from the env instead?",
        "Looks fine. Please don’t add comments like that",
        "we use pnpm here",
        "Rule: ids are opaque",
        "we already tried redis",
        "I tried a queue for it, but it lost jobs",
        "stop adding docstrings",
        "the api has to stay stable",
        "Why not keep them in one file instead?",
        "不要用浮点数存储金额",
        "Verwende niemals Floats",
    ],
)
def test_a_rule_or_a_correction_may_be_lasting(prompt):
    assert may_be_lasting(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "Add a --verbose flag to the CLI",
        "commit and push",
        "the mustard icon is nevertheless too large",
        "Why does the build always fail on Mondays?",
        "I don't understand this function",
        "never mind, carry on",
        "Fix this:\n```\n# never edit, must stay sorted\n```",
        "> You must restart the server\nWhat does that mean?",
    ],
)
def test_a_task_or_a_question_is_not(prompt):
    assert not may_be_lasting(prompt)


def test_only_the_start_of_a_long_prompt_is_read():
    assert not may_be_lasting("word " * 400 + "Never log tokens.")
