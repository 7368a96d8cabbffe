"""Copilot CLI: a log of events, those of its subagents among them."""

from __future__ import annotations

import os
import re
from pathlib import Path

from mneia_tui.clients.copilot import CLIENT
from mneia_tui.transcripts import calls, prose, source
from mneia_tui.transcripts.calls import Call
from mneia_tui.transcripts.discovery import Project, entries
from mneia_tui.transcripts.log import START, Found, HistoryNeededError, Log, Mark
from mneia_tui.transcripts.source import Record, mapping, stamp, string, texts
from mneia_tui.transcripts.turn import Form

_KINDS = ("session.start", "user.message", "assistant.message", "tool.execution_start")
# Only the system prompt says so, and it is written after the prompt that it belongs to.
_UNATTENDED = "You are running in non-interactive mode"
_EXIT_CODE = re.compile(r"\s*<[^<>\n]{0,80}with exit code -?[1-9]\d*>")


class CopilotLog(Log):
    client = CLIENT.name

    def __init__(self, path: Path, start: Mark = START, read_before: int = 0) -> None:
        super().__init__(path, start, read_before)
        self._lines: dict[str, int] = {}
        self._calls: dict[str, tuple[str, Call]] = {}
        self._prompt_line = 0

    @staticmethod
    def find(project: Project) -> Found:
        for folder in entries(CLIENT.folder(project.machine), "session-state"):
            path = os.path.join(folder.path, "events.jsonl")
            records = source.first_records(Path(path))
            context = mapping(mapping(next(records, {}).get("data")).get("context"))
            commit = string(context.get("headCommit"))
            if project.owns(path, string(context.get("cwd")), commit=commit):
                system = next((r for r in records if r.get("type") == "system.message"), {})
                yield path, folder.name, _is_unattended(mapping(system.get("data")))

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("type") in _KINDS and isinstance(record.get("data"), dict)

    def feed(self, record: Record) -> None:
        kind, data = record.get("type"), mapping(record.get("data"))
        if record.get("agentId") or data.get("parentToolCallId"):
            return
        self.at = stamp(record.get("timestamp"))
        key = string(record.get("id")) or self.place()
        self._lines.setdefault(key, self.line)
        if kind == "session.start":
            self.remember(session=string(data.get("sessionId")))
        if kind in ("session.start", "session.resume"):
            self._checkout(mapping(data.get("context")))
        elif kind == "session.context_changed":
            self._checkout(data)
        elif kind == "system.message":
            self._system(data)
        elif kind == "user.message":
            self._user(key, data)
        elif kind == "assistant.message":
            form: Form = "commentary" if data.get("phase") == "commentary" else "message"
            self.add(key, "assistant", form, prose.spoken(string(data.get("content"))))
        elif kind == "tool.execution_start":
            call = calls.describe(data.get("toolName"), data.get("arguments"))
            self.add_tool(key, call)
            self._calls[string(data.get("toolCallId"))] = key, call
        elif kind == "tool.execution_complete":
            key, call = self._calls.get(string(data.get("toolCallId")), ("", Call()))
            if key in self.turns:
                output, failed = _outcome(data)
                self.add_tool(key, call, output, failed=failed)
        elif kind == "session.compaction_complete":
            self.add(key, "assistant", "summary", prose.spoken(string(data.get("summaryContent"))))
        elif kind == "session.snapshot_rewind":
            self._rewind(data)

    def _checkout(self, context: Record) -> None:
        self.remember(cwd=self.state.get("cwd") or string(context.get("cwd")))
        self.note_checkout(string(context.get("branch")), string(context.get("headCommit")))

    def _user(self, key: str, data: Record) -> None:
        # A skill, another agent or the client itself is named as the source of what it wrote.
        if data.get("source") in (None, "user") and not data.get("isAutopilotContinuation"):
            self._prompt_line = self.line
            self.add_typed(key, string(data.get("content")))

    def _system(self, data: Record) -> None:
        self.note_author(scripted=_is_unattended(data))
        for turn in reversed(self.turns.values()):
            if turn.line != self._prompt_line or turn.role != "user":
                break
            turn.scripted = self.scripted

    def _rewind(self, data: Record) -> None:
        first = self._lines.get(string(data.get("upToEventId")))
        if first is None and self.partial:
            raise HistoryNeededError
        if listed := texts(data.get("eventIds")):
            self.abandon({self._lines.get(event) for event in listed}.__contains__)
        elif first is not None:
            self.abandon_from(first)


def _is_unattended(system_message: Record) -> bool:
    return _UNATTENDED in string(system_message.get("content"))[:1000]


def _outcome(data: Record) -> tuple[str, bool]:
    """A call's output, and whether it failed."""
    if data.get("success") is False:
        return string(mapping(data.get("error")).get("message")), True
    # A command that fails still counts as a success.
    output = string(mapping(data.get("result")).get("content"))
    ending = _EXIT_CODE.search(output, max(0, len(output) - 200))
    return (output[: ending.start()], True) if ending else (output, False)


READER = CopilotLog
