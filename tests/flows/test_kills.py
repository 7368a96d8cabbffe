"""Real processes, ended by SIGKILL. Where to die is decided from outside the product."""

import itertools
import multiprocessing
import os
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from mneia_tui import flows
from mneia_tui.flows import Cost, Pack, replay, run_flow
from mneia_tui.memory.bind import bind
from mneia_tui.memory.db import projection
from mneia_tui.memory.store import Store
from tests.commands import MNEIA, run, run_json
from tests.flows.building import (
    KEEP_PACK,
    flow,
    memory,
    packs,
    payloads,
    step,
    write_flow,
)
from tests.memories import remember
from tests.waiting import eventually

WAIT_ONCE = "test -e waiting || { sleep 600 & echo $! > pid; mv pid waiting; wait; }"


@contextmanager
def runner_in_its_step(name):
    with subprocess.Popen([MNEIA, "flow", "run", name, "--run", "1"]) as runner:
        try:
            eventually(Path("waiting").exists)
            yield runner
        finally:
            runner.kill()


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] in (b"", b"Z")


def test_killed_after_injection_it_resumes_with_the_same_pack_and_one_charge(store):
    rule = remember(store, "Store money as cents")
    name = write_flow(step(command=f"{KEEP_PACK}; {WAIT_ONCE}", memory=memory()))
    with runner_in_its_step(name) as runner:
        assert "Another runner" in run("flow", "run", name, "--run", "1", code=1).stderr
    assert runner.returncode == -signal.SIGKILL
    eventually(lambda: has_ended(int(Path("waiting").read_text())))

    later = remember(store, "Round money half to even")
    resumed = run_json("flow", "run", name, "--run", "1")
    (injected,) = payloads(resumed, "memory.injected")
    assert packs() == [injected["pack"]] * 2
    assert injected["pack"]["citations"] == [rule.id]
    assert resumed["budget_total"] == injected["budget"]
    assert [(entry["entry_type"], entry["attempt"]) for entry in resumed["entries"]] == [
        *[("run.started", None), ("step.attempt.started", 1), ("memory.injected", 1)],
        *[("step.attempt.interrupted", 1), ("step.attempt.started", 2), ("step.completed", 2)],
        ("run.completed", None),
    ]

    run("flow", "run", name, "--run", "2")
    assert later.id in packs()[-1]["citations"]
    os.unlink(name)
    assert run_json("flow", "replay", "1") == resumed


def test_ctrl_c_ends_the_step_and_leaves_the_run_resumable(store):
    name = write_flow(step(command=WAIT_ONCE))
    with runner_in_its_step(name) as runner:
        runner.send_signal(signal.SIGINT)
        assert runner.wait() == 130
    eventually(lambda: has_ended(int(Path("waiting").read_text())))
    assert run_json("flow", "run", name, "--run", "1")["outcome"] == "success"


def test_a_process_that_left_its_group_holds_up_the_resume(store):
    Path("detach.py").write_text(
        "import os, time\nos.setsid()\nopen('pid', 'w').write(str(os.getpid()))\n"
        "os.rename('pid', 'waiting')\ntime.sleep(120)"
    )
    detach = f"{shlex.quote(sys.executable)} detach.py"
    name = write_flow(step(command=f"echo >> runs; test -e waiting || {{ {detach} & wait; }}"))
    with runner_in_its_step(name):
        pass
    try:
        assert "still running" in run("flow", "run", name, "--run", "1", code=1).stderr
        assert Path("runs").read_text() == "\n"
    finally:
        os.kill(int(Path("waiting").read_text()), signal.SIGKILL)
    run("flow", "run", name, "--run", "1")


class Changing:
    """No two of its packs are alike, so a second injection could not pass for the first."""

    name = "changing"

    def provide(self, run_id, step, request):
        return Pack({"step": step.id, "unique": os.urandom(8).hex()}, Cost(7, 0, "0.002"))


def at_each_write(store, tick):
    writes = (
        "BEGIN",
        "INSERT INTO journal",
        "INSERT INTO texts",
        "INSERT INTO main.items",
        "COMMIT",
    )
    store.db.set_trace_callback(lambda statement: statement.startswith(writes) and tick())


def at_each_line_of(*endings):
    def arm(store, tick):
        def trace(frame, event, argument):
            if not frame.f_code.co_filename.endswith(endings):
                return None
            if event == "line":
                tick()
            return trace

        sys.settrace(trace)

    return arm


def run_until(point, arm, steps):
    count = itertools.count()
    with Store.open() as store:
        arm(store, lambda: next(count) == point and os.kill(os.getpid(), signal.SIGKILL))
        run_flow(store, steps, str(point), Changing())


def kill_at_every_point(repo, arm, steps):
    """Yields the history of each killed run once it is resumed, and the steps that were over."""
    bind(repo, "acme", "shop")
    for point in itertools.count():
        # A fork has the imports done. No store is open across it.
        runner = multiprocessing.get_context("fork").Process(
            target=run_until, args=(point, arm, steps)
        )
        Path("packs").write_text("")
        runner.start()
        runner.join()
        if runner.exitcode == 0:
            break
        assert runner.exitcode == -signal.SIGKILL
        with Store.open() as store:
            before = flows.RunHistory(store, str(point))
            if not before.outcome:
                run_flow(store, steps, str(point), Changing())
            yield replay(store, str(point)), before
    assert point > 15
    with Store.open() as store:
        assert projection.matches_journal(store.db)


EVERY_MODULE = tuple(str(path) for path in Path(flows.__file__).parent.glob("*.py"))
POINTS = [
    pytest.param(at_each_write, id="writes"),
    pytest.param(at_each_line_of("flows/runner.py"), id="processes"),
    pytest.param(at_each_line_of(*EVERY_MODULE), id="lines", marks=pytest.mark.soak),
]


@pytest.mark.parametrize("arm", POINTS)
def test_killed_at_any_point_each_step_has_one_pack_and_one_charge(repo, arm):
    steps = flow(step("a", memory=memory()), step("b", memory=memory(), dependsOn=["a"]))
    for history, before in kill_at_every_point(repo, arm, steps):
        injected = [payload["pack"] for payload in payloads(history, "memory.injected")]
        assert [pack["step"] for pack in injected] == ["a", "b"]
        assert [pack for pack, _ in itertools.groupby(packs())] == injected
        assert payloads(history, "run.completed") == [
            {"completionReason": "success", "budget_total": Cost(14, 0, "0.004").to_json()}
        ]
        assert len(payloads(history, "step.completed")) == 2
        for pack in injected:
            assert packs().count(pack) <= 1 + before.steps[pack["step"]].is_running


def test_killed_at_any_point_of_a_failure_it_is_recorded_with_its_lesson_once(repo):
    steps = flow(step(command="echo error: disk full; exit 1", memory=memory()))
    for history, _ in kill_at_every_point(repo, at_each_write, steps):
        (end,) = payloads(history, "step.completed")
        assert (history.outcome, history.total) == ("step_failed", Cost(7, 0, "0.002"))
        with Store.open() as store:
            assert store.queue() == [end["lesson"]]
            sources = [said.session for said in store.get(end["lesson"]).evidence]
            assert sources.count(history.subject) == 1
