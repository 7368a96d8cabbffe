import json
from pathlib import Path

import pytest
import yaml

from mneia_tui.capture.direct import import_candidates
from mneia_tui.interop.importing import import_paths
from mneia_tui.interop.markitect import project_graph, validate
from mneia_tui.memory.bind import bind
from mneia_tui.memory.item import KINDS, Candidate, Evidence, Provenance
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from tests.commands import run, run_json
from tests.interop.markitect.documents import FIXTURES, GRAPH_FILE, PROFILE_FILE, fixture
from tests.memories import PERSON, propose, remember, titles


def test_every_kind_goes_out_and_comes_in_unconfirmed(store, tmp_path):
    words = ("apples", "bridges", "candles", "donkeys", "engines", "forests")
    items = [remember(store, w, kind, "One.\n\nTwo.") for w, kind in zip(words, KINDS, strict=True)]
    Path("graph.json").write_text(run("export", "--format", "markitect").stdout)
    assert validate(json.loads(Path("graph.json").read_text())) == []
    assert import_paths(store, [Path("graph.json")]).new == []

    (tmp_path / "other").mkdir()
    with Store(bind(tmp_path / "other", "acme", "other")) as other:
        copies = other.items(import_paths(other, [Path("graph.json")]).new)
    assert [copy.wording for copy in copies] == [item.wording for item in items]
    assert not any(copy.confirmed for copy in copies)


def test_replacements_and_conflicts_are_edges_and_the_rejected_are_absent(store):
    old = remember(store, "Use tabs")
    new = propose(store, "Use spaces", supersedes=old.id)
    Verdicts(store, PERSON).confirm(new.id)
    rival = propose(store, "Do not use spaces")
    Verdicts(store, PERSON).reject(propose(store, "Deploy on Fridays").id)
    graph = project_graph(store)
    assert validate(graph) == []
    assert [node["id"] for node in graph["nodes"]] == [old.id, new.id, rival.id]
    assert [(edge["source"], edge["kind"], edge["target"]) for edge in graph["edges"]] == [
        (new.id, "supersedes", old.id),
        (rival.id, "contradicts", new.id),
    ]


def test_a_graph_holds_no_quote_and_no_home_path(store, home):
    said = Evidence("private words", source="/home/dev/.claude/-home-dev-shop/s.jsonl", line=4)
    import_candidates(store, [Candidate("fact", f"See {home}/a", evidence=(said,))], Provenance())
    (node,) = project_graph(store)["nodes"]
    assert node["source_spans"] == [{"engine": "mneia", "path": "s.jsonl", "line_start": 4}]
    assert not any(word in str(node) for word in ("private", "home"))


def test_a_foreign_graph_gives_what_is_current_and_not_secret(store):
    Path("graph.yaml").write_text(yaml.safe_dump(fixture("memory-graph")))
    items = run_json("import", "graph.yaml")["items"]
    assert [item["evidence"][0]["source"].removeprefix("graph.yaml#") for item in items] == [
        *("decision.refunds", "evidence.chargebacks", "constraint.cents"),
        *("claim.rumour", "observation.slow"),
    ]
    assert titles(store, store.queue()) == ["Store money as integer cents."]
    assert run_json("import", GRAPH_FILE)["items"] == []


@pytest.mark.parametrize("bad", [FIXTURES / "markitect-invalid-graph.json", PROFILE_FILE])
def test_a_bad_document_changes_nothing(store, bad):
    assert run_json("import", GRAPH_FILE, bad, code=1)["kind"] == "bad_input"
    assert store.ids() == []
