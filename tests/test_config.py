"""Settings as people write them: a misspelt name is named, and a quoted number is read."""

from pathlib import Path

import pytest

from mneia_tui import config
from mneia_tui.base import home, settings
from mneia_tui.capture.extractors.call import load_options
from tests.cli.hooks.agent import Agent
from tests.commands import run, run_json
from tests.memories import remember


def save(text):
    home.folder()
    Path(settings.path()).write_text(text)


@pytest.mark.parametrize(
    ("text", "written", "meant"),
    [
        ("[brief]\nbudgit = 4000", "brief.budgit", "brief.budget"),
        ("budgit = 4000", "budgit", "brief.budget"),
        ("budget = 4000", "budget", "brief.budget"),
        ('"brief.budget" = 4000', '"brief.budget"', "brief.budget"),
        ("[Breif]\nBudget = 4000", "Breif.Budget", "brief.budget"),
        ("[app]\nidle-seconds = 4000", "app.idle-seconds", "capture.idle_seconds"),
        ('[semantic]\nmodle = "4000"', "semantic.modle", "semantic.model"),
        ("zebra = 4000", "zebra", "Delete it"),
    ],
)
def test_an_unknown_name_is_named_with_the_nearest(text, written, meant):
    save(text)
    [check] = config.checks()
    assert (check.status, repr(written) in check.message) == ("warn", True)
    assert meant in check.fix
    assert 4000 not in config.values().values()


def test_doctor_and_config_both_name_it(store):
    save("[brief]\nbudgit = 4000")
    for shown in (run("doctor").stdout, run("config").stdout, run("config", "budget").stdout):
        assert "'brief.budgit'" in shown
        assert "Did you mean brief.budget?" in " ".join(shown.split())
    assert "brief.budget" in run_json("config")["warnings"][0]["fix"]
    assert "Did you mean brief.budget?" in run("config", "budgit", "4000", code=2).stderr


def test_a_number_in_quotes_is_that_number(store):
    save(
        '[brief]\nbudget = "4000"\nmargin = "1.5"\n[capture]\nidle_seconds = "60"\n'
        '[extractor]\ndaily_tokens = "20,000"\nmodel = "4"\n'
    )
    assert [check.status for check in config.checks()] == ["ok"]
    assert run_json("brief")["budget"] == config.values()["brief.budget"] == 4000
    assert settings.get("capture.idle_seconds") == 60
    assert (load_options().daily_tokens, load_options().model) == (20_000, "4")
    remember(store, "Never store money as floats")
    assert "Never store money" in str(Agent(store).fire("session-start"))


def test_text_that_is_no_number_is_still_refused():
    save('[brief]\nbudget = "plenty"')
    [check] = config.checks()
    assert (check.status, "brief.budget" in check.message) == ("fail", True)
