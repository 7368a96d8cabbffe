import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from mneia_tui.base import home as homes
from mneia_tui.base import toml_edit
from mneia_tui.memory import semantic
from mneia_tui.memory.item import Candidate, Wording
from mneia_tui.memory.related import shortlist
from mneia_tui.memory.store import Filter
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall.lookup import find
from tests.commands import MNEIA, run, run_json
from tests.memories import PERSON, remember

MODEL = "Xenova/all-MiniLM-L6-v2"
QUESTION = "How is currency represented?"
# Read before the `home` fixture clears them: they say how this machine reaches the Hub.
HUB_ENVIRONMENT = dict(os.environ)


def modules_loaded_by(*arguments, stdin=""):
    command = [sys.executable, "-v", MNEIA, *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
    return set(re.findall(r"^import '([\w.]+)'", done.stderr, re.M))


def test_without_the_setting_no_model_package_is_loaded(store):
    remember(store, "Store money as integer cents")
    loaded = modules_loaded_by("search", "money")
    assert "mneia_tui.recall.lookup" in loaded
    assert not loaded & {"numpy", "onnxruntime", "huggingface_hub"}


def test_a_hook_never_loads_it_even_when_it_is_set(store):
    remember(store, "Store money as integer cents")
    toml_edit.change_setting("semantic", "model", MODEL)
    payload = json.dumps({"session_id": "a", "cwd": store.binding.root, "prompt": "money"})
    run("catch-up", "--json", code=1)  # So that the hook starts no chores of its own.
    for event in ("session-start", "prompt"):
        loaded = modules_loaded_by("hook", event, "--client", "claude-code", stdin=payload)
        assert "mneia_tui.memory.db.database" in loaded
        assert not loaded & {"numpy", "mneia_tui.memory.semantic"}


def test_a_model_that_is_missing_is_reported_and_words_still_match(store):
    remember(store, "Store money as integer cents")
    toml_edit.change_setting("semantic", "model", "/no/such/model")
    done = run("search", "money")
    assert "integer cents" in done.stdout
    assert "Matching by words alone" in done.stderr


def test_a_folder_that_is_no_model_is_not_saved(store, tmp_path):
    pytest.importorskip("onnxruntime")
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("{}")
    run("config", "semantic.model", tmp_path, code=1)
    assert semantic.chosen_model() is None


@pytest.fixture(scope="session")
def hub_cache(tmp_path_factory):
    """A Hub cache that the real `config` command has fetched the model into."""
    scratch = tmp_path_factory.mktemp("hub")
    environment = HUB_ENVIRONMENT | {"MNEIA_HOME": str(scratch), "HF_HOME": str(scratch / "hf")}
    run("config", "semantic.model", MODEL, env=environment)
    return scratch / "hf"


@pytest.fixture
def money(store, hub_cache):
    """An item, among others, in a store whose person chose the model by its folder."""
    run("config", "semantic.model", next(hub_cache.glob("hub/models--*/snapshots/*")))
    remember(store, "Deploy from the main branch")
    remember(store, "Draw charts on a canvas")
    return remember(store, "Store money as integer cents")


@pytest.mark.models
def test_a_model_named_on_the_hub_is_used_without_the_network(store, hub_cache, monkeypatch):
    item = remember(store, "Store money as integer cents")
    assert run_json("search", QUESTION)["items"] == []
    monkeypatch.setenv("HF_HOME", str(hub_cache))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    run("config", "semantic.model", MODEL)
    assert [found["id"] for found in run_json("search", QUESTION)["items"]] == [item.id]


@pytest.mark.models
def test_search_and_the_shortlist_find_what_shares_no_word(store, money):
    assert find(store, QUESTION, 10) == [money.id]
    assert find(store, QUESTION, 10, Filter(kind="fact")) == []
    assert find(store, "penguin migration in winter", 10) == []
    assert money.id in shortlist(store, Candidate("decision", "Prices are floating point dollars"))


@pytest.mark.models
def test_vectors_follow_edits_and_are_made_once(store, money):
    assert find(store, QUESTION, 10) == [money.id]
    Verdicts(store, PERSON).edit(money.id, Wording("constraint", "Indent with tabs"))
    assert semantic.catch_up(store) == 1
    assert find(store, QUESTION, 10) == []
    assert "by meaning" not in run("catch-up").stdout


@pytest.mark.models
def test_forget_erases_the_vector(store, money):
    def on_disk():
        return b"".join(p.read_bytes() for p in Path(homes.path()).rglob("*") if p.is_file())

    find(store, QUESTION, 10)
    model = semantic._load(semantic.chosen_model())
    vector = model.embed(money.title).astype("float16").tobytes()[:64]
    assert vector in on_disk()
    Verdicts(store, PERSON).forget(money.id)
    assert find(store, QUESTION, 10) == []
    run("catch-up")
    assert vector not in on_disk()
