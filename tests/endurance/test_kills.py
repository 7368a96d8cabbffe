"""SIGKILL at seeded random moments. `make test-soak` lands over a thousand."""

import os
import random
import signal
import sys
import time
import traceback
from contextlib import ExitStack

import pytest

from mneia_tui.memory.bind import bind
from mneia_tui.memory.db import projection
from mneia_tui.memory.store import Store
from tests.endurance import workloads

OTHERS = (
    workloads.Checkpoint,
    workloads.Install,
    workloads.Flow,
    workloads.Sync,
    workloads.Upgrade,
)
RUNS = [8, pytest.param(200, marks=pytest.mark.soak)]


def in_child(workload, lifetime):
    """Run the work in a fork, whose imports are done, so that kills land in the work itself.

    Returns what it acknowledged, whether it was killed, and for how long it ran.
    """
    reader, writer = os.pipe()
    start = time.monotonic()
    if (child := os.fork()) == 0:
        try:
            sys.stdout = open(os.devnull, "w")  # noqa: SIM115
            workload.act(lambda line: os.write(writer, f"{line}\n".encode()))
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(writer)
    if lifetime is not None:
        time.sleep(lifetime)
        os.kill(child, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    elapsed = time.monotonic() - start
    assert code in (0, -signal.SIGKILL)
    with open(reader) as lines:
        return lines.read().splitlines(), code != 0, elapsed


def survive(kind, kills, repo, folder):
    chance = random.Random(f"{kind.__name__} {kills}")
    bind(repo, "acme", "shop")
    with ExitStack() as stack:
        workload = kind(folder, stack)
        workload.prepare(0)
        done = []
        workload.act(done.append)
        workload.check(done)
        number, span, finishing = 0, 0.0, 2
        while kills or finishing:
            workload.prepare(number := number + 1)
            # Some rounds run whole: they time the work, and show that it recovers.
            whole = not kills or number % 5 == 1
            acknowledged, killed, elapsed = in_child(
                workload, None if whole else chance.uniform(0, span)
            )
            span = elapsed if whole else span
            kills, finishing = kills - killed, finishing - (not kills)
            with Store.open() as store:
                assert store.db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
                assert projection.matches_journal(store.db)
            workload.check(acknowledged)


@pytest.mark.parametrize("kills", RUNS)
@pytest.mark.parametrize("kind", OTHERS)
def test_a_kill_loses_nothing_and_leaves_nothing_half_done(kind, kills, repo, tmp_path):
    survive(kind, kills, repo, tmp_path)


@pytest.mark.parametrize("kills", RUNS)
def test_a_killed_replacement_leaves_one_side_active(kills, repo, tmp_path):
    survive(workloads.Reviewing, kills, repo, tmp_path)
