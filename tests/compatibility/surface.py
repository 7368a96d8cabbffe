"""The public surface, as lines. A line in surface.txt is a promise, and is never removed.

`python -m tests.compatibility.surface` lists what exists and is not promised. To promise some of
it, give the start of its lines: `python -m tests.compatibility.surface "command merge"`.
"""

import asyncio
import importlib
import inspect
import json
import os
import re
import sys
import tempfile
from contextlib import chdir
from operator import attrgetter
from pathlib import Path

from mneia_cli.mcp_server.server import build
from mneia_tui.team.server import api, schema
from tests.capture.sessions import write_session
from tests.commands import git, run_json
from tests.docs.reference import commands

PIN = Path(__file__).with_name("surface.txt")
MANUAL = Path(__file__).parents[2] / "docs/python.md"


def python_names():
    """Those in the manual's table, with their arguments."""
    for module, cell in re.findall(r"(?m)^\| `([\w.]+)` \|(.*)", MANUAL.read_text()):
        for name in re.findall(r"`([\w.]+)`", cell):
            value = attrgetter(name)(importlib.import_module(f"mneia_tui.{module}"))
            yield f"python {module}.{name}"
            for place, parameter in enumerate(inspect.signature(value).parameters.values()):
                position = "" if parameter.kind is parameter.KEYWORD_ONLY else f"{place}:"
                optional = "" if parameter.default is parameter.empty else "?"
                yield f"python {module}.{name}({position}{parameter.name}{optional})"


def flags():
    for name, command in commands():
        options = [p for p in command.params if p.param_type_name == "option"]
        yield f"command {name}"
        yield from (
            f"command {name} {flag}" for p in options for flag in (*p.opts, *p.secondary_opts)
        )


def tools():
    for tool in asyncio.run(build(None).list_tools()):
        yield from (f"tool {tool.name} {field}" for field in tool.input_schema["properties"])


def routes():
    database = schema.Database(None)
    description = api.create_app(database).openapi()
    database.close()
    for path, methods in description["paths"].items():
        yield from (f"route {method.upper()} {path}" for method in methods)
    for name, shape in description["components"]["schemas"].items():
        if "ValidationError" not in name:
            yield from (f"route {name}.{field}" for field in shape.get("properties", ()))


def json_keys():
    """From real runs, in the working directory."""
    git("init")
    write_session("s.jsonl", [("user", "Never store money as floats.")])
    Path("items.json").write_text('[{"kind": "fact", "title": "Carts expire"}]')
    step = {"id": "a", "type": "deterministic", "command": "true"}
    Path("flow.json").write_text(json.dumps({"version": "0.1.0", "name": "f", "steps": [step]}))
    for line in (
        "init",
        "checkpoint --transcript s.jsonl",
        "review",
        "add Rule --kind constraint",
        "share",
        "check",
        "import items.json",
        "brief",
        "status",
        "log --limit 1",
        "handoff Next",
        "pickup",
        "catch-up",
        "install --client codex --dry-run",
        "flow run flow.json --run 1",
        "server token --workspace acme --user dev",
    ):
        words = line.split()
        name = " ".join(words[:2]) if words[0] in ("flow", "server") else words[0]
        yield from _keys(f"json {name} ", run_json(*words))


def _keys(prefix, value):
    for part in value if isinstance(value, list) else ():
        yield from _keys(prefix, part)
    for key, part in value.items() if isinstance(value, dict) else ():
        yield f"{prefix}.{key}"
        # The item's own shape is pinned once, under `add`; a payload's depends on its type.
        if key not in ("data", "payload") and (key != "items" or "json add" in prefix):
            yield from _keys(f"{prefix}.{key}", part)


def surface():
    return {*python_names(), *flags(), *tools(), *routes(), *json_keys()}


def offered(unpinned, starts):
    if unknown := [s for s in starts if not any(line.startswith(s) for line in unpinned)]:
        raise SystemExit(f"No unpinned line starts with {unknown[0]!r}.")
    return {line for line in unpinned if line.startswith(tuple(starts))}


if __name__ == "__main__":
    pinned = set(PIN.read_text().splitlines())
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ.update(HOME=f"{scratch}/home", MNEIA_HOME=f"{scratch}/home/.mneia")
        unpinned = surface() - pinned
    chosen = offered(unpinned, sys.argv[1:])
    PIN.write_text("".join(f"{line}\n" for line in sorted(pinned | chosen)))
    sys.stdout.writelines(f"{line}\n" for line in sorted(chosen or unpinned))
