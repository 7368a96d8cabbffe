"""A program in a client's place: it records how it was run, and prints what it is told."""

import json
import os
import shlex
import sys

_SCRIPT = """
import json, os, subprocess, sys, time
plan = json.load(open(sys.argv[1]))
if sys.argv[2:] == ["features", "list"]:
    sys.exit(print("hooks  stable  true\\napps  stable  true\\npets  stable  true"))
run = {"flags": sys.argv[2:], "cwd": os.getcwd(), "env": dict(os.environ)}
run["stdin"] = sys.stdin.buffer.read().decode()
exec(plan["also"])
json.dump(run, open(plan["record"], "w"))
print(plan["out"], flush=True)
print(plan["err"], file=sys.stderr, flush=True)
time.sleep(plan["sleep"])
sys.exit(plan["code"])
"""


class StandIn:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "script.py").write_text(_SCRIPT)

    def install(self, program, out="", err="", code=0, sleep=0, also=""):
        plan = {"out": out, "err": err, "code": code, "sleep": sleep, "also": also}
        plan["record"] = str(self.folder / "run.json")
        (self.folder / "plan.json").write_text(json.dumps(plan))
        command = [sys.executable, str(self.folder / "script.py"), str(self.folder / "plan.json")]
        (self.folder / program).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        os.chmod(self.folder / program, 0o755)

    @property
    def run(self):
        return json.loads((self.folder / "run.json").read_text())


def claude_prints(answer):
    usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 10}
    result = {"is_error": False, "structured_output": answer, "total_cost_usd": 0.00060000001}
    return json.dumps({**result, "usage": usage, "modelUsage": {"small": {}}})


def codex_prints(answer):
    events = [
        {"type": "error", "message": "Reconnecting... 1/5"},
        {"type": "item.completed", "item": {"type": "agent_message", "text": json.dumps(answer)}},
        {"type": "turn.completed", "usage": {"input_tokens": 100, "output_tokens": 10}},
    ]
    return "\n".join(map(json.dumps, events))


def gemini_prints(answer):
    stats = {"models": {"small": {"tokens": {"prompt": 100, "candidates": 6, "thoughts": 4}}}}
    result = {"response": f"```json\n{json.dumps(answer)}\n```", "stats": stats}
    return "Loaded cached credentials.\n" + json.dumps(result, indent=2)
