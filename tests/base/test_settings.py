from pathlib import Path

import pytest

from mneia_tui.base import home, settings, toml_edit
from mneia_tui.errors import BadInputError, RefusedError
from tests.commands import run_json


def saved(content):
    home.folder()
    path = Path(settings.path())
    path.write_bytes(content)
    return path


def test_a_change_keeps_the_rest_of_the_file():
    path = saved(b'# mine\n[brief]  # size\nbudget = 900\n\n[app]\ntheme = "nord"\n')
    toml_edit.change_setting("brief", "budget", 4000)
    toml_edit.change_setting("brief", "margin", 1.5)
    toml_edit.change_setting("app", "theme", None)
    toml_edit.change_setting("keys", "skip", "n")
    assert path.read_text() == (
        '# mine\n[brief]  # size\nbudget = 4000\nmargin = 1.5\n\n[app]\n\n[keys]\nskip = "n"\n'
    )


@pytest.mark.parametrize(
    "form",
    [
        b"brief = { budget = %d }\n",
        b"brief.budget = %d\n",
        b'["brief"]\n  budget = %d  # tokens\n',
        b'note = """\n[brief]\n"""\n[brief]\nbudget = %d',
    ],
)
def test_a_setting_is_changed_where_it_stands_however_it_is_spelled(form):
    path = saved(form % 900)
    toml_edit.change_setting("brief", "budget", 4000)
    assert path.read_bytes() == form % 4000


def test_true_replaces_one():
    path = saved(b"[team]\nshare_quotes = 1\n")
    toml_edit.change_setting("team", "share_quotes", True)
    assert path.read_bytes() == b"[team]\nshare_quotes = true\n"


def test_a_form_that_cannot_be_spliced_is_left_alone():
    path = saved(b"[[brief]]\nbudget = 900\n")
    with pytest.raises(RefusedError, match="by hand"):
        toml_edit.change_setting("brief", "budget", 4000)
    assert path.read_bytes() == b"[[brief]]\nbudget = 900\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_settings_read_however_they_were_saved(encoding):
    saved("[brief]\r\n\r\nbudget = 900\r\n".encode(encoding))
    assert settings.load() == {"brief": {"budget": 900}}


def test_a_change_keeps_windows_line_ends():
    path = saved(b"# mine\r\n[brief]\r\nbudget = 900\r\n")
    toml_edit.change_setting("brief", "budget", 4000)
    assert path.read_bytes() == b"# mine\r\n[brief]\r\nbudget = 4000\r\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("brief" + ".a" * 400_000 + " = 1", "more than 64 levels"),
        ("brief = {a" + ' . "b"' * 100 + " = 1}", "more than 64 levels"),
        ("budget = " + "9" * 9000, "not valid TOML"),
        ("[brief]\nbudget =\xa0900", "line 2, column 9"),
    ],
    ids=["long key", "long inner key", "long number", "pasted"],
)
def test_unreadable_settings_name_the_cause(text, said):
    saved(text.encode())
    with pytest.raises(BadInputError, match=said):
        settings.load()


def test_setting_a_key_where_keys_is_no_table_is_an_error():
    saved(b"keys = 1\n")
    assert "keys" in run_json("config", "keys.skip", "n", code=1)["message"]


def test_a_comma_parts_thousands_and_is_never_dropped_from_a_fraction():
    assert "needs a number" in run_json("config", "extractor.timeout", "1,5", code=2)["message"]
    typed = ["4,000", "1,000.5", "1,5", "40,00"]
    assert list(map(settings.as_number, typed)) == [4000, 1000.5, "1,5", "40,00"]
