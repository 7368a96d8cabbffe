"""A client that speaks MCP to a real `mneia mcp`, one JSON line at a time."""

import itertools
import json
import os
import subprocess

from tests.commands import MNEIA

OLD, NEW = "2025-06-18", "2026-07-28"


class Wire:
    """With `answer`, the client can ask its person: it maps a question to the reply."""

    def __init__(
        self, *arguments, name="claude-code", protocol=OLD, answer=None, env=None, cwd=None
    ):
        self.protocol, self.answer, self.meta = protocol, answer, {}
        self._ids = itertools.count(1)
        self.process = subprocess.Popen(
            [MNEIA, "mcp", *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | (env or {}),
            cwd=cwd,
        )
        about = {
            "protocolVersion": protocol,
            "clientInfo": {"name": name, "version": "1"},
            "capabilities": {"elicitation": {"form": {}}} if answer else {},
        }
        if protocol == NEW:
            about["clientCapabilities"] = about.pop("capabilities")
            self.meta = {f"io.modelcontextprotocol/{key}": value for key, value in about.items()}
            self.greeting = self.request("server/discover")
        else:
            self.greeting = self.request("initialize", **about)
            self._write(method="notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.__exit__(None, None, None)

    def send(self, method, **parameters):
        meta = {"_meta": self.meta} if self.meta else {}
        self._write(id=next(self._ids), method=method, params=parameters | meta)

    def request(self, method, **parameters):
        self.send(method, **parameters)
        while "method" in (message := json.loads(self.process.stdout.readline())):
            self._write(id=message["id"], result=self.answer(message["params"]))
        return message["result"]

    def call(self, tool, *, fails=False, **arguments):
        """The text of a tool's result."""
        result = self.request("tools/call", name=tool, arguments=arguments)
        while questions := result.get("inputRequests"):
            result = self.request(
                "tools/call",
                name=tool,
                arguments=arguments,
                requestState=result["requestState"],
                inputResponses={key: self.answer(q["params"]) for key, q in questions.items()},
            )
        assert bool(result.get("isError")) == fails, result
        assert "structuredContent" not in result
        return result["content"][0]["text"]

    def _write(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()
