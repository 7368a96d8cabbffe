"""What every reader makes of its client's file."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from mneia_tui.capture.transcripts.privacy import PrivateWords

Role = Literal["user", "assistant", "tool"]

Form = Literal[
    # Prose: what the person typed, or what the assistant wrote to them.
    "message",
    # The person's choice in a question dialog; `about` holds the question and its options.
    "answer",
    # What the person typed when refusing a tool call; `about` describes the call.
    "refusal",
    # Text that the person pasted: theirs to show, not theirs to have said.
    "paste",
    # The assistant's remarks between tool calls, where the client marks them as such.
    "commentary",
    # A plan that the assistant wrote, even where the client sends it back as a user message.
    "plan",
    # A compaction summary: the assistant's retelling of earlier turns.
    "summary",
    # A tool call: `about` names it, and `text` is the start of its output if it failed.
    "tool",
]

# Where to go on reading. It is stored as JSON, and only the reader that made it looks inside.
Position = dict[str, Any]


@dataclass(slots=True)
class Turn:
    # The same in every file that holds this turn (forks, copies), and unlike any other turn's.
    key: str
    role: Role
    form: Form
    text: str
    line: int | None = None
    at: str | None = None
    branch: str | None = None
    commit: str | None = None
    about: str = ""
    failed: bool = False
    # A script wrote this prompt, or the last prompt before this turn.
    scripted: bool = False
    # The file that a tool call changed, kept when masking cuts `about` short. No model is sent it.
    changed: str = ""


@dataclass(slots=True)
class Reading:
    """The live turns of a transcript from a position on, oldest first.

    A reading that starts from a position begins a little before it, so that a bare "yes" still
    follows its proposal. The caller tells old turns from new by their keys.
    """

    client: str | None
    session: str | None
    cwd: str | None
    position: Position
    turns: list[Turn] = field(default_factory=list)
    # Keys of turns that a rewind abandoned, also those given out by earlier readings.
    abandoned: set[str] = field(default_factory=set)
    # What it last ran with, as far as the file says: "provider", "credential" and "model".
    ran_with: dict[str, str] = field(default_factory=dict, compare=False)
    private: PrivateWords = field(default_factory=PrivateWords, compare=False, repr=False)

    def without_private(self, text: str) -> str:
        """Any text, such as an agent's item, without this session's private words."""
        return self.private.mask(text)
