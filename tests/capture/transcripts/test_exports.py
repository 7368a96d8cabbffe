from pathlib import Path

import pytest

from mneia_tui.capture.transcripts.reader import read_transcript
from mneia_tui.errors import BadInputError
from tests.capture.transcripts.reading import Follower, spoken, typed

EXCHANGE = [("user", "message", "Use cents."), ("assistant", "message", "Cents it is.")]
SCREEN = """\
╭─────────────────────────╮
│ Welcome to Claude Code! │
╰─────────────────────────╯

> /model opus
  ⎿  Set model to opus

> Use cents,
  never floats.

∴ Thinking…
  They must not want floats.

⏺ Bash(pytest -q)
  ⎿  Error: totals must not be floats
     > assert total == 3

⏺ Cents it is.

  > Totals too.
  ⎿  Stop says: 2 items to review
"""


def export(text):
    path = Path("chat.md")
    path.write_text(text, encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("user", "assistant"),
    [
        ("_**User**_\n\n", "---\n\n_**Agent (model x, mode Agent)**_\n\n"),
        ("_**User (2026-01-05 09:00Z)**_\n\n", "_****_\n\n"),
        ("**User**\n\n", "---\n\n**Cursor**\n\n"),
        ("## USER 🧑‍💻\n\n", "---\n\n## MODEL ✨\n\n"),
        ("🧑‍💻 ## USER\n\n", "---\n\n✨ ## MODEL\n\n"),
        ("### 👤 User\n\n", "### 💬 Copilot\n\n"),
        ("## Prompt:\n", "## Response:\n"),
        ("**User:** ", "**Assistant:** "),
        ("You said:\n", "ChatGPT said:\n"),
        ("User: ", "GitHub Copilot: "),
    ],
)
def test_each_style_of_header(user, assistant):
    assert spoken(export(f"# Prices\n\n{user}Use cents.\n\n{assistant}Cents it is.\n")) == EXCHANGE


def test_the_screen_that_claude_code_exports():
    turns = read_transcript(export(SCREEN)).turns
    assert [(turn.line, turn.role, turn.text) for turn in turns] == [
        (8, "user", "Use cents,\nnever floats."),
        (18, "assistant", "Cents it is.\n\n> Totals too."),
    ]


@pytest.mark.parametrize(
    "block",
    [
        '<tool-use data-tool-type="shell"><details>\nmust not\n</details></tool-use>',
        "<details>\n<summary>Read file: a.py</summary>\n\nx < 1 must not\n</details>",
        "<think><details><summary>Thought</summary>must not</details></think>",
        '**Tool Command**:\n```json\n{\n  "name": "must not"\n}\n```',
    ],
)
def test_tool_calls_and_thinking_are_not_the_assistants_words(block):
    assert spoken(export(f"## User\nUse cents.\n## Assistant\n{block}\nCents it is.")) == EXCHANGE


def test_a_tools_response_is_not_the_persons():
    response = '**Tool Response**:\n```json\n{\n  "output": "must not"\n}\n```'
    text = f"## USER\n\nUse cents.\n\n---\n\n## MODEL\n\nOk.\n\n---\n\n## USER\n\n{response}"
    assert typed(export(text)) == ["Use cents."]


def test_headers_in_code_or_in_another_style_belong_to_the_message():
    reply = "Like so:\n````md\n```\n## User\nNever use tabs.\n```\n````\nUser: hello"
    assert spoken(export(f"## User\nShow me.\n## Assistant\n{reply}"))[1][2] == reply


def test_an_export_names_its_client_and_times():
    text = "_Exported from Cursor_\n\n_**User (2026-01-05 09:00Z)**_\n\nUse cents."
    reading = read_transcript(export(text))
    assert (reading.client, reading.turns[0].at) == ("cursor", "2026-01-05T09:00:00.000Z")


def test_a_document_with_a_heading_named_user_is_not_a_chat():
    with pytest.raises(BadInputError, match="not a transcript"):
        read_transcript(export("# Models\n\n## User\nHas a name.\n\n## Order\nHas a total."))


def test_a_reply_that_was_saved_half_written_is_replaced():
    follower = Follower(export("User: Use cents.\nAssistant: Cents"))
    follower.read()
    export("User: Use cents.\nAssistant: Cents it is.")
    follower.read()
    assert [turn.text for turn in follower.turns.values()] == ["Use cents.", "Cents it is."]
