"""OpenCode: messages made of parts, in its database (by way of an index) or in an export."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from typing import IO, Self

from mneia_tui.clients import opencode_index
from mneia_tui.clients.opencode import CLIENT
from mneia_tui.errors import MneiaError
from mneia_tui.transcripts import calls, prose, source
from mneia_tui.transcripts.discovery import Project
from mneia_tui.transcripts.log import Found, Log
from mneia_tui.transcripts.source import (
    Record,
    digest,
    mapping,
    mappings,
    parse,
    stamp,
    string,
    texts,
)
from mneia_tui.transcripts.turn import Form

_SESSIONS = "SELECT id, directory, permission FROM session WHERE parent_id IS NULL"
_SESSION = "SELECT directory, parent_id, permission FROM session WHERE id = ?"
_PART = """
    SELECT message.data, part.data FROM part JOIN message ON message.id = part.message_id
    WHERE part.id = ?
"""


class OpenCodeLog(Log):
    client = CLIENT.name
    is_rewritten = True
    document_keys = ("info",)
    banner = "Exporting session: "
    _db: sqlite3.Connection | None = None

    @staticmethod
    def find(project: Project) -> Found:
        with (
            suppress(sqlite3.Error, MneiaError, OSError),
            closing(opencode_index.connect(opencode_index.database())) as db,
        ):
            for session, cwd, rules in db.execute(_SESSIONS).fetchall():
                index = opencode_index.path(string(session))
                if project.owns(index, string(cwd)) and opencode_index.write(db, string(session)):
                    yield index, session, _is_scripted(_stored_rules(rules))

    @staticmethod
    def recognises(record: Record) -> bool:
        is_export = "id" in mapping(record.get("info")) and isinstance(record.get("messages"), list)
        return is_export or {"opencode", "session"} <= record.keys()

    def run(self, file: IO[bytes]) -> Self:
        head = mapping(parse(next(source.lines(file, 0), (b"", 0))[0]))
        if not (database := string(head.get("opencode"))):
            return super().run(file)
        session = string(head.get("session"))
        try:
            with closing(opencode_index.connect(os.path.abspath(database))) as self._db:
                for cwd, parent, rules in self._db.execute(_SESSION, [session]).fetchall():
                    self._begin(session, cwd, parent, _stored_rules(rules))
                return super().run(file)
        except (sqlite3.Error, ValueError) as error:
            raise opencode_index.unreadable(database, error) from error

    def feed(self, record: Record) -> None:
        if "part" in record and self._db:
            for message, part in self._db.execute(_PART, [string(record["part"])]).fetchall():
                self._part(mapping(parse(string(message))), mapping(parse(string(part))))
        elif info := mapping(record.get("info")):
            self._begin(*map(info.get, ("id", "directory", "parentID", "permission")))
            for message in mappings(record.get("messages")):
                for part in mappings(message.get("parts")):
                    self._part(mapping(message.get("info")), part)

    def _begin(self, session: object, cwd: object, parent: object, rules: object) -> None:
        self.remember(session=string(session), cwd=string(cwd), parent=string(parent))
        self.note_author(scripted=_is_scripted(rules))

    def _part(self, message: Record, part: Record) -> None:
        self.at = _time(mapping(message.get("time")).get("created"))
        model = mapping(message.get("model")) or message
        if message.get("summary") is not True:  # Another model may write that.
            self.note_ran_with(provider=model.get("providerID"), model=model.get("modelID"))
        if part.get("type") == "tool":
            self._tool(part)
        if part.get("type") != "text" or part.get("synthetic") or part.get("ignored"):
            return
        text = string(part.get("text"))
        # A fork gives its copies new ids, and keeps their times.
        key = digest(self.at or string(part.get("id")), text)
        if message.get("role") == "assistant":
            form: Form = "summary" if message.get("summary") is True else "message"
            self.add(key, "assistant", form, prose.spoken(text))
        elif message.get("role") == "user" and not self.state.get("parent"):
            text = string(mapping(part.get("metadata")).get("typed", text))  # From the plugin.
            # `opencode run` puts quotes around an argument that has a space.
            if self.scripted and text.startswith('"') and text.endswith('"'):
                text = text[1:-1].replace('\\"', '"')
            self.add_typed(key, text)

    def _tool(self, part: Record) -> None:
        state = mapping(part.get("state"))
        if state.get("status") not in ("completed", "error"):
            return
        key = digest(self.at or "", string(part.get("callID") or part.get("id")))
        given, result = mapping(state.get("input")), mapping(state.get("metadata"))
        is_error = state["status"] == "error"
        output = string(state.get("error" if is_error else "output"))
        call = calls.describe(part.get("tool"), given)
        self.add_tool(key, call, output, failed=is_error or bool(result.get("exit")))
        if part.get("tool") == "question" and isinstance(answers := result.get("answers"), list):
            asked = zip(mappings(given.get("questions")), answers, strict=False)
            for index, (question, answer) in enumerate(asked):
                chosen = ", ".join(texts(answer))
                self.add(f"{key}:{index}", "user", "answer", chosen, prose.dialog(question))


def _stored_rules(column: object) -> object:
    return mapping(parse(f'{{"rules": {string(column)}}}')).get("rules")


def _is_scripted(rules: object) -> bool:
    """`opencode run` forbids its session to ask questions, since nobody would answer."""
    return any(
        (rule.get("permission"), rule.get("action")) == ("question", "deny")
        for rule in mappings(rules)
    )


def _time(milliseconds: object) -> str | None:
    if isinstance(milliseconds, int | float):
        with suppress(ValueError, OverflowError, OSError):
            return stamp(datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat())
    return None


READER = OpenCodeLog
