import sqlite3
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mneia_tui.errors import MneiaError, NotFoundError, StoreError, UsageError
from mneia_tui.memory import binding, journal, transfer
from mneia_tui.memory.binding import Binding
from mneia_tui.memory.db import journal_rows, migrations, projection
from mneia_tui.memory.records import ALL_ITEMS
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from tests.memories import PERSON, SCRIPT, propose, remember, titles

TITLES = ("Use tabs", "Do not use tabs", "Use spaces", "Cache for 5 minutes", "Cache for 9 minutes")
STEPS = st.tuples(
    st.sampled_from(
        [
            "propose",
            "propose",
            "confirm",
            "edit",
            "reject",
            "retire",
            "skip",
            "old",
            "new",
            "both",
            "undo",
            "forget",
        ]
    ),
    st.sampled_from((PERSON, SCRIPT)),
    st.integers(0, 20),
)


def take(store, verb, actor, number):
    verdicts, ids, title = (
        Verdicts(store, actor),
        store.ids(ALL_ITEMS),
        TITLES[number % len(TITLES)],
    )
    if verb == "propose" or not ids:
        return propose(store, title, ("constraint", "fact")[number % 2])
    item = store.get(ids[number % len(ids)])
    if verb == "edit":
        return verdicts.edit(item.id, replace(item.wording, title=title))
    if verb in ("old", "new", "both"):
        return verdicts.choose(item.id, verb)
    return verdicts.undo() if verb == "undo" else getattr(verdicts, verb)(item.id)


@settings(max_examples=40)
@given(st.lists(STEPS, min_size=4, max_size=25))
def test_replaying_the_journal_gives_the_same_items(tmp_path, steps):
    def fresh():
        return Store(Binding(str(tmp_path), "acme", "shop", journal.new_id()))

    with fresh() as store, fresh() as copy:
        for verb, actor, number in steps:
            vouched = [i for i in store.items(store.ids()) if i.confirmed and i.confirmed.by_person]
            with suppress(MneiaError):
                take(store, verb, actor, number)
            for item in vouched if actor is SCRIPT or verb == "propose" else ():
                now = store.get(item.id)
                assert (now.wording, now.confirmed, now.is_live) == (
                    item.wording,
                    item.confirmed,
                    True,
                )
        assert projection.matches_journal(store.db)
        transfer.absorb(copy, journal_rows.after(store.db, 0))
        assert copy.items(copy.ids(ALL_ITEMS)) == store.items(store.ids(ALL_ITEMS))
        assert copy.queue() == store.queue()


def test_tables_that_drift_from_the_journal_are_noticed(store):
    remember(store, "Use tabs")
    store.db.execute("UPDATE items SET status = 'retired'")
    assert not projection.matches_journal(store.db)


@pytest.mark.parametrize("change", ["UPDATE journal SET type = 'x'", "DELETE FROM journal"])
def test_the_journal_is_append_only(store, change):
    remember(store, "Use tabs")
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        store.db.execute(change)


WRITER = """
import sys
from mneia_tui.capture.direct import add
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.item import Wording
from mneia_tui.memory.store import Store
sys.stdin.read()
for n in range(10):
    with Store.open() as store:
        add(store, Actor("dev", "script"), Wording("fact", f"w{sys.argv[1]}x{n}"))
"""


def test_processes_that_create_and_write_one_store_at_once_lose_nothing(repo):
    from mneia_tui.memory.bind import bind

    bind(repo)
    command = [sys.executable, "-c", WRITER]
    writers = [subprocess.Popen([*command, str(n)], stdin=subprocess.PIPE) for n in range(4)]
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 4
    with Store.open() as store:
        assert len(set(titles(store, store.ids()))) == 40
        assert projection.matches_journal(store.db)


def test_a_store_from_a_later_version_is_refused_unchanged(store):
    remember(store, "Use tabs")
    store.db.execute("PRAGMA user_version = 999")
    store.close()
    path = Path(binding.store_path(store.binding))
    before = path.read_bytes()
    with pytest.raises(StoreError, match="later mneia"):
        Store.open()
    assert path.read_bytes() == before


def test_an_upgrade_is_backed_up_first_and_is_all_or_nothing(store, monkeypatch):
    item = remember(store, "Use tabs")
    released = migrations.MIGRATIONS
    monkeypatch.setattr(migrations, "MIGRATIONS", (*released, ("CREATE TABLE a (b)", "NONSENSE")))
    with pytest.raises(StoreError):
        Store.open()
    monkeypatch.setattr(migrations, "MIGRATIONS", (*released, ("CREATE TABLE a (b)",)))
    with Store.open() as upgraded:
        assert upgraded.get(item.id) == item
    backup = sqlite3.connect(
        Path(binding.backups_folder(store.binding), f"format-{len(released)}.db")
    )
    assert backup.execute("PRAGMA user_version").fetchone() == (len(released),)
    assert backup.execute("SELECT title FROM items").fetchall() == [("Use tabs",)]
    backup.close()


def test_any_unique_prefix_names_an_item(store):
    ids = [propose(store, f"w{n}", "fact").id for n in range(17)]
    shared = next(i[0] for i in ids if sum(other[0] == i[0] for other in ids) > 1)
    assert store.get(f"[{ids[0][:8].upper()}]").id == ids[0]
    with pytest.raises(UsageError, match="several"):
        store.get(shared)
    for unknown in ("", "%", "zz"):
        with pytest.raises(NotFoundError):
            store.get(unknown)


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("不要在请求路径上使用缓存", "缓存"),
        ("決済の設定は環境変数に置く", "設定"),
        ("Keep retry_policy in one module", "retryPolicy"),
        ("Keep retryPolicy in one module", "retry_policy"),
        ("Keep retryPolicy in one module", 'what is our "retry-policy" (OR NOT)?'),
    ],
)
def test_short_words_and_identifiers_are_found(store, title, query):
    remember(store, "Something else entirely")
    item = remember(store, title)
    assert store.search(query) == [item.id]


def test_a_transaction_that_fails_leaves_no_trace_in_what_is_read_next(store):
    item = remember(store, "Store money as integer cents")

    def retire_and_fail():
        with store.transaction():
            assert Verdicts(store, PERSON).retire(item.id).item.status == "retired"
            raise InterruptedError

    with pytest.raises(InterruptedError):
        retire_and_fail()
    with store.transaction():
        assert store.get(item.id).status == "active"
