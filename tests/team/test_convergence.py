"""Three machines work and sync in any order, over a wire that loses replies."""

import os
import random
from contextlib import suppress
from dataclasses import replace

import pytest

from mneia_tui.errors import NetworkError, NotFoundError, RefusedError
from mneia_tui.memory.db import projection
from mneia_tui.memory.records import ALL_ITEMS
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.team import protocol
from tests.memories import propose, remember
from tests.team.rig import Wire

SEEDS = int(os.environ.get("MNEIA_TEST_SEEDS", "4"))
STEPS = 150
TITLES = [
    *(f"Store sessions in {place}" for place in ("Redis", "Postgres", "MySQL")),
    *(f"The timeout is {seconds} seconds" for seconds in (5, 30, 60)),
    *("Use tabs", "Do not use tabs", "Keep cents", "Deploy from main", "Lint on save"),
]


def work(machine, chance):
    store = machine.store
    verdicts = Verdicts(store, machine.script if chance.random() < 0.25 else machine.person)
    title, ids = chance.choice(TITLES), store.ids(ALL_ITEMS)
    item = store.get(chance.choice(store.queue() + ids[:6])) if ids else None
    moves = [
        lambda: remember(store, title, by=verdicts.actor),
        lambda: propose(store, title),
        lambda: verdicts.confirm(item.id),
        lambda: verdicts.edit(item.id, replace(item.wording, title=title)),
        lambda: verdicts.choose(item.id, chance.choice(["old", "new", "both"])),
        lambda: verdicts.retire(item.id, "private reason"),
        lambda: verdicts.reject(item.id),
        lambda: verdicts.skip(item.id),
        lambda: verdicts.forget(item.id),
        verdicts.undo,
    ]
    weights = [4, 2, 3, 5, 5, 1, 1, 1, 1, 4] if item else [1] + [0] * 9
    with suppress(RefusedError, NotFoundError):
        chance.choices(moves, weights)[0]()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_all_three_end_equal(team, monkeypatch, seed):
    chance = random.Random(seed)
    machines = [team.member(name) for name in ("dev", "teammate", "lead")]
    # Entries are ordered by id where nothing else orders them, so ids must follow the seed too.
    monkeypatch.setattr("os.urandom", random.Random(seed).randbytes)
    monkeypatch.setattr(protocol, "MAX_ENTRIES", 5)
    sent, lost = "", 0
    for _ in range(STEPS):
        machine = chance.choice(machines)
        if chance.random() < 0.7:
            work(machine, chance)
            continue
        try:
            machine.sync(wire := Wire(lambda _route: chance.random() < 0.2))
        except NetworkError:
            lost += 1
        sent += wire.sent
    machines.append(team.member("latecomer"))
    team.settle()

    assert lost
    assert machines[0].shared()
    assert "private reason" not in sent
    for machine in machines:
        assert machine.shared() == machines[0].shared()
        assert projection.matches_journal(machine.store.db)
        for item in machine.store.items(machine.shared()):
            assert item.status != "disputed" or item.sides or item.conflicts_with
