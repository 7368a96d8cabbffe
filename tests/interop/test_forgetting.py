"""`forget`, judged by the bytes of everything under MNEIA_HOME."""

import os
from pathlib import Path

from mneia_tui.base import home as homes
from mneia_tui.interop import archive
from mneia_tui.interop.importing import import_paths
from mneia_tui.memory.db import database
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall import handoff, staleness
from tests.commands import run, run_json
from tests.memories import PERSON, propose, remember
from tests.recall.staleness.checkout import commit, write

WORD = "zanzibar"


def files_holding(word):
    found = (path for path in Path(homes.path()).rglob("*") if path.is_file())
    return {path.parent.name for path in found if word.encode() in path.read_bytes().lower()}


def test_forget_leaves_the_words_nowhere(store):
    write(f"{WORD}.py", f"HOST = '{WORD} one'\n")
    commit()
    item = remember(store, f"The host is set in {WORD}.py", body=f"Ask {WORD} first.")
    kept = remember(store, "Never store money as floats")
    propose(store, "Maybe shard the ledger")
    os.remove(f"{WORD}.py")
    staleness.check(store)
    pack = run_json("brief", "find the host")["pack"]
    made = run_json("handoff", "Carry on")["id"]
    run("pickup")
    database.back_up(store.db, store.binding, "before")
    assert files_holding(WORD) == {"stores", store.binding.key}

    Verdicts(store, PERSON).forget(item.id)
    assert files_holding(WORD) == set()
    assert "erased" in run("brief", "--replay", pack).stdout
    assert "erased" in run("pickup", made).stdout
    assert WORD not in run("export").stdout
    run("catch-up")
    assert files_holding(WORD) == set()
    assert store.search("floats") == [kept.id]


def test_an_older_export_does_not_bring_the_words_back(store):
    item = remember(store, f"The host is {WORD}")
    handoff.create(store, PERSON, "Carry on")
    # As if the handoff had been made on another machine: it is new to this store.
    made = handoff.create(store, PERSON, "And then").id
    Path("old.json").write_text(archive.render(store).replace(made, "f" * 32))
    Verdicts(store, PERSON).forget(item.id)
    import_paths(store, [Path("old.json")])
    assert store.ids() == []
    assert files_holding(WORD) == set()
