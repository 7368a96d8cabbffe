import json
import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from mneia_tui.flows import FlowError, load_flow, parse_flow
from tests.commands import run
from tests.flows.building import document, flow, memory, step, write_flow

KERNEL_KEYS = {
    "maxTokensIn": "max_tokens_in",
    "maxTokensOut": "max_tokens_out",
    "maxDollars": "max_dollars",
}
OTHER_SPELLING = KERNEL_KEYS | {kernel: authoring for authoring, kernel in KERNEL_KEYS.items()}


def without(key):
    return {name: value for name, value in memory().items() if name != key}


# Relayflows' seventeen shapes, each with the key at fault.
CASES = [
    (memory(maxTokensIn=7, maxTokensOut=0, maxDollars="0.002"), None),
    (memory(), None),
    (memory(maxTokensIn=2**53 - 1), None),
    (without("scope"), "memory.scope"),
    (memory(scope="run"), "memory.scope"),
    (memory(query=" "), "memory.query"),
    (without("budget"), "memory.budget"),
    (None, "memory"),
    (memory() | {"budget": None}, "memory.budget"),
    (memory(maxTokensIn=None), "memory.budget.maxTokensIn"),
    (memory(maxTokensIn=-1), "memory.budget.maxTokensIn"),
    (memory(maxTokensIn=1.5), "memory.budget.maxTokensIn"),
    (memory(maxTokensIn=2**53), "memory.budget.maxTokensIn"),
    (memory(maxDollars=0.002), "memory.budget.maxDollars"),
    (memory(maxDollars="2e-3"), "memory.budget.maxDollars"),
    (memory() | {"retrieval": "semantic"}, "memory.retrieval"),
    (memory(tokens=7), "memory.budget.tokens"),
]


def respelled(declaration):
    if not (isinstance(declaration, dict) and isinstance(declaration.get("budget"), dict)):
        return declaration
    budget = {OTHER_SPELLING.get(key, key): value for key, value in declaration["budget"].items()}
    return declaration | {"budget": budget}


def read(declaration, dialect, step_type="deterministic"):
    """The compiled declaration, or the keys at fault."""
    try:
        parsed = parse_flow(document(step(type=step_type, memory=declaration)), dialect)
    except FlowError as error:
        return [(problem.step, problem.key) for problem in error.problems]
    return parsed.steps[0].memory.to_json()


@pytest.mark.parametrize("step_type", ["deterministic", "llm", "agent"])
@pytest.mark.parametrize(("declaration", "fault"), CASES)
def test_the_contracts_cases_in_both_dialects(declaration, fault, step_type):
    authored = read(declaration, "authoring", step_type)
    compiled = read(respelled(declaration), "kernel", step_type)
    if fault is None:
        assert authored == compiled == respelled(declaration)
    else:
        assert authored == [("build", fault)]
        assert compiled == [("build", ".".join(KERNEL_KEYS.get(k, k) for k in fault.split(".")))]


def keeps_the_contract(declared):
    """The rules again, written apart from the product's."""
    if not isinstance(declared, dict) or sorted(declared) != ["budget", "query", "scope"]:
        return False
    scope, query, budget = declared["scope"], declared["query"], declared["budget"]
    if scope not in ("script", "agent") or type(query) is not str or not query.strip():
        return False
    return type(budget) is dict and all(
        (type(value) is str and re.match(r"\d+(\.\d+)?\Z", value, re.ASCII))
        if key == "maxDollars"
        else (key in KERNEL_KEYS and type(value) is int and 0 <= value < 2**53)
        for key, value in budget.items()
    )


ODD = st.sampled_from([None, True, -1, 1.0, 2**53, "", " ", "7", "1.", ".5", "1\n", "٣", [], {}])
TOKENS = st.integers(0, 2**53 - 1)
DOLLARS = st.from_regex(r"[0-9]{1,45}(\.[0-9]{1,45})?", fullmatch=True)


@st.composite
def declarations(draw):
    """A valid declaration, and about half of the time one change to it."""
    limits = {"maxTokensIn": TOKENS, "maxTokensOut": TOKENS, "maxDollars": DOLLARS}
    budget = draw(st.fixed_dictionaries({}, optional=limits))
    query = draw(st.text("aé約 :#'", min_size=1))
    declared = memory(query, draw(st.sampled_from(["script", "agent"])), **budget)
    part = draw(st.sampled_from([declared, declared["budget"]]))
    key = draw(st.sampled_from([*declared, *OTHER_SPELLING, "max_tokens", "window"]))
    change = draw(st.sampled_from(["none", "set", "remove"]))
    if change == "set":
        part[key] = draw(ODD | TOKENS | DOLLARS)
    elif change == "remove":
        part.pop(key, None)
    return declared


@settings(max_examples=600)
@given(declarations())
def test_both_dialects_accept_the_same_shapes(declaration):
    authored, compiled = read(declaration, "authoring"), read(respelled(declaration), "kernel")
    if keeps_the_contract(declaration):
        assert authored == compiled == respelled(declaration)
    else:
        assert isinstance(authored, list)
        assert isinstance(compiled, list)
        assert len(authored) == len(compiled)


def test_a_compiled_flow_is_the_same_flow():
    checked = {"type": "output_contains", "value": "ok"}
    written = document(
        step("a", memory=memory(maxDollars="0001.5000"), timeoutMs=5, verification=checked),
        {"id": "b", "type": "agent", "dependsOn": ["a"], "instruction": "Go", "cli": "codex"},
    )
    Path("flow.yaml").write_text(yaml.safe_dump(written))
    compiled = load_flow("flow.yaml").to_json()
    Path("compiled.json").write_text(json.dumps(compiled))
    assert compiled["steps"][0]["memory"]["budget"] == {"max_dollars": "0001.5000"}
    assert compiled["steps"][1]["recovery_mode"] == "reset"
    assert load_flow("compiled.json").digest() == load_flow("flow.yaml").digest()


def test_the_dialects_are_not_mixed():
    kernel_budget = step(memory=memory(max_tokens_in=7))
    assert load_flow(write_flow(kernel_budget)).steps[0].memory.budget.max_tokens_in == 7
    mixed = write_flow(kernel_budget | {"dependsOn": []})
    for name in (mixed, write_flow(kernel_budget, name="flow.yaml")):
        with pytest.raises(FlowError, match="max_tokens_in is maxTokensIn in the authoring"):
            load_flow(name)


def test_check_names_the_step_and_key_of_every_error():
    name = write_flow(
        step("a", dependsOn=["b"], memory=memory(scope="run")),
        step("b", dependsOn=["a", "nowhere"]),
        {"id": "c", "type": "llm", "prompt": "Why?", "memroy": memory()},
        {"type": "deterministic"},
        step("c"),
    )
    problems = json.loads(run("flow", "check", name, "--json", code=1).stdout)["problems"]
    assert [(problem["step"], problem["key"]) for problem in problems] == [
        *[("a", "memory.scope"), ("c", "memroy"), ("#4", "id"), ("#4", "command")],
        *[("c", "id"), ("b", "dependsOn"), ("a", "dependsOn")],
    ]
    assert (
        "step a: memory.scope must be script or agent" in run("flow", "check", name, code=1).stderr
    )


def test_steps_follow_their_dependencies_and_otherwise_the_file():
    steps = flow(step("c", dependsOn=["b"]), step("b"), step("a")).in_order()
    assert [each.id for each in steps] == ["b", "c", "a"]
