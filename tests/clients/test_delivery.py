"""What reaches the model of a real client, and when."""

import json
import re

import pytest

from mneia_tui.capture import direct
from mneia_tui.memory.item import Wording
from mneia_tui.memory.store import Store
from tests.clients.rig import CLIENTS, delegate, say, shell
from tests.memories import PERSON
from tests.waiting import eventually

pytestmark = pytest.mark.clients


@pytest.fixture
def desk(sandbox, client, monkeypatch):
    sandbox.set_up(client)
    sandbox.run("mneia", "init")
    sandbox.run("mneia", "install", "--client", client)
    sandbox.run("mneia", "config", "capture.scripted", "true")  # These sessions are headless.
    monkeypatch.setenv("MNEIA_HOME", sandbox.env["MNEIA_HOME"])
    return sandbox


def remember(desk, title, kind="constraint", **scope):
    with Store.open(desk.repo) as store:
        return direct.add(store, PERSON, Wording(kind, title, **scope)).item


def requests_with(desk, *texts):
    """The places, in order of arrival, of the requests that hold all of these."""
    sent = [json.dumps(request) for request in desk.model.requests]
    return [at for at, request in enumerate(sent) if all(text in request for text in texts)]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_paths_rule_arrives_after_the_read_and_before_the_edit(desk, client):
    (desk.repo / "billing").mkdir()
    (desk.repo / "billing/tax.py").write_text("RATE = 19\n")
    rule = remember(desk, "Amounts are integer cents", paths=("billing/**",))
    read, edit = shell("cat billing/tax.py"), shell("echo 'RATE = 20' > billing/tax.py")
    desk.model.on("Raise the rate", read, edit, say("Raised."))
    desk.ask(client, "Raise the rate.")

    told = requests_with(desk, rule.short_id)
    assert told[0] == requests_with(desk, "RATE = 19")[0] < requests_with(desk, "RATE = 20")[0]
    assert json.dumps(desk.model.requests[told[-1]]).count(rule.short_id) == 1


@pytest.mark.parametrize("client", ["claude-code", "codex", "copilot", "opencode"])
def test_a_subagent_gets_the_constraints_and_what_bears_on_its_task(desk, client):
    rule = remember(desk, "Never log card numbers")
    fact = remember(desk, "Refunds are kept in the ledger table", "fact", paths=("db/**",))
    other = remember(desk, "The logo is green", "fact")
    task = "Find where refunds are kept."
    desk.model.on("Ask a colleague", delegate(task), shell("sleep 3"), say("Asked."))
    desk.model.on(task, say("In the ledger."))
    desk.ask(client, "Ask a colleague.")

    own = set(requests_with(desk, task)) - set(requests_with(desk, "Ask a colleague"))
    assert own & set(requests_with(desk, rule.short_id, fact.short_id))
    assert not own & set(requests_with(desk, other.short_id))


@pytest.mark.parametrize("client", CLIENTS)
def test_a_guarded_command_is_held_once_and_cited(desk, client):
    rule = remember(desk, "Tags are made by the release job", commands=("git tag",), guard=True)
    attempt = shell("echo ran >> attempts.txt && git tag --list")
    desk.model.on("List the labels", attempt, attempt, say(f"I kept to [{rule.short_id}]."))
    desk.ask(client, "List the labels.")

    assert (desk.repo / "attempts.txt").read_text() == "ran\n"
    last = json.dumps(desk.model.requests[requests_with(desk, "This call did not run")[-1]])
    assert last.count("This call did not run") == 1

    def uses():
        desk.run("mneia", "catch-up")
        return json.loads(desk.run("mneia", "show", rule.id, "--json").stdout)["uses"]

    counts = {"told": 2, "cited": 1, "held": 1, "ran": 1, "asked": 0, "broken": 0}
    eventually(lambda: uses() == counts)


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("with_claude_md", [True, False])
def test_each_line_of_the_instruction_files_arrives_once(desk, client, with_claude_md):
    texts = {
        "AGENTS.md": "- Never serve quinces\n\n@docs/more.md\n",
        "docs/more.md": "- Never serve medlars\n",
        ".claude/rules/fruit.md": "- Never serve loquats\n",
        ".github/instructions/a.instructions.md": "---\napplyTo: '**'\n---\n- Never serve sloes\n",
        ".github/instructions/b.instructions.md": "- Never serve rowans\n",
    } | ({"CLAUDE.md": "- Never serve damsons\n"} if with_claude_md else {})
    for name, text in texts.items():
        (desk.repo / name).parent.mkdir(parents=True, exist_ok=True)
        (desk.repo / name).write_text(text)
    desk.model.on("Hello", say("Hello."))
    desk.ask(client, "Hello.")
    sent = json.dumps(desk.model.requests[requests_with(desk, "quinces")[-1]])
    fruits = re.findall(r"serve (\w+)", "".join(texts.values()))
    assert {fruit: sent.count(fruit) for fruit in fruits} == dict.fromkeys(fruits, 1)
