"""Gemini CLI: lines that are edits to a list of messages. Older versions wrote the list itself."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

from mneia_tui.clients.gemini import CLIENT
from mneia_tui.transcripts import calls, prose
from mneia_tui.transcripts.discovery import Project, entries, first_bytes, small_text
from mneia_tui.transcripts.log import START, Found, HistoryNeededError, Log, Mark
from mneia_tui.transcripts.source import (
    Record,
    digest,
    joined,
    mapping,
    mappings,
    parse,
    stamp,
    string,
    texts,
)

_EXIT_CODE = re.compile(r"\nExit Code: -?[1-9]")
_SESSION_ID = re.compile(rb'"sessionId": ?"([^"\\]+)"')
_SUBAGENT = re.compile(rb'"kind": ?"subagent"')
_REFERENCED_FILES = "--- Content from referenced files ---"


class GeminiLog(Log):
    client = CLIENT.name
    document_keys = ("sessionId", "messages")

    def __init__(self, path: Path, start: Mark = START, read_before: int = 0) -> None:
        super().__init__(path, start, read_before)
        self._first_lines: dict[str, int] = {}

    @staticmethod
    def find(project: Project) -> Found:
        home = CLIENT.folder(project.machine)
        registry = mapping(mapping(parse(small_text(home, "projects.json"))).get("projects"))
        cwds = {string(name): cwd for cwd, name in registry.items()}
        # Older versions name a project's folder by the hash of its path.
        for cwd in [*registry, *project.spellings]:
            cwds[hashlib.sha256(cwd.encode(errors="replace")).hexdigest()] = cwd
        for folder in entries(home, "tmp"):
            cwd = string(cwds.get(folder.name)) or small_text(folder.path, ".project_root")
            for file in entries(folder.path, "chats") if project.may_own(cwd) else ():
                head = first_bytes(file.path) if file.name.endswith((".jsonl", ".json")) else b""
                session = _SESSION_ID.search(head)
                if session and not _SUBAGENT.search(head) and project.owns(file.path, cwd):
                    yield file.path, session[1].decode(errors="replace"), False

    @staticmethod
    def recognises(record: Record) -> bool:
        if "sessionId" in record and ("projectHash" in record or "startTime" in record):
            return True
        if isinstance(record.get("messages"), list):
            return "sessionId" in record
        return record.get("type") in ("user", "gemini") and {"id", "content"} <= record.keys()

    def feed(self, record: Record) -> None:
        if "$rewindTo" in record:
            self._rewind(string(record["$rewindTo"]))
        elif "$patch" in record or "messages" in mapping(record.get("$set")):
            # A patch's `removeIds` trims what the model sees. The person still said those things.
            self.remember(replaying="")
            if not (self.turns or self.partial):
                self._messages(mapping(record.get("$set")).get("messages"))
        elif "type" in record:
            self._message(record)
        elif "sessionId" in record:
            self.remember(session=string(record["sessionId"]))
            if record.get("kind") == "subagent":
                self.remember(subagent="yes")
            self._messages(record.get("messages"))

    def _messages(self, messages: object) -> None:
        for index, message in enumerate(mappings(messages)):
            self._message({"id": f"{self.place()}:{index}"} | message)
            self.remember(replaying="")

    def _message(self, message: Record) -> None:
        kind = message.get("type")
        self.at = stamp(message.get("timestamp"))
        key = string(message.get("id")) or self.place()
        self._first_lines.setdefault(key, self.line)
        if self.state.get("replaying"):
            if kind == "info":
                self.remember(replaying="")
        elif kind == "user":
            self._user(key, message)
        elif kind == "gemini":
            self.add(key, "assistant", "message", prose.spoken(joined(message.get("content"))))
            for index, call in enumerate(mappings(message.get("toolCalls"))):
                if call.get("status") in ("success", "error"):
                    output, failed = _outcome(call)
                    done = calls.describe(call.get("name"), call.get("args"))
                    self.add_tool(f"{key}:{index}", done, output, failed=failed)

    def _user(self, key: str, message: Record) -> None:
        content = message.get("content")
        if "subagent" in self.state or any("functionResponse" in p for p in mappings(content)):
            return
        text = _first_part(content)
        if text.startswith("<state_snapshot>"):
            summary = prose.between(text, "<state_snapshot>", "</state_snapshot>") or ""
            self.add(key, "assistant", "summary", prose.spoken(summary))
            # Compression goes on to repeat the recent turns under new ids.
            self.remember(replaying="yes")
            return
        shown = _first_part(message.get("displayContent")) or text
        prompt = _fingerprint(shown)
        if not prose.typed(text):
            return
        if shown != text and prompt != _fingerprint(text):
            # A hook's feedback is shown as the prompt before it; a command, as it was typed.
            if prompt == self.state.get("prompt") or not (shown.startswith("/") or "@" in shown):
                return
            text = shown.partition(" ")[2] if shown.startswith("/") else shown
        self.add_typed(key, text)
        self.remember(prompt=prompt)

    def _rewind(self, message_id: str) -> None:
        if message_id in self._first_lines:
            self.abandon_from(self._first_lines[message_id])
        elif self.partial:
            raise HistoryNeededError


def _first_part(content: object) -> str:
    """The later parts hold the contents of files and what hooks added."""
    return next(iter(texts(content)), "").partition(_REFERENCED_FILES)[0].strip()


def _fingerprint(text: str) -> str:
    return digest(*(piece for _, piece in prose.typed(text)))


def _outcome(call: Record) -> tuple[str, bool]:
    """Its output, and whether it failed."""
    output = ""
    for part in mappings(call.get("result")):
        response = mapping(mapping(part.get("functionResponse")).get("response"))
        if error := string(response.get("error")):
            return error, True
        if call.get("name") == "run_shell_command":
            output = string(response.get("output"))
            output = output.removeprefix("<untrusted_context>\n").removeprefix("Output: ")
            # A command that fails still has the status "success".
            if _EXIT_CODE.search(output[-400:]):
                return output.rpartition("\nExit Code: ")[0], True
    return output, call.get("status") == "error"


READER = GeminiLog
