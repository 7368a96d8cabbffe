"""The fixtures, and small documents made on the spot."""

import json
from pathlib import Path

from mneia_tui.interop.markitect import Graph, Profile, validation

FIXTURES = Path(__file__).parents[2] / "fixtures"
PROFILE_FILE = FIXTURES / "memory-profile.json"
GRAPH_FILE = FIXTURES / "memory-graph.json"
TODAY = "2026-03-01T00:00:00Z"


def fixture(name):
    return json.loads((FIXTURES / f"{name}.json").read_text())


def profile(**parts):
    return Profile({"schema_version": validation.PROFILE, "id": "profile", **parts})


def graph(*nodes):
    return Graph({"schema_version": validation.GRAPH, "id": "graph", "nodes": list(nodes)})


def node(id, text="A note", kind="decision", **more):
    return {"id": id, "kind": kind, "text": text, **more}
