"""Flows and providers for the tests."""

import json
from pathlib import Path

from mneia_tui.flows import Cost, Pack, parse_flow

FIXED_PACK = {"text": "fixed memory pack", "citations": []}
# Appends the step's pack to a file, a line for each execution.
KEEP_PACK = 'printf "%s\\n" "$RELAYFLOW_MEMORY" >> packs'


class Fixed:
    name = "fixed"

    def __init__(self, cost=None, content=FIXED_PACK):
        self.pack = Pack(content, cost or Cost(7, 0, "0.002"))
        self.calls = 0

    def provide(self, run_id, step, request):
        self.calls += 1
        return self.pack


class Broken(Fixed):
    def provide(self, run_id, step, request):
        self.calls += 1
        raise ConnectionError("no answer")


def memory(query="money", scope="script", **budget):
    return {"scope": scope, "query": query, "budget": budget}


def step(id="build", command=KEEP_PACK, **more):
    return {"id": id, "type": "deterministic", "command": command, **more}


def document(*steps):
    return {"version": "0.1.0", "name": "nightly", "steps": list(steps)}


def flow(*steps):
    return parse_flow(document(*steps))


def write_flow(*steps, name="flow.json"):
    Path(name).write_text(json.dumps(document(*steps)))
    return name


def packs():
    return [json.loads(line) for line in Path("packs").read_text().splitlines()]


def payloads(result, entry_type):
    entries = (result if isinstance(result, dict) else result.to_json())["entries"]
    return [entry["payload"] for entry in entries if entry["entry_type"] == entry_type]
