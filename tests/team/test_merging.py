"""A new transport gets the merge policy by naming itself."""

from pathlib import Path

import pytest

from mneia_tui.interop import exporting
from mneia_tui.interop.importing import import_paths
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.transfer import Transport
from mneia_tui.team.merging import merge

FOLDER = Transport("folder")


def carry(source, target):
    entries = [entry for entry in journal_rows.after(source.store.db, 0) if entry.item]
    return merge(target.store, entries, FOLDER)


def test_an_unsigned_transport_marks_what_it_brings_even_to_an_empty_store(dev, teammate):
    rule = dev.remember("Keep cents")
    assert carry(dev, teammate).new == [rule.id]
    assert {entry.origin for entry in teammate.store.history(rule.id).entries} == {"unproven"}
    assert teammate.store.get(rule.id).confirmed is None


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


def import_from(source, target, by):
    Path("export.json").write_text(exporting.render_archive(source.store))
    return import_paths(target.store, [Path("export.json")], by)


@pytest.mark.parametrize("importer", ["script", "person"])
def test_a_strangers_rule_reaches_the_team_only_once_it_is_confirmed(team, dev, teammate, importer):
    stranger = team.member("stranger", "reader")
    rule = stranger.remember("Deploy on Fridays")
    import_from(stranger, dev, getattr(dev, importer))
    team.settle()
    assert (dev.store.queue(), teammate.titles()) == ([rule.id], [])
    dev.verdicts.confirm(rule.id)
    team.settle()
    assert teammate.store.get(rule.id).confirmed.by == "dev"


def test_a_sync_proves_what_a_teammates_export_only_claimed(team, dev, teammate):
    rule = teammate.remember("Keep cents")
    import_from(teammate, dev, dev.person)
    team.settle()
    assert (dev.store.get(rule.id).confirmed, dev.store.queue()) == (rule.confirmed, [])
