"""Cursor: messages without ids or tool results, in a file that is rewritten at each turn."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path

from mneia_tui.base import clock
from mneia_tui.clients.cursor import CLIENT
from mneia_tui.transcripts import calls, prose
from mneia_tui.transcripts.discovery import Project, entries, slug_of
from mneia_tui.transcripts.log import START, Found, Log, Mark
from mneia_tui.transcripts.source import Record, digest, joined, mapping, mappings, texts

_TIMESTAMP = re.compile(
    r"<timestamp>\w+, (\w{3})\w* (\d\d?), (\d{4}),? (\d\d?):(\d\d)\s([AP])M "
    r"\(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>"
)
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
# Thinking follows the prose, in the first person, under a bold title like "Weighing the options".
_THINKING = re.compile(
    r"^\*\*[A-Z][a-z]{1,20}ing\b[^*\n:]{0,80}\*\*\n\n(?=[^\n]{0,400}?\b(?:I|[Tt]he user)\b)",
    re.MULTILINE,
)
_WITHHELD = "[REDACTED]"


class CursorLog(Log):
    client = CLIENT.name
    is_rewritten = True

    def __init__(self, path: Path, start: Mark = START, read_before: int = 0) -> None:
        super().__init__(path, start, read_before)
        self.remember(session=path.stem.encode(errors="replace").decode())
        self._last_message = (self.offset, self.line, self.end)

    @staticmethod
    def find(project: Project) -> Found:
        for folder in entries(CLIENT.sessions_folder(project.machine), "projects"):
            if _is_folder_of(project, folder.name):
                for entry in entries(folder.path, "agent-transcripts"):
                    if entry.name.endswith(".jsonl"):
                        yield entry.path, entry.name.removesuffix(".jsonl"), False
                    else:
                        yield os.path.join(entry.path, f"{entry.name}.jsonl"), entry.name, False

    @staticmethod
    def recognises(record: Record) -> bool:
        if record.get("type") == "turn_ended":
            return True
        is_message = record.get("role") in ("user", "assistant") and "type" not in record
        return is_message and "content" in mapping(record.get("message"))

    def feed(self, record: Record) -> None:
        role, content = record.get("role"), mapping(record.get("message")).get("content")
        if role == "user":
            self._user(joined(content))
        elif role == "assistant":
            self._assistant(content)
        else:
            return
        self._last_message = (self.offset, self.line, self.end)

    def finish(self) -> None:
        # The marker after the last message moves with each turn, so the position stops before it.
        self.offset, self.line, self.end = self._last_message

    def _user(self, text: str) -> None:
        # With no ids to go by, a turn is named by its words and by the prompts that led to it.
        key = digest(self.state.get("prompt", ""), text)
        self.remember(prompt=key, step="0")
        if self.path.parent.name == "subagents":
            return
        query = prose.between(text, "<user_query>", "</user_query>")
        if query is None:
            query = "" if text.lstrip().startswith("<") else text
        self.at = _time(text.partition("<user_query>")[0])
        if "\nImplement the plan as specified, it is attached" not in query:
            self.add_typed(key, query)

    def _assistant(self, content: object) -> None:
        prompt, step = self.state.get("prompt", ""), self.state.get("step", "0")
        self.remember(step=str(int(step) + 1 if step.isdecimal() else 0))
        self.at = None
        for text in map(_without_thinking, texts(content)):
            self.add(digest(prompt, step, text), "assistant", "message", text)
        for index, block in enumerate(mappings(content)):
            if block.get("type") == "tool_use":
                name, given = block.get("name"), mapping(block.get("input"))
                call = calls.describe(name, block.get("input"))
                self.add_tool(digest(prompt, step, str(index), call.about), call)
                if name == "CreatePlan":
                    plan = joined(given.get("plan"))
                    self.add(digest(prompt, step, plan), "assistant", "plan", plan)


def _without_thinking(text: str) -> str:
    if "**" in text and (title := _THINKING.search(text)):
        text = text[: title.start()]
    text = text.rstrip()
    return "" if text == _WITHHELD else prose.spoken(text.removesuffix(f"\n{_WITHHELD}"))


def _time(preamble: str) -> str | None:
    if not (match := _TIMESTAMP.search(preamble)):
        return clock.normalise(prose.between(preamble, "<timestamp>", "</timestamp>"))
    month, day, year, hour, minute, half, sign, hours, minutes = match.groups()
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    try:
        date = (int(year), _MONTHS.index(month) + 1, int(day))
        time = (int(hour) % 12 + (12 if half == "P" else 0), int(minute))
        zone = timezone(-offset if sign == "-" else offset)
        return clock.normalise(datetime(*date, *time, tzinfo=zone).isoformat())
    except ValueError:
        return None


def _is_folder_of(project: Project, name: str) -> bool:
    """Cursor's files do not say where they ran, so the name is matched against real folders."""
    slug = slug_of(name)
    if not project.may_hold(name):
        return False
    if any(slug_of(root) == slug and project.holds(root) for root in project.spellings):
        return True
    meant = [cwd for root in project.spellings for cwd in _folders_named(slug, Path(root).anchor)]
    # `shop/admin` and `shop-admin` share a name: if both exist, neither can claim the sessions.
    return bool(meant) and all(map(project.holds, meant))


def _folders_named(slug: str, folder: str) -> Iterator[str]:
    for entry in entries(folder):
        own = slug_of(entry.path)
        if f"{slug}-".startswith(f"{own}-") and slug_of(entry.name) and os.path.isdir(entry.path):
            yield from [entry.path] if own == slug else _folders_named(slug, entry.path)


READER = CursorLog
