import subprocess
import sys

import pytest

from mneia_tui.capture.extractors.call import endpoint_for, load_options
from mneia_tui.capture.extractors.routes import (
    NAMES,
    Options,
    choose_extractor,
    offers,
    save_choice,
)
from mneia_tui.errors import BadInputError, UsageError
from tests.capture.extractors.model.server import configure
from tests.capture.extractors.model.stand_in import StandIn

LOCAL = "http://127.0.0.1:11434/v1"


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    made = StandIn(tmp_path / "bin")
    monkeypatch.setenv("PATH", str(made.folder))
    return made


def test_keys_and_clients_on_the_machine_are_no_consent(programs, monkeypatch):
    programs.install("claude")
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    assert choose_extractor().name == "offline"
    configure(url=LOCAL, model="small")
    assert choose_extractor().name == "offline"


@pytest.mark.parametrize("name", NAMES)
def test_a_name_given_for_one_run_beats_the_settings(name):
    configure(name="codex")
    assert choose_extractor(name, client="gemini").name == name.replace("own", "gemini")
    assert choose_extractor().name == "codex"


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(UsageError, match="offline, own, claude-code, codex"):
        choose_extractor("gpt")


def test_a_model_an_address_and_a_key_stay_with_their_route():
    options = Options("openai", "small", LOCAL, "MY_KEY", daily_tokens=7)
    assert options.for_route("openai") == options
    assert options.for_route("anthropic") == Options("anthropic", daily_tokens=7)


@pytest.mark.parametrize(
    ("url", "variable"),
    [
        (None, "OPENAI_API_KEY"),
        ("https://api.openai.com/v1/", "OPENAI_API_KEY"),
        ("http://api.openai.com/v1", None),
        ("https://api.openai.com.example/v1", None),
    ],
)
def test_the_vendors_key_is_assumed_only_at_the_vendors_address(url, variable):
    assert endpoint_for(Options("openai", url=url)).key_variable == variable


@pytest.mark.parametrize(
    "table",
    [
        {"name": "Claude"},
        {"name": ["codex"]},
        {"modle": "small"},
        {"model": "--yolo"},
        {"url": "localhost:11434"},
        {"url": "http://dev:hunter2@localhost/v1"},
        {"url": "http://localhost:99999"},
        {"key_variable": "sk-hunter2"},
        {"daily_tokens": -1},
        {"daily_tokens": True},
        {"chunk_tokens": "8k"},
        {"timeout": float("nan")},
    ],
)
def test_a_bad_setting_is_named_without_its_value_and_offline_still_runs(table):
    configure(**table)
    with pytest.raises(BadInputError, match=f"extractor.{next(iter(table))}") as raised:
        choose_extractor()
    assert "hunter2" not in str(raised.value)
    assert choose_extractor("offline").name == "offline"


def test_a_saved_choice_keeps_its_own_address_and_drops_another_routes():
    configure(name="openai", url=LOCAL, model="small", key_variable="MY_KEY", timeout=9)
    save_choice("offline")
    save_choice("openai")
    assert load_options() == Options("openai", "small", LOCAL, "MY_KEY", timeout=9, actions=True)
    save_choice("anthropic")
    assert load_options() == Options("anthropic", timeout=9, actions=True)


def test_only_usable_routes_are_offered(programs, monkeypatch):
    assert offers(None, {}) == []
    programs.install("codex")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    own, codex, anthropic = offers(None, {})
    assert (own.name, codex.name, anthropic.name) == ("own", "codex", "anthropic")
    assert "also those of your other clients" in codex.readers[0]
    assert "claude-haiku-5-5 at Anthropic. It is billed to the key" in anthropic.readers[0]
    assert not (programs.folder / "run.json").exists()


def test_sessions_that_have_no_reader_of_their_own_are_offered_another(programs):
    programs.install("codex")
    assert offers(None, {"cursor": {}})[0].name == "codex"


def test_of_a_server_on_this_machine_only_what_is_known_is_said():
    configure(url=LOCAL, model="large-cloud")
    (offer,) = offers(None, {})
    assert (offer.name, offer.label) == ("openai", "large-cloud at 127.0.0.1:11434")
    assert "cannot tell whether that server passes it on" in offer.readers[0]


@pytest.mark.parametrize(
    ("name", "loaded"), [("offline", False), ("codex", False), ("openai", True)]
)
def test_httpx_is_imported_only_for_an_http_route(name, loaded):
    code = (
        "import sys; from mneia_tui.capture.extractors import routes\n"
        f"routes.offers(None, {{}}); routes.choose_extractor({name!r})\n"
        "print('httpx' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{loaded}\n"
