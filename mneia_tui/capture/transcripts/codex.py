"""Codex: events say what the person saw; response items repeat them as the model saw them."""

from __future__ import annotations

import re
from pathlib import Path

from mneia_tui.capture.transcripts import codex_rewinds, prose, source, tools
from mneia_tui.capture.transcripts.log import START, HistoryNeededError, Log, Mark
from mneia_tui.capture.transcripts.turn import Form
from mneia_tui.capture.transcripts.values import (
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
from mneia_tui.errors import BadInputError

_KINDS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_head = re.compile(
    rb'\{"timestamp": ?"[^"]*+", ?(?:"ordinal": ?\d++, ?)?"type": ?"(\w++)", ?"payload": ?\{'
    rb'(?:"type": ?"(\w++)"(?:, ?"id": ?"[^"]*+")?(?:, ?"call_id": ?"([\w-]++)")?)?'
).match
_UNUSED = frozenset(
    b"world_state token_usage_record token_count reasoning agent_reasoning task_complete "
    b"thread_settings_applied additional_tools patch_apply_end mcp_tool_call_end".split()
)
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_IDE_REQUEST = "## My request for Codex:"
_DIALOG = "request_user_input"
_is_agents = re.compile(
    rb'"type":"(?:AgentMessage|CommandExecution|McpToolCall|function_call|custom_tool_call)"'
).search
_HEAD = 400


class CodexLog(Log):
    client = "codex"

    def __init__(self, path: Path, start: Mark = START, read_before: int = 0) -> None:
        super().__init__(path, start, read_before)
        self.follows_rewinds = True
        self.ordinals: dict[int, int] = {}
        self._calls: dict[str, tuple[str, Record]] = {}
        self._note_git()

    @staticmethod
    def recognises(record: Record) -> bool:
        if record.get("type") in _KINDS:
            return isinstance(record.get("payload"), dict)
        return _is_first_header(record)

    def skims(self, line: bytes) -> bool:
        if (head := _head(line)) is None:
            return False
        kind = head[2] or head[1]
        if kind == b"message":
            return "events" in self.state
        if head[3] and kind.endswith(b"_output"):
            return head[3].decode() not in self._calls
        return kind in _UNUSED

    def passes_over(self, line: bytes) -> bool:
        if _DIALOG.encode() in line[:_HEAD]:
            return False
        return _is_agents(line, 0, _HEAD) is not None

    def feed(self, record: Record) -> None:
        kind, payload = record.get("type"), mapping(record.get("payload"))
        self.at = stamp(record.get("timestamp"))
        if isinstance(ordinal := record.get("ordinal"), int):
            self.ordinals[self.line] = ordinal
        if kind == "event_msg":
            self._event(payload)
        elif kind == "response_item":
            self._response(payload)
        elif kind == "turn_context":
            self._note_turn(payload)
        elif kind == "session_meta" or _is_first_header(record):
            self._meta(payload or record)
        elif kind == "compacted":
            text = prose.spoken(string(payload.get("message")))
            self.add(digest("summary", text), "assistant", "summary", text)
        elif not payload:
            self._response(record)

    def finish(self) -> None:
        if not (self.follows_rewinds and self.ordinals and "session" in self.state):
            return
        own, cut = codex_rewinds.cuts(self.path, self.state["session"])
        if cut is not None:
            if self.partial and min(self.ordinals.values()) > cut:
                raise HistoryNeededError
            self.abandon(lambda line: self.ordinals.get(line, -1) >= cut)
        if not self.read_before:
            for path, end in reversed(own):
                self._inherit(path, end)

    def _inherit(self, path: Path, end: int) -> None:
        """Put the live turns of a file that this one continues in front of its own."""
        earlier = CodexLog(path)
        earlier.follows_rewinds = False
        try:
            with source.opened(path) as file:
                earlier.run(file)
        except BadInputError:
            return
        earlier.abandon(lambda line: earlier.ordinals.get(line, -1) >= end)
        for turn in earlier.turns.values():
            turn.line = None
        self.abandoned |= earlier.abandoned
        self.marks = dict.fromkeys(earlier.turns, START) | self.marks
        self.turns = earlier.turns | self.turns

    def _meta(self, meta: Record) -> None:
        # A fork or a subagent repeats its parent's header after its own.
        if "session" not in self.state:
            self.remember(session=string(meta.get("id")), cwd=string(meta.get("cwd")))
            if is_scripted(meta):
                self.remember(began="script")
                self.note_author(scripted=True)
            if is_subagent(meta):
                self.remember(subagent="yes", events="yes")
            elif "history_mode" in meta:
                self.remember(events="yes")
        git = mapping(meta.get("git"))
        self.remember(branch=string(git.get("branch")), commit=string(git.get("commit_hash")))
        self._note_git()

    def _note_git(self) -> None:
        self.branch = self.state.get("branch") or None
        self.commit = self.state.get("commit") or None

    def _note_turn(self, payload: Record) -> None:
        if (turn := string(payload.get("turn_id"))) and turn != self.state.get("turn"):
            self.remember(turn=turn)

    def _event(self, event: Record) -> None:
        kind = event.get("type")
        if kind == "item_completed":
            self._note_turn(event)
            self._item(mapping(event.get("item")))
        elif kind == "task_started":
            self._note_turn(event)
        elif kind == "user_message":
            self._rely_on_events()
            self._user(string(event.get("message")), event)
        elif kind == "agent_message":
            self._rely_on_events()
            self._assistant(string(event.get("message")), event)
        elif kind == "exec_command_end":
            self._command(string(event.get("call_id")), event)
        elif kind == "thread_rolled_back":
            self._roll_back(event.get("num_turns"))

    def _rely_on_events(self) -> None:
        """Until an event shows otherwise, a file may be of the kind that has only the items."""
        if "events" not in self.state:
            self.remember(events="yes")
            self.turns = {key: turn for key, turn in self.turns.items() if turn.role == "tool"}
            self.marks = {key: self.marks[key] for key in self.turns}

    def _item(self, item: Record) -> None:
        kind, name = item.get("type"), string(item.get("id"))
        if kind == "UserMessage":
            self._rely_on_events()
            self._user(joined(item.get("content")), item)
        elif kind == "AgentMessage":
            self._rely_on_events()
            self._assistant(joined(item.get("content")), item)
        elif kind == "Plan":
            text = string(item.get("text")).strip()
            self.add(self._key("plan", text), "assistant", "plan", text)
        elif kind == "CommandExecution" and item.get("source") != "user_shell":
            self._command(name, item)
        elif kind == "McpToolCall":
            error = string(mapping(item.get("error")).get("message"))
            output = error or joined(mapping(item.get("result")).get("content"))
            about = tools.describe(f"{string(item.get('server'))}.{string(item.get('tool'))}", {})
            self._tool(name, about, output if item.get("status") == "failed" else None)

    def _key(self, *parts: str) -> str:
        # An older fork copies its parent's records under new times, but keeps the turn ids.
        return digest(self.state.get("turn") or self.at or self.place(), *parts)

    def _user(self, text: str, record: Record) -> None:
        if "subagent" in self.state:
            return
        if text.lstrip().startswith("# ") and _IDE_REQUEST in text:
            text = text.partition(_IDE_REQUEST)[2]
        name = string(record.get("id")) if record.get("type") == "UserMessage" else ""
        if "began" in self.state:
            # The header stays when a person resumes the session, but only a typed prompt has this.
            self.note_author(scripted=not record.get("client_id"))
        self.add_typed(self._key("user", name, text), text)

    def _assistant(self, text: str, record: Record) -> None:
        form: Form = "commentary" if record.get("phase") == "commentary" else "message"
        if (plan := prose.between(text, "<proposed_plan>", "</proposed_plan>")) is not None:
            self.add(self._key("plan", plan.strip()), "assistant", "plan", plan.strip())
            text = text.replace(f"<proposed_plan>{plan}</proposed_plan>", "\n\n")
        self.add(self._key("assistant", text), "assistant", form, prose.spoken(text))

    def _response(self, item: Record) -> None:
        kind, call_id = item.get("type"), string(item.get("call_id"))
        name = string(item.get("name"))
        if kind == "message" and "events" not in self.state:
            if item.get("role") == "assistant":
                self._assistant(joined(item.get("content")), item)
            elif item.get("role") == "user":
                for text in texts(item.get("content")):
                    self._user(text, item)
        elif kind == "function_call" and name != "write_stdin":
            self._calls[call_id] = (name, parse(string(item.get("arguments"))) or {})
        elif kind == "custom_tool_call" and name != "exec":
            self._calls[call_id] = (name, {})
        elif kind in ("function_call_output", "custom_tool_call_output") and call_id in self._calls:
            self._output(call_id, joined(item.get("output")))

    def _output(self, call_id: str, output: str) -> None:
        name, arguments = self._calls[call_id]
        if name == _DIALOG:
            self._answers(call_id, arguments, mapping(mapping(parse(output)).get("answers")))
        elif "Process running with session ID" not in output[:200]:
            self._tool(call_id, tools.describe(name, arguments), _failure(output))

    def _answers(self, call_id: str, arguments: Record, answers: Record) -> None:
        for index, question in enumerate(mappings(arguments.get("questions"))):
            chosen = mapping(answers.get(string(question.get("id")))).get("answers")
            key = self._key(call_id, str(index))
            self.add(key, "user", "answer", "\n".join(texts(chosen)), tools.dialog(question))

    def _command(self, call_id: str, run: Record) -> None:
        failed = run.get("exit_code") or run.get("status") == "failed"
        output = string(run.get("aggregated_output") or run.get("stderr")) if failed else None
        self._tool(call_id, tools.describe("shell", run), output)

    def _tool(self, call_id: str, about: str, failure: str | None) -> None:
        self._calls.pop(call_id, None)
        key = f"{self.state.get('turn', '')}:{call_id or self.place()}"
        self.add_tool(key, about, failure)

    def _roll_back(self, count: object) -> None:
        if not isinstance(count, int) or count < 1:
            return
        prompts: set[int] = set()
        for turn in reversed(self.turns.values()):
            if turn.form in ("message", "paste") and turn.role == "user":
                prompts.add(turn.line or 0)
                if len(prompts) == count:
                    break
        if len(prompts) < count and self.partial:
            raise HistoryNeededError
        self.abandon_from(min(prompts, default=self.line))


def is_subagent(meta: Record) -> bool:
    return meta.get("thread_source") == "subagent" or "subagent" in mapping(meta.get("source"))


def is_scripted(meta: Record) -> bool:
    """`codex exec` began the session, by itself or for an SDK."""
    return meta.get("source") == "exec" or string(meta.get("originator")).startswith(
        ("codex_exec", "codex_sdk")
    )


def _is_first_header(record: Record) -> bool:
    """The first rollouts had a bare header, followed by bare response items."""
    return "instructions" in record and "id" in record and "timestamp" in record


def _failure(output: str) -> str | None:
    if output.startswith('{"output"') and (wrapped := parse(output)):
        failed = mapping(wrapped.get("metadata")).get("exit_code")
        return string(wrapped.get("output")) if failed else None
    code = _EXIT_CODE.search(output, 0, 200)
    if code is None or code[1] == "0":
        return None
    return output.partition("Output:\n")[2] or output
