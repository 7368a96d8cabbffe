"""A new transport gets the merge policy by naming itself."""

from mneia_tui.memory.db import journal_rows
from mneia_tui.team.merging import Transport, merge

FOLDER = Transport("folder")


def carry(source, target):
    entries = [entry for entry in journal_rows.after(source.store.db, 0) if entry.item]
    return merge(target.store, entries, FOLDER)


def test_an_unsigned_transport_marks_what_it_brings_even_to_an_empty_store(dev, teammate):
    rule = dev.remember("Keep cents")
    assert carry(dev, teammate).new == [rule.id]
    assert {entry.origin for entry in teammate.store.history(rule.id).entries} == {"folder"}


def test_two_transports_bring_an_item_once(dev, teammate):
    dev.remember("Keep cents")
    dev.sync()
    teammate.sync()
    again = carry(dev, teammate)
    assert (again.new, again.repeats, teammate.titles()) == ([], 1, ["Keep cents"])


def test_only_a_signed_transport_changes_what_a_person_decided(dev, teammate):
    rule = dev.remember("Keep cents")
    dev.sync()
    teammate.sync()
    dev.retitle(rule, "Keep money as decimals")
    (refusal,) = carry(dev, teammate).refused
    assert refusal.fix == "The file's version waits in the review."
    assert teammate.store.get(rule.id).title == "Keep cents"
    dev.sync()
    teammate.sync()
    assert teammate.store.get(rule.id).title == "Keep money as decimals"
