"""Write this version's store as a fixture: `python -m tests.compatibility.write_store`.

Run it once for each new format. A fixture that exists is never written again.
"""

import json
import os
import shutil
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.memory import binding
from mneia_tui.memory.bind import bind
from mneia_tui.memory.db import journal_rows, migrations
from mneia_tui.memory.records import ALL_ITEMS
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall import brief
from mneia_tui.recall.request import Request
from tests.capture.sessions import write_session
from tests.commands import git, run
from tests.memories import PERSON, SCRIPT, propose, remember

STORES = Path(__file__).with_name("stores")
SAID = [("user", "Never store money as floats."), ("assistant", "Understood.")]


def fill(store):
    verdicts = Verdicts(store, PERSON)
    rule = store.get(checkpoint(store, write_session("session.jsonl", SAID)).new[0])
    verdicts.edit(rule.id, replace(rule.wording, title="Store money as cents", body="整数で"))
    remember(store, "Use tabs")
    verdicts.choose(propose(store, "Do not use tabs").id, "new")
    remember(store, "Pin versions", by=SCRIPT)
    verdicts.reject(propose(store, "Skip the tests").id, "No")
    verdicts.retire(remember(store, "Deploy on Fridays", "decision").id)
    verdicts.forget(remember(store, "A private matter", "fact").id)
    propose(store, "Who approves refunds?", "open_question")
    verdicts.skip(propose(store, "Polling the bank", "dead_end").id)
    verdicts.confirm(propose(store, "Sign every commit").id)
    verdicts.undo()
    run("handoff", "Finish the refunds")
    step = {"id": "a", "type": "deterministic", "command": "true"}
    step["memory"] = {"scope": "script", "query": "money", "budget": {"maxTokensIn": 300}}
    Path("flow.json").write_text(json.dumps({"version": "0.1.0", "name": "f", "steps": [step]}))
    run("flow", "run", "flow.json", "--run", "1")
    return brief.deliver(store.db, store.binding, Request("money"), PERSON)


def main():
    target = STORES / f"format-{len(migrations.MIGRATIONS)}.db"
    assert not target.exists(), f"{target.name} is released, and stays as it is."
    STORES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="shop-") as scratch, chdir(scratch):
        now = "2026-01-05T12:00:00Z"
        os.environ.update(HOME=f"{scratch}/home", MNEIA_HOME=f"{scratch}/home/.mneia", USER="dev")
        os.environ.update(MNEIA_NOW=now)
        git("init", "-b", "main")
        with Store(bind(".", "acme", "shop")) as store:
            pack = fill(store)
            expected = {
                "now": now,
                "items": [item.to_json() for item in store.items(store.ids(ALL_ITEMS))],
                "entries": [entry.id for entry in journal_rows.after(store.db, 0)],
                "pack": {"id": pack.id, "text": brief.text_of(pack)},
            }
            store.db.execute("VACUUM")
        shutil.copy(binding.store_path(store.binding), target)
    target.with_suffix(".json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
