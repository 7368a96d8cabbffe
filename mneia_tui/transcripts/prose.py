"""Telling what a person typed from what is wrapped around it."""

from __future__ import annotations

import re

from mneia_tui.transcripts.source import Record, mappings, string
from mneia_tui.transcripts.turn import Form, Role

_INJECTED_TAGS = """
    hook_context hook_prompt session_context state_snapshot persisted-output
    system-reminder system_reminder system-instruction system_instruction system_notification
    user-prompt-submit-hook session-start-hook task-notification teammate-message
    local-command-caveat local-command-stdout local-command-stderr
    bash-input bash-stdout bash-stderr ide_opened_file ide_selection ide_diagnostics
    environment_context user_instructions INSTRUCTIONS turn_aborted user_shell_command user_action
    skill subagent_notification manually_attached_skills cursor_commands attached_files
    additional_data user_info subagent_delegation_context
    codex_internal_context codex_delegation startup_context recommended_plugins
    agent_message_board_notification
"""
# Text that opens like this was written by a client, though it is filed under the person's name.
_INJECTED_OPENINGS = (
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "Base directory for this skill:",
    "Operation stopped by hook",
    "Output token limit hit",
    "Your response was cut off because it exceeded",
    "[Your previous response ",
    "# AGENTS.md instructions",
    "<task-notification>",
    '{"task_id":',
    "I ran the following shell command:",
    "System: Please continue.",
    "System: Potential loop detected",
    "[System: You",
    "The user wants to clarify these questions.",
    "Implement the plan as specified, it is attached",
)
_HOOK_FEEDBACK = re.compile(r"[A-Z][\w:]{2,60} hook (?:feedback:|blocking error)")
_PLAN_OPENINGS = ("Implement the following plan:", "PLEASE IMPLEMENT THIS PLAN:")
_SUMMARY_OPENING = "This session is being continued from a previous conversation"
_PASTE_TAG = "pasted_content"
_INDENT_LIMIT = 16


def _opening(names: list[str]) -> re.Pattern[str]:
    return re.compile(rf"(?:<|&lt;)({'|'.join(names)})(?:\s[^<>\n]{{0,500}}?)?(?:>|&gt;)")


_AROUND_USER = _opening([*_INJECTED_TAGS.split(), _PASTE_TAG])
_AROUND_ASSISTANT = _opening(["think", "thinking", "tool-use"])
_AROUND_MEMORY = _opening(["mneia-brief", "mneia-handoff"])


def typed(text: str) -> list[tuple[Form, str]]:
    """Split a message filed as the user's into its pieces, leaving out what was injected."""
    text = without_memory(text)
    if _is_injected(text.lstrip()):
        return []
    pieces: list[tuple[Form, str]] = []
    for tag, piece in _split(text, _AROUND_USER):
        if tag == _PASTE_TAG:
            pieces.append(("paste", piece))
        elif tag is None and not _is_injected(piece):
            pieces.append((_form(piece), piece))
    return pieces


def spoken(text: str) -> str:
    """The assistant's words, without its thinking, its tool calls and any brief that it echoed."""
    return _outside(without_memory(text), _AROUND_ASSISTANT)


def without_memory(text: str) -> str:
    """Drop mneia's own briefs and handoffs, or it would learn again what it has just recalled."""
    return _outside(text, _AROUND_MEMORY) if "mneia-" in text else text


def author(form: Form) -> Role:
    """Whose words a piece of a user message is."""
    return "assistant" if form in ("plan", "summary") else "user"


def between(text: str, opening: str, closing: str) -> str | None:
    """What lies between the first `opening` and the last `closing`."""
    _, found, rest = text.partition(opening)
    if not found:
        return None
    inside, closed, _ = rest.rpartition(closing)
    return inside if closed else rest


def _is_injected(text: str) -> bool:
    return text.startswith(_INJECTED_OPENINGS) or _HOOK_FEEDBACK.match(text) is not None


def _form(text: str) -> Form:
    if text.startswith(_PLAN_OPENINGS):
        return "plan"
    return "summary" if text.startswith(_SUMMARY_OPENING) else "message"


def _outside(text: str, opening: re.Pattern[str]) -> str:
    return "\n\n".join([piece for tag, piece in _split(text, opening) if tag is None])


def _split(text: str, opening: re.Pattern[str]) -> list[tuple[str | None, str]]:
    """Cut text into framed pieces, each with its tag, and the bare pieces between them."""
    if "<" not in text and "&lt;" not in text:
        return [(None, bare)] if (bare := text.strip()) else []
    pieces: list[tuple[str | None, str]] = []
    never_closed: set[str] = set()
    done = cursor = 0
    while match := opening.search(text, cursor):
        tag, cursor = match[1], match.end()
        # A tag that stands alone in a code span is being talked about.
        if text.endswith("`", 0, match.start()) and text.startswith("`", cursor):
            continue
        closing = None
        if tag not in never_closed:
            closing = re.compile(rf"(?:<|&lt;)/{tag}(?: id=\S{{1,80}}?)?(?:>|&gt;)").search(
                text, cursor
            )
        # An unclosed frame that opens a line was cut off; within a line, it is being talked about.
        if not closing and not _opens_line(text, done, match.start()):
            never_closed.add(tag)
            continue
        pieces.append((None, _without_quote_mark(text[done : match.start()])))
        pieces.append((tag, text[cursor : closing.start() if closing else None]))
        done = cursor = closing.end() if closing else len(text)
    pieces.append((None, text[done:]))
    return [(tag, kept) for tag, piece in pieces if (kept := piece.strip())]


def _without_quote_mark(before: str) -> str:
    above, _, opening = before.rpartition("\n")
    return before if opening.strip(" \t>") else above


def _opens_line(text: str, start: int, index: int) -> bool:
    """Whether only indentation or quote marks precede `index`, on its line or since `start`."""
    reach = max(start, index - _INDENT_LIMIT)
    before = text[reach:index].rstrip(" \t>")
    return before.endswith("\n") if before else reach == start


def dialog(question: Record) -> str:
    """A question and its options, one to a line."""
    lines = [string(question.get("question"))]
    for option in mappings(question.get("options")):
        label, detail = string(option.get("label")), string(option.get("description"))
        lines.append(f"- {label}: {detail}" if detail else f"- {label}")
    return "\n".join(lines)
