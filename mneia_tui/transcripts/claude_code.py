"""Claude Code: a tree of records, of which the branch that ends at the newest prompt is live."""

from __future__ import annotations

import re
from bisect import bisect_right
from pathlib import Path

from mneia_tui.clients.claude_code import CLIENT
from mneia_tui.transcripts import calls, prose
from mneia_tui.transcripts.calls import Call
from mneia_tui.transcripts.discovery import NAME_LIMIT, Project, entries, slug_of
from mneia_tui.transcripts.log import START, Found, HistoryNeededError, Log, Mark
from mneia_tui.transcripts.source import (
    Record,
    digest,
    first_records,
    joined,
    mapping,
    mappings,
    stamp,
    string,
    texts,
)

_BOOKKEEPING = (
    *("api-request", "api-request-blob", "api-request-shape", "api-request-route", "atis-latch"),
    *("agent-name", "ai-title", "custom-title", "file-history-snapshot", "last-prompt", "mode"),
    *("permission-mode", "pr-link", "queue-operation", "summary", "tools-used"),
)
_ANSWER = re.compile(r'"([^"]+)"="([^"]*)"')
_REFUSAL = "The user doesn't want to proceed with this tool use."
# A call that never ran, because one beside it failed.
_CANCELLED = ("<tool_use_error>Sibling tool call", "<tool_use_error>Cancelled: parallel tool")
_FEEDBACK = "the user said:"
_DIALOG = "AskUserQuestion"


class ClaudeCodeLog(Log):
    client = CLIENT.name

    def __init__(self, path: Path, start: Mark = START, read_before: int = 0) -> None:
        super().__init__(path, start, read_before)
        # Each prompt opens a stretch of lines, which continues the stretch that holds its parent.
        self._stretch_lines = [0]
        self._stretch_parents = [0]
        self._stretch_of: dict[str, int] = {}
        # By call id: the key of its turn, and what it does.
        self._calls: dict[str, tuple[str, Call]] = {}
        self._queue = _PromptQueue()

    @staticmethod
    def find(project: Project) -> Found:
        for folder in entries(CLIENT.folder(project.machine), "projects"):
            for file in entries(folder.path):
                if not file.name.endswith(".jsonl"):
                    continue
                first = next((r for r in first_records(Path(file.path)) if "cwd" in r), {})
                cwd = string(first.get("cwd"))
                # A folder holds one place's sessions, unless CLAUDE_CODE_PROJECT_DIR_NAME named it.
                one_place = cwd and slug_of(folder.name).startswith(slug_of(cwd)[:NAME_LIMIT])
                if one_place and not (project.may_hold(folder.name) or project.may_own(cwd)):
                    break
                if not first.get("isSidechain") and project.owns(file.path, cwd):
                    yield file.path, file.name.removesuffix(".jsonl"), _is_scripted(first)

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = record.get("type")
        if kind in ("user", "assistant") and isinstance(record.get("message"), dict):
            return True
        if kind in _BOOKKEEPING:
            return any(name in record for name in ("sessionId", "leafUuid", "messageId"))
        return "parentUuid" in record and "uuid" in record

    def feed(self, record: Record) -> None:
        kind, uuid = record.get("type"), string(record.get("uuid"))
        if kind == "queue-operation":
            self._queue.apply(record, self.mark)
            return
        if kind == "api-request-route":
            self.note_ran_with(provider=record.get("provider"), credential=record.get("credential"))
            return
        if uuid in self._stretch_of or kind in _BOOKKEEPING:
            return
        self._note_provenance(record)
        self.mark = self._queue.opened_at or self.mark
        key = uuid or self.place()
        if kind == "assistant":
            self._assistant(key, record)
        elif kind == "user":
            self._user(key, record)
        elif kind == "attachment":
            self._attachment(key, record)
        if uuid:
            self._stretch_of[uuid] = len(self._stretch_lines) - 1

    def finish(self) -> None:
        live, stretch = {0}, len(self._stretch_lines) - 1
        while stretch:
            live.add(stretch)
            stretch = self._stretch_parents[stretch]
        if len(live) < len(self._stretch_lines):
            self.abandon(lambda line: bisect_right(self._stretch_lines, line) - 1 not in live)

    def _note_provenance(self, record: Record) -> None:
        self.at = stamp(record.get("timestamp"))
        branch = record.get("gitBranch")
        self.branch = None if branch == "HEAD" else string(branch) or None
        session = record.get("sessionId")
        if session != self.state.get("session") and (session := string(session)):
            self.remember(session=session)
        if "cwd" not in self.state and (cwd := string(record.get("cwd"))):
            self.remember(cwd=cwd)

    def _assistant(self, key: str, record: Record) -> None:
        if self._queue.opened_at:
            self._add_absorbed()
        message = mapping(record.get("message"))
        if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        self.note_ran_with(model=message.get("model"))
        content = message.get("content")
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for index, block in enumerate(mappings(blocks)):
            block_key, kind = f"{key}:{index}", block.get("type")
            if kind == "text":
                self.add(block_key, "assistant", "message", prose.spoken(string(block.get("text"))))
            elif kind == "tool_use":
                name, given = block.get("name"), block.get("input")
                self._calls[string(block.get("id"))] = (block_key, calls.describe(name, given))
                if name == "ExitPlanMode":
                    plan = string(mapping(given).get("plan"))
                    self.add(f"{block_key}:plan", "assistant", "plan", plan)

    def _user(self, key: str, record: Record) -> None:
        content = mapping(record.get("message")).get("content")
        if results := [block for block in mappings(content) if block.get("type") == "tool_result"]:
            for index, block in enumerate(results):
                self._result(f"{key}:{index}", block, mapping(record.get("toolUseResult")))
        elif record.get("isCompactSummary"):
            self.add(key, "assistant", "summary", prose.spoken(joined(content)))
        elif not record.get("isSidechain"):
            self._open_stretch(record)
            if _is_human(record) and record.get("promptSource") != "system":
                self._queue.prompted()
                parts = [_without_command(text) for text in texts(content)]
                # A note of an interruption names no author, and leaves the last one standing.
                if (
                    "promptSource" in record
                    or "author" not in self.state
                    or any(map(prose.typed, parts))
                ):
                    self.note_author(scripted=_is_scripted(record))
                for index, text in enumerate(parts):
                    self.add_typed(f"{key}:{index}", text)

    def _open_stretch(self, record: Record) -> None:
        newest = len(self._stretch_lines) - 1
        parent_id = string(record.get("parentUuid"))
        parent = self._stretch_of.get(parent_id)
        # Many things lack a parent; only a prompt that is counted as the first starts afresh.
        afresh = not parent_id and mapping(record.get("turnPosition")).get("promptIndex") == 1
        if parent is None and (parent_id or afresh):
            if self.partial and self.offset >= self.read_before:
                raise HistoryNeededError
            parent = 0 if afresh else None
        self._stretch_lines.append(self.line)
        self._stretch_parents.append(newest if parent is None else parent)

    def _result(self, key: str, block: Record, details: Record) -> None:
        call_key, call = self._calls.pop(string(block.get("tool_use_id")), ("", Call()))
        output, about = joined(block.get("content")), call.about
        if block.get("is_error") and output.startswith(_REFUSAL):
            for index, (form, text) in enumerate(prose.typed(output.partition(_FEEDBACK)[2])):
                self.add(
                    f"{key}:{index}", "user", "paste" if form == "paste" else "refusal", text, about
                )
        elif block.get("is_error"):
            if not output.startswith(_CANCELLED):
                self.add_tool(call_key or key, call, output, failed=True)
        elif about == _DIALOG or (not about and "questions" in details):
            self._answers(key, details, output)
        elif call_key:
            self.add_tool(call_key, call, output)

    def _answers(self, key: str, details: Record, output: str) -> None:
        asked = {
            string(entry.get("question")): entry for entry in mappings(details.get("questions"))
        }
        answers = mapping(details.get("answers")) or dict(_ANSWER.findall(output))
        for index, (question, answer) in enumerate(answers.items()):
            notes = mapping(mapping(details.get("annotations")).get(question)).get("notes")
            text = "\n".join(dict.fromkeys(texts(answer) + texts(notes)))
            about = prose.dialog(asked.get(question, {"question": question}))
            self.add(f"{key}:{index}", "user", "answer", text, about)

    def _attachment(self, key: str, record: Record) -> None:
        attachment = mapping(record.get("attachment"))
        if attachment.get("type") == "queued_command":
            text = joined(attachment.get("prompt"))
            self._queue.recorded(text)
            if _is_human(attachment) and attachment.get("commandMode", "prompt") == "prompt":
                self.note_author(scripted=_is_scripted(record | attachment))
                self.add_typed(key, text)

    def _add_absorbed(self) -> None:
        answered_at = self.at
        for typed_at, text in self._queue.take_absorbed():
            self.at = typed_at
            self.add_typed(digest(typed_at or "", text), text)
        self.at = answered_at


def _is_scripted(prompt: Record) -> bool:
    """`claude -p` or an SDK sent it. An editor's prompts have an entrypoint of their own."""
    from_person = mapping(prompt.get("origin")).get("kind") == "human"
    return string(prompt.get("entrypoint")).startswith("sdk-") and not from_person


def _is_human(record: Record) -> bool:
    return (
        not record.get("isMeta") and mapping(record.get("origin")).get("kind", "human") == "human"
    )


def _without_command(text: str) -> str:
    """Of a slash command, only the arguments of a custom one are the person's prose."""
    opening = text[:200].lstrip()
    if opening.startswith("<command-message>"):
        return prose.between(text, "<command-args>", "</command-args>") or ""
    if opening.startswith("<command-name>"):
        arguments = prose.between(text, "<command-args>", "</command-args>") or ""
        # Built-in commands take a word or two: a model's name, a setting.
        return arguments if len(arguments.split()) > 2 else ""
    return text


class _PromptQueue:
    """What is typed while Claude Code works. Older versions record it only as operations."""

    def __init__(self) -> None:
        # A restart later than this would lose count of the queue.
        self.opened_at: Mark | None = None
        self._waiting: list[tuple[str | None, str]] = []
        self._absorbed: list[tuple[str | None, str]] = []
        self._dequeued = False

    def apply(self, record: Record, mark: Mark) -> None:
        operation, text = record.get("operation"), joined(record.get("content"))
        if operation == "enqueue":
            self.opened_at = self.opened_at or mark
            self._waiting.append((stamp(record.get("timestamp")), text))
        elif operation == "popAll":
            self._waiting.clear()
        elif operation == "dequeue":
            self._dequeued = True
            del self._waiting[:1]
        elif operation == "remove" and self._waiting:
            index = next((i for i, entry in enumerate(self._waiting) if entry[1] == text), 0)
            entry = self._waiting.pop(index)
            # A version that gives a reason also writes the message as an attachment.
            if "reason" not in record:
                self._absorbed.append(entry)

    def recorded(self, text: str) -> None:
        self._waiting = [entry for entry in self._waiting if entry[1] != text]
        self._absorbed = [entry for entry in self._absorbed if entry[1] != text]

    def prompted(self) -> None:
        """A prompt that did not come off the queue shows that the queue was lost."""
        if not self._dequeued:
            self._waiting.clear()

    def take_absorbed(self) -> list[tuple[str | None, str]]:
        absorbed, self._absorbed, self._dequeued = self._absorbed, [], False
        if not self._waiting:
            self.opened_at = None
        return absorbed


READER = ClaudeCodeLog
