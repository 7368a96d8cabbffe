"""Builders of transcripts as the clients write them.

A turn is ("user", text), ("assistant", text) or ("tool", command, output, failed), and for Claude
Code also ("edit", path, output, failed), to which its old and new text may be added. Ids follow
from the session and the turn's number, and turns are ten seconds apart.
"""

import hashlib
import json
import re
import sqlite3
import uuid
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

# Those that keep a file for each session. `OpenCode` below writes the database of the other.
CLIENTS = ("claude-code", "codex", "gemini", "cursor", "copilot")
COMMIT = "4f2a9c1d0b7e6a5f3c2d1e0f9a8b7c6d5e4f3a2b"


def session_path(home, client, cwd, session):
    """Where the client would keep this session."""
    home, cwd = Path(home), str(cwd)
    dashed = re.sub(r"[^A-Za-z0-9]", "-", cwd)
    if client == "claude-code":
        return home / ".claude/projects" / dashed / f"{session}.jsonl"
    if client == "codex":
        return home / f".codex/sessions/2026/01/05/rollout-2026-01-05T09-00-00-{session}.jsonl"
    if client == "copilot":
        return home / ".copilot/session-state" / session / "events.jsonl"
    if client == "gemini":
        project = f"{Path(cwd).name}-{_sha256(cwd)[:4]}"
        return home / ".gemini/tmp" / project / f"chats/session-2026-01-05T09-00-{session}.jsonl"
    folder = home / ".cursor/projects" / re.sub("-+", "-", dashed).strip("-")
    return folder / "agent-transcripts" / session / f"{session}.jsonl"


def write_session(
    path,
    turns,
    *,
    client="claude-code",
    session="s1",
    cwd="/home/dev/shop",
    branch="main",
    start="2026-01-05T09:00:00Z",
    append=False,
):
    """Write a transcript, or add turns to one, and return its path."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.read_bytes().splitlines(keepends=True) if append and path.exists() else []
    writer = _WRITERS[client](session, str(cwd), branch, datetime.fromisoformat(start))
    first = sum(writer.opens_turn(line) for line in old)
    records = [] if old else writer.header()
    for writer.number, (role, *details) in enumerate(turns, first):
        records += getattr(writer, role)(*details)
    if client == "codex":
        records = [_with_ordinal(record, n) for n, record in enumerate(records, len(old))]
    if client == "cursor":
        old = [line for line in old if not line.startswith(b'{"type":"turn_ended"')]
        records.append({"type": "turn_ended", "status": "success"})
    if client == "gemini" and path.parent.name == "chats":
        _register_gemini_project(path.parents[1], str(cwd))
    path.write_bytes(b"".join(old) + to_lines(records))
    return path


def to_lines(records):
    lines = (json.dumps(record, separators=(",", ":"), ensure_ascii=False) for record in records)
    return "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")


def turn_id(session, number, part=""):
    """The id of a session's turn, counted from 0. A tool call has a second, the part "call"."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{session}/{number}/{part}"))


def _sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def _with_ordinal(record, ordinal):
    return {"timestamp": record["timestamp"], "ordinal": ordinal} | record


def _register_gemini_project(folder, cwd):
    if folder.parent.name == "tmp" and folder.parents[1].name == ".gemini":
        registry = folder.parents[1] / "projects.json"
        projects = json.loads(registry.read_text())["projects"] if registry.exists() else {}
        registry.write_text(json.dumps({"projects": projects | {cwd: folder.name}}))


@dataclass
class _Writer:
    session: str
    cwd: str
    branch: str | None
    start: datetime
    number: int = 0

    def header(self):
        return []

    def id(self, part=""):
        return turn_id(self.session, self.number, part)

    def moment(self):
        return self.start.astimezone(UTC) + timedelta(seconds=10 * self.number)

    def stamp(self):
        return self.moment().isoformat(timespec="milliseconds").replace("+00:00", "Z")


class _ClaudeCode(_Writer):
    def opens_turn(self, line):
        return line.startswith(b'{"parentUuid"') and b'"type":"tool_use"' not in line

    def header(self):
        return [{"type": "permission-mode", "permissionMode": "default", "sessionId": self.session}]

    def user(self, text):
        return [self._record("user", text) | {"origin": {"kind": "human"}, "promptSource": "typed"}]

    def assistant(self, text):
        return [self._record("assistant", [{"type": "text", "text": text}])]

    def tool(self, command, output, failed):
        text = f"Exit code 1\n{output}" if failed else output
        return self._call("Bash", {"command": command}, text, failed)

    def edit(self, path, output, failed, old="", new=""):
        if old is None:
            return self._call("Write", {"file_path": path, "content": new}, output, failed)
        given = {"file_path": path, "old_string": old, "new_string": new}
        return self._call("Edit", given, output, failed)

    def _call(self, name, given, text, failed):
        call_id = f"toolu_{self.id('call')[:23].replace('-', '')}"
        call = {"type": "tool_use", "id": call_id, "name": name, "input": given}
        result = {
            "tool_use_id": call_id,
            "type": "tool_result",
            "content": text,
            "is_error": failed,
        }
        details = f"Error: {text}" if failed else {"stdout": text, "stderr": ""}
        return [
            self._record("assistant", [call]) | {"uuid": self.id("call")},
            self._record("user", [result])
            | {"parentUuid": self.id("call"), "toolUseResult": details},
        ]

    def _record(self, role, content):
        message = {"role": role, "content": content}
        if role == "assistant":
            usage = {"input_tokens": 1200, "cache_read_input_tokens": 9000, "output_tokens": 80}
            message = {"id": f"msg_{self.id()[:8]}", "type": "message", **message, "usage": usage}
        return {
            "parentUuid": turn_id(self.session, self.number - 1) if self.number else None,
            "isSidechain": False,
            "type": role,
            "message": message,
            "uuid": self.id(),
            "timestamp": self.stamp(),
            "userType": "external",
            "cwd": self.cwd,
            "sessionId": self.session,
            "version": "2.1.358",
            "gitBranch": self.branch,
        }


class _Codex(_Writer):
    def opens_turn(self, line):
        return b'"type":"item_completed"' in line

    def header(self):
        meta = {"id": self.session, "cwd": self.cwd, "originator": "codex-tui"}
        meta |= {"thread_source": "user", "history_mode": "paginated"}
        git = {"git": {"commit_hash": COMMIT, "branch": self.branch}} if self.branch else {}
        return [self._record("session_meta", meta | git)]

    def user(self, text):
        item = self._item("UserMessage", content=[{"type": "text", "text": text}])
        return [self._message("user", "input_text", text), item]

    def assistant(self, text):
        item = self._item("AgentMessage", content=[{"type": "Text", "text": text}])
        return [item, self._message("assistant", "output_text", text)]

    def tool(self, command, output, failed):
        run = {"command": ["/bin/bash", "-lc", command], "aggregated_output": output}
        status = "failed" if failed else "completed"
        return [self._item("CommandExecution", **run, status=status, exit_code=int(failed))]

    def _message(self, role, kind, text):
        message = {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}
        return self._record("response_item", message)

    def _item(self, kind, **fields):
        item = {"type": kind, "id": self.id(), **fields}
        event = {"type": "item_completed", "turn_id": self.id("turn"), "item": item}
        return self._record("event_msg", event)

    def _record(self, kind, payload):
        return {"timestamp": self.stamp(), "type": kind, "payload": payload}


class _Gemini(_Writer):
    def opens_turn(self, line):
        return line.startswith(b'{"id"')

    def header(self):
        first = {"sessionId": self.session, "projectHash": _sha256(self.cwd)}
        return [first | {"startTime": self.stamp(), "kind": "main"}]

    def user(self, text):
        return self._message("user", [{"text": text}])

    def assistant(self, text):
        return self._message("gemini", text)

    def tool(self, command, output, failed):
        text = f"Output: {output}" + ("\nExit Code: 1" if failed else "")
        call = {"id": self.id("call"), "name": "run_shell_command", "args": {"command": command}}
        result = [{"functionResponse": {"response": {"output": text}}}]
        return self._message(
            "gemini", "", toolCalls=[call | {"status": "success", "result": result}]
        )

    def _message(self, kind, content, **fields):
        message = {"id": self.id(), "timestamp": self.stamp(), "type": kind, "content": content}
        return [message | fields, {"$set": {"lastUpdated": self.stamp()}}]


class _Cursor(_Writer):
    """Cursor records neither a branch nor a tool's outcome, and times only to the minute."""

    def opens_turn(self, line):
        return line.startswith(b'{"role"')

    def user(self, text):
        time = self.moment().strftime("%A, %b %d, %Y, %I:%M %p (UTC)")
        framed = f"<timestamp>{time}</timestamp>\n<user_query>\n{text}\n</user_query>"
        return self._message("user", {"type": "text", "text": framed})

    def assistant(self, text):
        return self._message("assistant", {"type": "text", "text": text})

    def tool(self, command, output, failed):
        call = {"type": "tool_use", "name": "Shell", "input": {"command": command}}
        return self._message("assistant", call)

    def _message(self, role, block):
        return [{"role": role, "message": {"content": [block]}}]


class _Copilot(_Writer):
    def opens_turn(self, line):
        kinds = (b"user.message", b"assistant.message", b"tool.execution_start")
        return line.removeprefix(b'{"type":"').startswith(kinds)

    def header(self):
        context = {"cwd": self.cwd, "branch": self.branch, "headCommit": COMMIT}
        return [self._event("session.start", "start", sessionId=self.session, context=context)]

    def user(self, text):
        framed = f"<current_datetime>{self.stamp()}</current_datetime>\n\n{text}"
        return [self._event("user.message", content=text, transformedContent=framed)]

    def assistant(self, text):
        return [self._event("assistant.message", content=text, toolRequests=[])]

    def tool(self, command, output, failed):
        call = {"toolCallId": self.id("call")}
        result = {"content": f"{output}\n<shellId: 0 completed with exit code {int(failed)}>"}
        return [
            self._event(
                "tool.execution_start", **call, toolName="bash", arguments={"command": command}
            ),
            self._event("tool.execution_complete", "result", **call, success=True, result=result),
        ]

    def _event(self, kind, part="", **data):
        return {"type": kind, "data": data, "id": self.id(part), "timestamp": self.stamp()}


_WRITERS = dict(zip(CLIENTS, (_ClaudeCode, _Codex, _Gemini, _Cursor, _Copilot), strict=True))


class OpenCode:
    """A session in OpenCode's database, with the columns that mneia reads."""

    def __init__(self, home, cwd, session="ses_1", **info):
        self.database = Path(home) / ".local/share/opencode/opencode.db"
        self.database.parent.mkdir(parents=True, exist_ok=True)
        self.info, self.messages = {"id": session, "directory": str(cwd), **info}, []
        self.run("CREATE TABLE IF NOT EXISTS session (id, directory, parent_id, permission)")
        self.run("CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, data)")
        self.run("CREATE TABLE IF NOT EXISTS part (id, message_id, session_id, time_updated, data)")
        row = (session, str(cwd), info.get("parentID"), json.dumps(info.get("permission")))
        self.run("INSERT INTO session VALUES (?, ?, ?, ?)", *row)

    def say(self, turns):
        for role, text, *result in turns:
            if role == "tool":
                state = {"status": "completed", "input": {"command": text}, "output": result[0]}
                state["metadata"] = {"exit": int(result[1])}
                self.add(
                    "assistant", {"type": "tool", "tool": "bash", "callID": "c", "state": state}
                )
            else:
                self.add(role, {"type": "text", "text": text})
        return self

    def add(self, role, *parts, **fields):
        session, at = self.info["id"], 1_767_603_600_000 + 10_000 * len(self.messages)
        name, info = f"msg_{session}_{at}", {"role": role, "time": {"created": at}, **fields}
        self.messages.append({"info": info, "parts": list(parts)})
        self.run("INSERT INTO message VALUES (?, ?, ?, ?)", name, session, at, json.dumps(info))
        for number, part in enumerate(parts):
            row = (f"prt_{name}_{number}", name, session, at, json.dumps(part))
            self.run("INSERT INTO part VALUES (?, ?, ?, ?, ?)", *row)

    def export(self):
        return {"info": self.info, "messages": self.messages}

    def run(self, statement, *values):
        with closing(sqlite3.connect(self.database, isolation_level=None)) as db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute(statement, values)
