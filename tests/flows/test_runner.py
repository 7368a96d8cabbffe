import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from mneia_tui.errors import RefusedError
from mneia_tui.flows import run_flow
from mneia_tui.memory.bind import bind
from mneia_tui.memory.store import Store
from mneia_tui.memory.transfer import absorb
from mneia_tui.memory.verdicts import Verdicts
from tests.commands import MNEIA, run, run_json
from tests.flows.building import KEEP_PACK, Fixed, flow, memory, packs, payloads, step, write_flow
from tests.memories import PERSON, remember

DOCS = Path(__file__).parents[2] / "docs"
ID = r"\b[0-9a-f]{8}\b"


def reasons(history):
    return [end["completionReason"] for end in payloads(history, "step.completed")]


def test_steps_run_in_order_in_the_root_and_a_finished_run_stays_finished(store, repo, monkeypatch):
    monkeypatch.setenv("RELAYFLOW_MEMORY", "of an outer run")
    (repo / "src").mkdir()
    monkeypatch.chdir("src")
    steps = flow(
        step("b", "echo b >> order", dependsOn=["a"]),
        step("a", 'cat; echo "a$RELAYFLOW_MEMORY" >> order'),
    )
    first = run_flow(store, steps, "1").to_json()
    assert run_flow(store, steps, "1").to_json() == first
    assert (first["outcome"], (repo / "order").read_text()) == ("success", "a\nb\n")


def test_retries_and_a_resumed_failure_reuse_the_pack(store):
    provider = Fixed()
    flaky = step(command=f"{KEEP_PACK}; test -e fixed", memory=memory(), maxIterations=2)
    steps = flow(flaky, step("after", "touch after", dependsOn=["build"]))
    assert run_flow(store, steps, "1", provider).outcome == "step_failed"
    assert not Path("after").exists()
    Path("fixed").touch()
    history = run_flow(store, steps, "1", provider)
    assert reasons(history) == ["worker_error", "worker_error", "success", "success"]
    assert (len(packs()), provider.calls, history.total.tokens_in) == (3, 1, 7)


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("echo ready; head -c 900000 /dev/zero", "success"),
        ("echo waiting", "verification_failed"),
        ("echo ready; kill $$", "worker_error"),
    ],
)
def test_output_is_verified_in_full_and_kept_in_part(store, command, reason):
    checked = step(command=command, verification={"type": "output_contains", "value": "ready"})
    (end,) = payloads(run_flow(store, flow(checked), "1"), "step.completed")
    assert end["completionReason"] == reason
    assert len(end["stdout"]) <= 8000


def test_a_step_is_stopped_when_its_time_is_up(store):
    history = run_flow(store, flow(step(command="sleep 600 & wait", timeoutMs=50)), "1")
    assert reasons(history) == ["timeout"]


def test_a_pack_too_large_for_the_environment_fails_the_step(store):
    history = run_flow(store, flow(step(memory=memory())), "1", Fixed(content="x " * 2_000_000))
    assert "could not start" in payloads(history, "step.completed")[0]["error"]


def test_an_imported_run_of_the_same_name_is_not_mixed_in(store, tmp_path):
    steps = flow(step(memory=memory()))
    own = run_flow(store, steps, "🧑‍💻 1", Fixed()).to_json()
    (tmp_path / "other").mkdir()
    with Store(bind(tmp_path / "other", "acme", "shop")) as other:
        absorb(store, run_flow(other, steps, "🧑‍💻 1", Fixed()).entries)
    assert run_flow(store, steps, "🧑‍💻 1").to_json() == own


def test_a_changed_flow_is_not_resumed(store):
    run_flow(store, flow(step(command="false")), "1")
    with pytest.raises(RefusedError, match="has changed"):
        run_flow(store, flow(step(command="touch ran")), "1")
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "more", [{"type": "llm"}, {"cwd": "src"}, {"verification": {"type": "json_schema"}}]
)
def test_what_the_runner_cannot_honour_is_refused_before_anything_runs(store, more):
    with pytest.raises(RefusedError, match="flow inject"):
        run_flow(store, flow(step("a"), step("b", **more)), "1")
    assert not Path("packs").exists()


def test_a_failure_leaves_one_dead_end_without_secrets_or_home_paths(store, home):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    Path("said").write_text(f"\x1b[31merror: {home}/x refused {token}\x1b[0m\nSee the manual.\n")
    name = write_flow(step(command="cat said >&2; exit 3"))
    for run_id in ("1", "2"):
        assert token not in run("flow", "run", name, "--run", run_id, code=1).stdout
    (item,) = store.items(store.queue())
    assert (item.kind, item.status) == ("dead_end", "pending")
    assert item.title == "Step build of nightly failed: error: ~/x refused [REDACTED]"
    assert [said.source for said in item.evidence] == ["run 1, step build", "run 2, step build"]
    assert not any(token.encode() in p.read_bytes() for p in home.rglob("*") if p.is_file())

    Verdicts(store, PERSON).reject(item.id)
    run("flow", "run", name, "--run", "3", code=1)
    assert store.queue() == []


def test_only_ids_that_the_step_singles_out_are_citations(store):
    used = remember(store, "Store money as cents")
    remember(store, "Log every money transfer")
    unasked = remember(store, "Indent with tabs")
    command = f'printf %s "$RELAYFLOW_MEMORY"; echo [{used.short_id}] [{unasked.short_id}]'
    history = run_flow(store, flow(step(command=command, memory=memory())), "1")
    assert payloads(history, "step.completed")[0]["cited"] == [used.id]


def test_a_pack_reaches_its_step_as_text_in_any_locale(store):
    title = "Money in € is $(touch pwned) `touch pwned` 金額"
    remember(store, title)
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run("flow", "run", write_flow(step(memory=memory())), "--run", "1", env=plain)
    assert title in packs()[0]["text"]
    assert not Path("pwned").exists()


def test_the_example_runs_as_the_manual_says(store):
    def general(text):
        return re.sub(rf"{ID}|[1-9]\d+(?= tokens)", "…", text)

    shutil.copy(DOCS / "examples" / "release.flow.yaml", ".")
    manual = (DOCS / "flows.md").read_text()
    session = re.search(r"```console\n(.*?)```", manual, re.DOTALL)[1]
    ids = {}
    for command, shown in re.findall(r"^\$ mneia (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
        arguments = [ids.get(word, word) for word in shlex.split(command)]
        done = subprocess.run([MNEIA, *arguments], capture_output=True, text=True, input="")
        assert bool(done.returncode) == ("mneia: " in shown)
        if shown:
            printed = done.stdout + done.stderr
            assert general(printed) == general(shown)
            ids |= dict(zip(re.findall(ID, shown), re.findall(ID, printed), strict=True))

    (lesson,) = store.ids()
    assert payloads(run_json("flow", "replay", "2"), "step.completed")[0]["cited"] == [lesson]
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], {})
    assert run_json("flow", "replay", "nightly-7")["budget_total"]["dollars"] == "0.003"


def test_the_example_keeps_failing_until_its_lesson_is_confirmed(store):
    for run_id in ("1", "2"):
        run("flow", "run", DOCS / "examples" / "release.flow.yaml", "--run", run_id, code=1)
    assert len(store.queue()) == 1
