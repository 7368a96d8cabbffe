import json
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from mneia_tui.errors import BadInputError
from mneia_tui.interop import markitect
from mneia_tui.interop.markitect import Diagnostic, Graph, OptionalValidator, Profile, validate
from tests.commands import run, run_json
from tests.interop.markitect.documents import FIXTURES, GRAPH_FILE, fixture, graph, node, profile
from tests.interop.mutations import mutations


def faults(path):
    found = json.loads(run("markitect", "validate", path, "--json", code=1).stdout)["diagnostics"]
    assert all(each["id"] in each["message"] for each in found if each["id"])
    return [(each["code"], each["id"]) for each in found]


@pytest.mark.parametrize("name", ["memory-profile", "memory-graph"])
def test_the_fixtures_are_valid_as_json_and_as_yaml(name):
    Path("copy.yaml").write_text(yaml.safe_dump(fixture(name)))
    assert validate(fixture(name)) == []
    assert run_json("markitect", "validate", "copy.yaml") == {"valid": True, "diagnostics": []}


def test_diagnostics_name_the_offending_id():
    assert faults(FIXTURES / "markitect-invalid-graph.json") == [
        *[("duplicate_id", "node.a"), ("unknown_kind", "node.b"), ("missing_id", None)],
        *[("dangling_reference", "edge.loose"), ("unknown_kind", "edge.odd")],
        ("unknown_kind", "event.odd"),
    ]
    assert faults(FIXTURES / "markitect-invalid-profile.json") == [
        ("missing_id", None),
        ("unknown_kind", None),
        ("invalid_value", None),
    ]


@pytest.mark.parametrize("document", [[], None, {"schema_version": "markitect.memory.graph.v2"}])
def test_an_unknown_schema_is_an_error(document):
    assert [(d.severity, d.code) for d in validate(document)] == [("error", "unknown_schema")]


def test_phase_memorys_stray_kinds_are_only_warnings():
    found = (
        graph(node("a", kind="knowledge")).diagnostics
        + profile(memory_kinds=["episode"]).diagnostics
    )
    assert [(d.severity, d.code) for d in found] == [("warning", "unknown_kind")] * 2


def test_a_selection_is_checked_against_the_graph_that_it_names():
    selection = {"schema_version": "markitect.memory.selection.v1", "graph": str(GRAPH_FILE)}
    Path("s.json").write_text(json.dumps(selection | {"node_ids": ["constraint.cents", "gone"]}))
    assert faults("s.json") == [("dangling_reference", "gone")]
    Path("s.json").write_text(json.dumps(selection | {"graph": "an-id", "node_ids": ["gone"]}))
    assert [d.code for d in markitect.validate_file(Path("s.json"))] == ["graph_not_read"]


@pytest.mark.parametrize(
    ("answer", "codes"),
    [
        ([], []),
        ([{"code": "theirs", "message": "No."}], ["theirs"]),
        (SimpleNamespace(valid=False, diagnostics=[Diagnostic("error", "x", "No.")]), ["x"]),
        ({"valid": False}, ["delegate"]),
    ],
)
def test_a_delegate_answers_in_place_of_the_local_validator(answer, codes):
    validator = OptionalValidator(SimpleNamespace(validate_memory_graph=lambda graph: answer))
    assert [d.code for d in validate(fixture("markitect-invalid-graph"), validator)] == codes


def test_the_local_validator_answers_when_the_delegate_cannot():
    broken = fixture("markitect-invalid-profile")
    failing = SimpleNamespace(validate_memory_profile=lambda profile: 1 / 0)
    assert validate(broken, OptionalValidator()) == validate(broken)
    assert validate(broken, OptionalValidator(object())) == validate(broken)
    *local, note = validate(broken, OptionalValidator(failing))
    assert (local, note.code) == (validate(broken), "delegate_failed")


@settings(max_examples=400)
@given(st.data())
def test_whatever_validates_can_be_planned_and_imported(data):
    documents = [fixture("memory-profile"), fixture("memory-graph")]
    which = data.draw(st.integers(0, 1))
    documents[which] = data.draw(mutations(documents[which]))
    is_valid = not any(d.severity == "error" for d in validate(documents[which]))
    planned = None
    with suppress(BadInputError):
        rules, nodes = Profile(documents[0]), Graph(documents[1])
        markitect.plan_lifecycle(rules, nodes)
        markitect.candidates_of(nodes)
        planned = markitect.plan_activation("refunds", rules, nodes)
        assert validate(planned.selection) == []
    assert is_valid == (planned is not None)
