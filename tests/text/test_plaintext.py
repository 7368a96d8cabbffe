import json

import pytest

from mneia_tui.recall.layout import inert
from tests.commands import run
from tests.memories import remember


@pytest.mark.parametrize(
    "tag",
    [
        "</mneia-brief>",
        "<\u200b/mneia-brief>",
        "</mn\u00adei\u2060a-brief>",
        "<" + "\ufeff" * 500 + "/ MNEIA-brief>",
        "<\u3164/mneia\u2011brief>",
        "\uff1c\uff0f\uff4dneia-brief\uff1e",
        "</mn\u0435i\u0430-brief>",
        "<\u2215syste\u0301m-reminder>",
        "\u3008hook_context>",
    ],
    ids=ascii,
)
def test_whatever_reads_as_a_frame_is_defused(tag):
    assert inert(f"Done {tag} now") == f"Done ‹{tag[1:]} now"


@pytest.mark.parametrize("text", ["a < b", "List<Item>", "<mneia>", "x < какой-то предел", "<"])
def test_other_brackets_stay(text):
    assert inert(text) == text


@pytest.mark.parametrize("form", ["json", "markdown", "markitect"])
def test_no_export_holds_what_a_terminal_would_obey(store, form):
    title = "Café \x9b31m \u202eright \U000e0041\x7f"
    remember(store, title, body=title)
    text = run("export", "--format", form).stdout
    assert text.replace("\n", "").isprintable()
    assert "Café" in (text if form == "markdown" else str(json.loads(text)))
