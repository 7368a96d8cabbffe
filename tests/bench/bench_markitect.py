"""Validating and planning a graph, as the graph grows."""

import json
import random
from pathlib import Path

from mneia_tui.interop.markitect import Graph, Profile, plan_activation, validation
from tests.bench.measure import compare, cpu_seconds

PROFILE = Path(__file__).parents[1] / "fixtures" / "memory-profile.json"


def write_graph(path, size):
    """Each node has an edge and an event; a tenth are denied, and many match the task."""
    chance = random.Random(size)
    words = ["refund", "card", *(f"term{n}" for n in range(5000))]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    drawn = chance.choices(words, weights, k=12 * size)
    kinds = sorted(validation.NODE_KINDS)
    nodes = [
        {
            "id": f"n{n}",
            "kind": chance.choice(kinds),
            "text": " ".join(drawn[12 * n : 12 * n + 12]),
            "policy": {"labels": ["project-local"] if n % 10 else []},
        }
        for n in range(size)
    ]
    edges = [
        {
            "id": f"e{n}",
            "kind": "supports",
            "source": f"n{n}",
            "target": f"n{chance.randrange(size)}",
        }
        for n in range(size)
    ]
    event = {"kind": "recorded", "timestamp": "2026-01-01T00:00:00Z"}
    events = [event | {"id": f"v{n}", "node_updates": [{"node_id": f"n{n}"}]} for n in range(size)]
    parts = {"nodes": nodes, "edges": edges, "events": events}
    path.write_text(json.dumps({"schema_version": validation.GRAPH, "id": "large", **parts}))
    return path


def run(scratch):
    profile = Profile.load(PROFILE)

    def planning(size):
        path = write_graph(scratch / f"graph-{size}.json", size)
        return lambda: cpu_seconds(
            lambda: plan_activation("refund a card", profile, Graph.load(path))
        )

    name = "Markitect: read, validate and plan 100,000 nodes / 10,000"
    yield compare(name, planning(100_000), planning(10_000), target=15, rounds=3)
