"""Codex: events say what the person saw; response items repeat them as the model saw them."""

from __future__ import annotations

import glob
import os
import re
from pathlib import Path

from mneia_tui.clients.codex import CLIENT
from mneia_tui.errors import BadInputError
from mneia_tui.transcripts import calls, prose, source
from mneia_tui.transcripts.calls import Call
from mneia_tui.transcripts.discovery import Project, first_bytes
from mneia_tui.transcripts.log import START, Found, HistoryNeededError, Log, Mark
from mneia_tui.transcripts.source import (
    Record,
    digest,
    first_records,
    joined,
    mapping,
    mappings,
    parse,
    stamp,
    string,
    texts,
)
from mneia_tui.transcripts.turn import Edit, Form

_KINDS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_IDE_REQUEST = "## My request for Codex:"
_DIALOG = "request_user_input"
_CWD = re.compile(rb'"cwd": ?"([^"\\]*)"')


class CodexLog(Log):
    client = CLIENT.name

    def __init__(self, path: Path, start: Mark = START, read_before: int = 0) -> None:
        super().__init__(path, start, read_before)
        self.follows_rewinds = True
        self.ordinals: dict[int, int] = {}
        self._calls: dict[str, tuple[str, Record]] = {}

    @staticmethod
    def find(project: Project) -> Found:
        home = CLIENT.folder(project.machine)
        for shelf in ("sessions", "archived_sessions"):
            for folder, _, names in os.walk(os.path.join(home, shelf)):
                for name in names:
                    path = os.path.join(folder, name)
                    is_rollout = name.endswith((".jsonl", ".jsonl.zst"))
                    if is_rollout and (meta := _header_if_ours(project, path)):
                        yield path, string(meta["id"]), _is_scripted(meta)

    @staticmethod
    def recognises(record: Record) -> bool:
        if record.get("type") in _KINDS:
            return isinstance(record.get("payload"), dict)
        return _is_first_header(record)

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
            self.note_ran_with(model=payload.get("model"))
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
        own, cut = _cuts(self.path, self.state["session"])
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
            self.note_ran_with(provider=meta.get("model_provider"))
            if _is_scripted(meta):
                self.remember(began="script")
                self.note_author(scripted=True)
            if _is_subagent(meta):
                self.remember(subagent="yes", events="yes")
            elif "history_mode" in meta:
                self.remember(events="yes")
        git = mapping(meta.get("git"))
        self.note_checkout(string(git.get("branch")), string(git.get("commit_hash")))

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
        elif kind == "thread_settings_applied":
            self.note_ran_with(
                provider=mapping(event.get("thread_settings")).get("model_provider_id")
            )
        elif kind == "user_message":
            self._rely_on_events()
            self._user(string(event.get("message")), event)
        elif kind == "agent_message":
            self._rely_on_events()
            self._assistant(string(event.get("message")), event)
        elif kind == "exec_command_end":
            self._command(string(event.get("call_id")), event)
        elif kind == "patch_apply_end":
            self._patch(string(event.get("call_id")), event, failed=event.get("success") is False)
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
        elif kind == "FileChange":
            self._patch(name, item, failed=item.get("status") in ("failed", "declined"))
        elif kind == "McpToolCall":
            error = string(mapping(item.get("error")).get("message"))
            output = error or joined(mapping(item.get("result")).get("content"))
            call = calls.describe(f"{string(item.get('server'))}.{string(item.get('tool'))}", {})
            self._tool(name, call, output, item.get("status") == "failed")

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
            self._calls[call_id] = (name, {"input": item.get("input")})
        elif kind in ("function_call_output", "custom_tool_call_output") and call_id in self._calls:
            self._output(call_id, joined(item.get("output")))

    def _output(self, call_id: str, output: str) -> None:
        name, arguments = self._calls[call_id]
        if name == _DIALOG:
            self._answers(call_id, arguments, mapping(mapping(parse(output)).get("answers")))
        elif "Process running with session ID" not in output[:200]:
            self._tool(call_id, calls.describe(name, arguments), *_outcome(output))

    def _answers(self, call_id: str, arguments: Record, answers: Record) -> None:
        for index, question in enumerate(mappings(arguments.get("questions"))):
            chosen = mapping(answers.get(string(question.get("id")))).get("answers")
            key = self._key(call_id, str(index))
            self.add(key, "user", "answer", "\n".join(texts(chosen)), prose.dialog(question))

    def _command(self, call_id: str, run: Record) -> None:
        failed = bool(run.get("exit_code") or run.get("status") == "failed")
        output = string(run.get("aggregated_output") or run.get("stderr"))
        self._tool(call_id, calls.describe("shell", run), output, failed)

    def _patch(self, call_id: str, patch: Record, *, failed: bool) -> None:
        changes = {path: mapping(its) for path, its in mapping(patch.get("changes")).items()}
        edits: list[Edit] = []
        for path, change in changes.items():
            edits += calls.patched(string(change.get("unified_diff")), path)
            edits += [(path, "", string(change.get("content")))] * (change.get("type") == "add")
        call = Call("apply_patch", changed=tuple(changes), edits=tuple(edits))
        self._tool(call_id, call, string(patch.get("stderr")), failed)

    def _tool(self, call_id: str, call: Call, output: str, failed: bool) -> None:
        self._calls.pop(call_id, None)
        key = f"{self.state.get('turn', '')}:{call_id or self.place()}"
        self.add_tool(key, call, output, failed=failed)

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


def _is_subagent(meta: Record) -> bool:
    return meta.get("thread_source") == "subagent" or "subagent" in mapping(meta.get("source"))


def _is_scripted(meta: Record) -> bool:
    """`codex exec` began the session, by itself or for an SDK."""
    return meta.get("source") == "exec" or string(meta.get("originator")).startswith(
        ("codex_exec", "codex_sdk")
    )


def _is_first_header(record: Record) -> bool:
    """The first rollouts had a bare header, followed by bare response items."""
    return "instructions" in record and "id" in record and "timestamp" in record


def _outcome(output: str) -> tuple[str, bool]:
    """A call's own output, and whether it failed."""
    if output.startswith('{"output"') and (wrapped := parse(output)):
        failed = mapping(wrapped.get("metadata")).get("exit_code")
        return string(wrapped.get("output")), bool(failed)
    if code := _EXIT_CODE.search(output, 0, 200):
        return output.partition("Output:\n")[2] or output, code[1] != "0"
    return output, output.startswith("apply_patch verification failed")


def _cuts(path: Path, session: str) -> tuple[list[tuple[Path, int]], int | None]:
    """Codex rewinds by starting another file of the same session, which names where it cut.

    Gives the earlier files that `path` continues, each with the ordinal at which it stops being
    live, and the ordinal at which a later file cut `path` itself."""
    if not session or session not in path.name:
        return [], None
    family = _family(path, session)
    ends: list[int | None] = [None] * len(family)
    for index in range(len(family) - 1, 0, -1):
        known = [end for end in (ends[index], _cut(family[index])) if end is not None]
        ends[index - 1] = min(known, default=None)
    own = family.index(path)
    earlier = zip(family[:own], ends, strict=False)
    return [(member, end) for member, end in earlier if end is not None], ends[own]


def _family(path: Path, session: str) -> list[Path]:
    """The files of one session, oldest first. A session may run past midnight."""
    pattern = f"rollout-*{glob.escape(session)}*.jsonl*"
    folders = path.absolute().parents
    if len(folders) > 3 and all(folder.name.isdigit() for folder in folders[:3]):
        found = glob.glob(f"*/*/*/{pattern}", root_dir=(root := folders[3]))
    else:
        found = glob.glob(pattern, root_dir=(root := folders[0]))
    rollouts = [root / name for name in found if name.endswith((".jsonl", ".jsonl.zst"))]
    # While Codex compresses a file, it is there in both forms.
    members = {member.name.partition(".jsonl")[0]: member for member in [*rollouts, path]}
    # Names carry local time, which can run backwards; the ids after the session's rise with time.
    return [members[name] for name in sorted(members, key=lambda name: name.partition(session)[2])]


def _cut(path: Path) -> int | None:
    base = mapping(mapping(next(first_records(path), {}).get("payload")).get("history_base"))
    end = base.get("end_ordinal_exclusive", 0)
    return end if base and isinstance(end, int) else None


def _header_if_ours(project: Project, path: str) -> Record | None:
    # All projects' sessions lie together, and a header is long: its start rules most of them out.
    cwd = _CWD.search(first_bytes(path))
    if cwd and not project.may_own(cwd[1].decode(errors="replace")):
        return None
    meta = mapping(next(first_records(Path(path)), {}).get("payload"))
    if _is_subagent(meta) or not string(meta.get("id")):
        return None
    git = mapping(meta.get("git"))
    ours = project.owns(
        path,
        string(meta.get("cwd")),
        commit=string(git.get("commit_hash")),
        remote=string(git.get("repository_url")),
    )
    return meta if ours else None


READER = CodexLog
