import json
import tracemalloc

import pytest

from mneia_tui.capture import inputs
from mneia_tui.errors import BadInputError

ITEM = {"kind": "decision", "title": "Use SQLite"}
LINE = json.dumps(ITEM) + "\n"


def peak_while_refusing(text, said):
    tracemalloc.start()
    try:
        with pytest.raises(BadInputError, match=said):
            inputs.parse_text(text, "items")
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_lines_keep_their_numbers_and_a_fence_is_named():
    read = inputs.parse_text(f"\n```json\n{LINE}\n \n  {{oops\n{LINE}", "items")
    assert len(read.candidates) == 2
    assert [refusal.place for refusal in read.refused] == ["line 2", "line 6"]
    assert "fence" in read.refused[0].fix


def test_reading_stops_at_the_limit_of_items(monkeypatch):
    monkeypatch.setattr(inputs, "MAX_ITEMS", 100)
    assert len(inputs.parse_text(LINE * 100, "items").candidates) == 100
    text = LINE * 100_000
    assert peak_while_refusing(text, "more than 100 items") < len(text)


@pytest.mark.parametrize("field", ["kind", "title", "body"])
def test_an_enormous_field_is_refused_unread(field):
    text = json.dumps(ITEM | {field: "ab " * 1_000_000})
    assert peak_while_refusing(text, "limit is|not a kind") < 3 * len(text)
