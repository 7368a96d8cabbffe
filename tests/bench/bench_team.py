"""The team server on loopback: a crowd against two workers, and the cost of a first sync."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from statistics import quantiles

from tests.bench.measure import Figure
from tests.team import postgres
from tests.team.devices import Device, confirmed_items
from tests.team.rig import Server, Team, Wire

CLIENTS = 50
SECONDS = 10
SMALL, LARGE = 10_000, 100_000


def run(scratch):
    environment = dict(os.environ)
    with ExitStack() as stack:
        stack.callback(os.environ.update, environment)
        url, name = None, "SQLite, for want of PostgreSQL"
        if postgres.programs():
            cluster = stack.enter_context(postgres.scratch_cluster(durable=True))
            url, name = cluster.new_database(), "PostgreSQL"
        options = ("--workers", 2, "--rate-limit", 100_000)
        server = stack.enter_context(Server(scratch / "server", url, *options))
        yield from _crowd(Team(server, scratch), name)
        yield from _first_syncs(server, scratch)


def _crowd(team, database):
    server = team.server
    tokens = [server.token(team.workspace, f"dev{number}") for number in range(CLIENTS)]
    devices = [Device(server.endpoint, token, team) for token in tokens]
    pushed, pulled = [], {device: [] for device in devices}

    def ask_for_nothing(device):
        started = time.perf_counter()
        # No handler, no token check and no database: the framework alone.
        assert device.http.get("/empty").status_code == 404
        device.timings.append(("empty", time.perf_counter() - started))

    def work(device):
        pushed.extend(device.push(confirmed_items(1)))
        pulled[device] += [entry["id"] for entry in device.pull()]

    _all_at_once(devices, ask_for_nothing, seconds=2)  # Until both workers are up.
    empty_rate, empty_p95 = _all_at_once(devices, ask_for_nothing)
    rate, p95 = _all_at_once(devices, work)
    for device in devices:
        pulled[device] += [entry["id"] for entry in device.pull()]
    wrong = sum(sorted(ids) != sorted(pushed) for ids in pulled.values())
    yield Figure(
        f"{CLIENTS} clients: how many lost or doubled an entry",
        wrong,
        0,
        unit="",
        detail=f"{len(pushed):,} entries in one project, no error, on {database}",
    )
    yield Figure(
        "requests a second, pushing and pulling / an empty route",
        rate / empty_rate,
        detail=f"{rate:.0f} / {empty_rate:.0f}",
    )
    yield Figure(
        "p95, pushing and pulling / an empty route",
        p95 / empty_p95,
        detail=f"{p95 * 1e3:.0f} ms / {empty_p95 * 1e3:.0f} ms",
    )


def _all_at_once(devices, action, seconds=SECONDS):
    """Requests a second, and their p95. Any failed request raises."""
    started = time.perf_counter()

    def repeat(device):
        device.timings.clear()
        while time.perf_counter() < started + seconds:
            action(device)

    with ThreadPoolExecutor(len(devices)) as pool:
        list(pool.map(repeat, devices))
    timings = [taken for device in devices for _, taken in device.timings]
    return len(timings) / (time.perf_counter() - started), quantiles(timings, n=20)[-1]


def _first_syncs(server, scratch):
    # The small one on either side of the large, so that a change in load weighs on both.
    before, large, after = (
        _first_sync(server, scratch / str(number), entries)
        for number, entries in enumerate((SMALL, LARGE, SMALL))
    )
    for way in ("sending", "receiving"):
        small = (before[way] + after[way]) / 2
        yield Figure(
            f"first sync, {way}: {LARGE:,} entries / {SMALL:,}",
            large[way] / small,
            12,
            detail=f"{large[way]:.1f} s / {small:.1f} s",
        )
    yield Figure(f"requests in an idle sync, at {LARGE:,} entries", large["idle"], 1, unit="")


def _first_sync(server, folder, entries):
    with closing(Team(server, folder)) as team:
        dev, teammate = team.member("dev"), team.member("teammate")
        for _ in range(entries // 2000):
            dev.store.record(*confirmed_items(1000))
        # With an item of their own, the newcomer has contradictions to look for.
        teammate.remember("Store money as integer cents")
        cost = {}
        for way, machine in (("sending", dev), ("receiving", teammate)):
            started = time.perf_counter()
            synced = machine.sync()
            cost[way] = time.perf_counter() - started
            assert max(synced.sent, synced.received) == entries
        teammate.sync(wire := Wire())
        return cost | {"idle": len(wire.routes)}
