"""Entries that were written elsewhere, and may be malformed."""

from pathlib import Path

import pytest

from mneia_tui.base import home
from mneia_tui.errors import BadInputError
from mneia_tui.memory import entries, journal, transfer
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.repair import diagnose
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from tests.memories import PERSON, SCRIPT, propose, remember


@pytest.mark.parametrize("data", [{"claimed_by": 5}, {"items": "a"}, {"merged": [["a"]]}])
def test_data_of_the_wrong_type_is_refused(store, data):
    fields = store.history(remember(store, "Use cents").id).entries[0].to_json()
    with pytest.raises(BadInputError, match="malformed"):
        transfer.parse_entry(fields | {"data": fields["data"] | data})


@pytest.mark.parametrize("number", ["nan", "inf"])
def test_a_number_that_json_lacks_does_not_damage_the_store(store, number):
    item = remember(store, "Use cents")
    transfer.absorb(store, [Entry("step.ended", SCRIPT, {"seconds": [float(number)]})])

    assert journal_rows.latest(store.db, 1)[0].data == {"seconds": [None]}
    assert Verdicts(store, PERSON).forget(item.id).outcome == "forgotten"
    assert diagnose(store.binding).check.status == "ok"


def test_a_long_chain_of_overruled_stances_is_replayed(store):
    item = remember(store, "Use cents")
    chain = store.history(item.id).heads
    for _ in range(200):
        after = [chain[-1].id] * 2
        stance = entries.stance(entries.RETIRED, item.id, SCRIPT, item.wording, "retired", after)
        stance.version = chain[-1].version + 1
        chain.append(stance)
    transfer.absorb(store, chain)
    assert store.get(item.id) == item


def test_items_that_are_forgotten_together_are_erased_in_one_pass(store):
    def erase(count):
        items = [propose(store, f"Keep table t{count}x{n} private") for n in range(count)]
        told = [
            Entry(journal.MEMORY_INJECTED, SCRIPT, {"items": [item.id]}, {"text": item.title})
            for item in items
        ]
        gone = [Entry(entries.FORGOTTEN, PERSON, item=item.id, version=9) for item in items]
        statements = []
        store.db.set_trace_callback(statements.append)
        transfer.absorb(store, [*told, *gone])
        return sum(statement.startswith("WITH naming") for statement in statements)

    assert (erase(1), erase(5)) == (1, 1)
    assert "Keep table" not in str([entry.text for entry in journal_rows.after(store.db, 0)])


@pytest.mark.parametrize("content", ["", "[]", '{"type": "memory.injected"}'])
def test_a_damaged_file_in_the_spool_is_put_aside(store, content):
    folder = Path(home.folder("spool", store.binding.key))
    (folder / "a.json").write_text(content)
    Store(store.binding).close()
    assert [path.name for path in folder.iterdir()] == ["a.json.damaged"]
