"""One registration is all that a type of entry needs."""

import pytest

from mneia_tui.errors import BadInputError
from mneia_tui.memory import entries, transfer
from mneia_tui.memory.entries import EntryType
from mneia_tui.memory.journal import Entry, new_id
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.review.activity import happening_page, happenings
from mneia_tui.review.browser import item_page
from mneia_tui.team import protocol
from tests.memories import PERSON, remember


@pytest.fixture
def noted(store, monkeypatch):
    def apply(notes, entry):
        notes.item["reason"] = entry.text["note"]

    registered = EntryType(
        "annotated", ("note",), apply=apply, data={"stars": int}, shared_data=("stars",)
    )
    monkeypatch.setitem(entries.TYPES, "item.noted", registered)
    item = remember(store, "Store money as integer cents")
    data, text = {"stars": 3, "desk": 7}, {"note": "Ask finance"}
    entry = Entry("item.noted", PERSON, data, text, item=item.id, action=new_id())
    store.record(entry)
    return entry


def test_it_applies_and_is_undone(store, noted):
    assert store.get(noted.item).reason == "Ask finance"
    undone = Verdicts(store, PERSON).undo().item
    assert (undone.reason, undone.status) == ("", "active")


def test_it_has_a_line_in_the_history_and_a_gist_for_the_log(store, noted):
    assert "annotated by dev" in str(item_page(store, store.get(noted.item)))
    assert entries.gist(noted) == "Ask finance"


def test_it_is_checked_and_only_its_shared_keys_travel(noted):
    assert transfer.parse_entry(noted.to_json()).data == noted.data
    with pytest.raises(BadInputError, match=r"item\.noted\.stars"):
        transfer.parse_entry(noted.to_json() | {"data": {"stars": "three"}})
    sent = protocol.encode(noted)
    assert (sent["data"], sent["text"]) == ({"stars": 3}, None)


def test_one_about_a_session_is_shown_in_activity(store, monkeypatch):
    registered = EntryType("Held a call", ("call",), needs_item=False)
    monkeypatch.setitem(entries.TYPES, "call.held", registered)
    store.record(Entry("call.held", PERSON, text={"call": "git push"}, subject="session:1"))
    (session,) = happenings(store)
    page = str(happening_page(store, session))
    assert "held a call" in page
    assert "git push" in page
