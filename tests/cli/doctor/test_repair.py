import random
import shutil
import sqlite3
from pathlib import Path

import pytest

from mneia_tui.base import clock
from mneia_tui.errors import StoreBusyError, StoreError
from mneia_tui.memory import transfer
from mneia_tui.memory.binding import backups_folder, store_path
from mneia_tui.memory.db import journal_rows, pages
from mneia_tui.memory.entries import FORGOTTEN
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.repair import diagnose, keep_daily, newest_first, repair
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from tests.commands import run
from tests.memories import PERSON, SCRIPT, remember

PAGE = 4096


def fill(store, numbers):
    with store.transaction():
        for n in numbers:
            remember(store, f"Keep table t{n} private", body="é long body " * (400 * (n % 9 == 0)))


def entries(binding):
    with Store(binding) as store:
        return {entry.id: entry.to_json() for entry in journal_rows.after(store.db, 0)}


def overwrite(file, start, length=PAGE):
    with file.open("r+b") as opened:
        opened.seek(start)
        opened.write(random.Random(start).randbytes(length))


def root_of(file, table):
    db = sqlite3.connect(file)
    (page,) = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", (table,)).fetchone()
    db.close()
    return (page - 1) * PAGE


@pytest.fixture
def file(store):
    """A closed store of 60 items, of which its backup holds 30."""
    fill(store, range(30))
    keep_daily(store)
    fill(store, range(30, 60))
    store.close()
    return Path(store_path(store.binding))


def kept(binding):
    return list(Path(backups_folder(binding)).glob("damaged-*.sqlite"))


@pytest.mark.parametrize("part", ["header", "journal", "texts", "items", "item_words_data"])
def test_every_entry_behind_a_ruined_page_is_salvaged(store, file, part):
    before = entries(store.binding)
    shutil.rmtree(backups_folder(store.binding))
    overwrite(file, 0 if part == "header" else root_of(file, part))
    damaged = file.read_bytes()

    assert diagnose(store.binding).remedy == "salvage"
    assert "could not be read" not in repair(store.binding)

    assert diagnose(store.binding).check.status == "ok"
    assert entries(store.binding) == before
    assert [copy.read_bytes() for copy in kept(store.binding)] == [damaged]


def test_a_brief_that_was_told_twice_is_salvaged_with_its_text_both_times(store):
    remember(store, "Keep tables private")
    told = [run("brief").stdout.strip() for _ in range(2)]
    store.close()
    overwrite(Path(store_path(store.binding)), 0)
    repair(store.binding)
    packs = [e for e in entries(store.binding).values() if e["type"] == "memory.injected"]
    assert [pack["text"]["text"] for pack in packs] == told


@pytest.mark.parametrize("left", [0, 0.5, 0.9])
def test_a_cut_file_is_made_up_from_the_backup(store, file, left):
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * left)])
    assert "mneia doctor --repair" in run("doctor", code=1).stdout
    assert "from the backup daily-" in run("doctor", "--repair").stdout
    with Store(store.binding) as mended:
        assert len(mended.ids()) >= (45 if left == 0.9 else 30)
        assert mended.get(mended.search("t7")[0]).confirmed.by_person
    assert "Nothing was repaired" in run("doctor", "--repair").stdout


def test_random_damage_always_ends_in_a_sound_store(store, file):
    whole = file.read_bytes()
    chance = random.Random(8)
    repairs = 0
    for _ in range(25):
        file.write_bytes(whole)
        for _ in range(3):
            overwrite(file, chance.randrange(100, len(whole)), chance.choice([1, 40, PAGE]))
        repairs += bool(repair(store.binding))
        assert diagnose(store.binding).check.status == "ok"
        with Store(store.binding) as mended:
            assert len(mended.items(mended.ids())) >= 30
    assert repairs > 15


def test_commits_that_are_only_in_the_log_are_read(store, tmp_path):
    remember(store, "Only in the log")
    file = Path(store_path(store.binding))
    copy, log = shutil.copy(file, tmp_path), shutil.copy(f"{file}-wal", tmp_path)
    assert "Only in the log" not in str(list(pages.rows(Path(copy), tmp_path / "none")))
    assert "Only in the log" in str(list(pages.rows(Path(copy), Path(log))))


def test_tables_that_differ_from_the_journal_are_rebuilt(store):
    item = remember(store, "Never push to main")
    store.db.execute("UPDATE items SET title = 'Always push to main'")
    assert "differ from what the journal says" in run("doctor", code=1).stdout
    assert "Rebuilt" in run("doctor", "--repair").stdout
    assert store.db.execute("SELECT title FROM items").fetchone()[0] == item.title
    assert len(kept(store.binding)) == 1


def test_a_store_that_is_open_elsewhere_is_not_replaced(store, file):
    overwrite(file, root_of(file, "items"))
    with Store(store.binding), pytest.raises(StoreBusyError, match="Quit the app"):
        repair(store.binding)


def test_forgetting_reaches_the_kept_file(store, file, home):
    overwrite(file, 0)
    repair(store.binding)
    with Store(store.binding) as mended:
        Verdicts(mended, PERSON).forget(mended.search("t41")[0])
    assert not any(b"t41" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_an_item_that_outlived_a_scripts_forget_is_salvaged_with_its_words(store):
    item = remember(store, "Keep tables private")
    transfer.absorb(store, [Entry(FORGOTTEN, SCRIPT, item=item.id, version=9)])
    store.close()
    overwrite(Path(store_path(store.binding)), 0)

    repair(store.binding)

    with Store(store.binding) as repaired:
        assert repaired.get(item.id) == item


def test_what_was_lost_comes_back_before_what_was_written_since(store, monkeypatch):
    remember(store, "Keep tables private")
    store.set_local("position", 7)
    keep_daily(store)
    store.close()
    Path(store_path(store.binding)).unlink()
    monkeypatch.setenv("MNEIA_NOW", clock.days_ago(-1))
    with Store(store.binding) as emptied:
        latest = remember(emptied, "Pin versions")
        keep_daily(emptied)

    repair(store.binding)

    with Store(store.binding) as repaired:
        assert repaired.local("position") == 7
        assert Verdicts(repaired, PERSON).undo().item.id == latest.id


def test_backups_roll_and_a_damaged_store_makes_none(store, monkeypatch):
    fill(store, range(3))
    for day in (1, 2, 2, 3, 4):
        monkeypatch.setenv("MNEIA_NOW", f"2026-01-0{day}T09:00:00Z")
        keep_daily(store)
    store.close()
    overwrite(file := Path(store_path(store.binding)), root_of(file, "wordings"))
    monkeypatch.setenv("MNEIA_NOW", "2026-01-05T09:00:00Z")
    with Store(store.binding) as damaged, pytest.raises((StoreError, sqlite3.DatabaseError)):
        keep_daily(damaged)
    assert sorted(path.stem[-1] for path in newest_first(store.binding)) == ["2", "3", "4"]
