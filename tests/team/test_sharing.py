"""What leaves a machine, and what does not."""

import os
from dataclasses import replace

import pytest

from mneia_tui.base import toml_edit
from mneia_tui.capture.pipeline import Pipeline
from mneia_tui.errors import BadInputError
from mneia_tui.memory import entries
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.binding import store_path
from mneia_tui.memory.item import Candidate, Doubt, Evidence, Provenance
from mneia_tui.memory.repair import keep_daily, repair
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall import brief, handoff
from mneia_tui.recall.request import Request
from tests.commands import run, run_json
from tests.memories import AGENT, propose, remember
from tests.team.rig import Wire


def captured(machine, title, quote="said in private"):
    path = str(machine.home / ".claude/projects/shop/talk.jsonl")
    said = Evidence(quote, "user", True, source=path, line=7, session="session-7", turn="turn-7")
    provenance = Provenance("claude-code", "session-7", "main", "4f2a9c1", "offline")
    candidate = Candidate("constraint", title, evidence=(said,))
    store = machine.store
    return store.get(Pipeline(store, AGENT).take(candidate, provenance))


def sent_by(machine):
    machine.sync(wire := Wire())
    return wire.sent


def brief_of(machine):
    return brief.compose(machine.store.db, machine.store.binding, Request("")).text


def test_a_confirmed_rule_reaches_a_teammates_brief_with_who_confirmed_it(team, teammate):
    dev = team.member("dev", user="lead")
    dev.remember("Store money as integer cents")
    remember(dev.store, "Deploy from main", by=dev.script)
    team.settle()
    assert "(confirmed by lead) Store money as integer cents" in brief_of(teammate)
    assert "(confirmed by a script) Deploy from main" in brief_of(teammate)


def test_no_transcript_text_or_home_path_is_shared(dev, teammate):
    item = captured(dev, "ugh keep cents, the auditor is hopeless")
    dev.retitle(item, f"Keep cents in {dev.repo}/money.py, as {dev.home}/notes.md says")
    captured(dev, "An undecided thought")
    dev.verdicts.reject(captured(dev, "A wrong guess").id)
    dev.store.record(entries.doubt(item.id, MNEIA, Doubt("stale", "it moved", "-a private line")))
    brief.deliver(dev.store.db, dev.store.binding, Request("a private task"), AGENT)
    sent = sent_by(dev)
    for private in ("auditor", "private", "undecided", "wrong guess", "session-7", str(dev.home)):
        assert private not in sent
    teammate.sync()
    assert teammate.titles() == ["Keep cents in money.py, as ~/notes.md says"]
    assert teammate.store.get(item.id).provenance.commit == "4f2a9c1"


def test_quotes_and_paths_each_go_when_the_person_chooses(dev, teammate):
    dev.verdicts.confirm((item := captured(dev, "Keep cents", "always use cents")).id)
    captured(dev, "An undecided thought", "thinking aloud")
    dev.sync()
    toml_edit.change_setting("team", "share_quotes", True)
    sent = sent_by(dev)
    assert ("thinking aloud" in sent, "talk.jsonl" in sent, "session-7" in sent) == (False,) * 3
    teammate.sync()
    assert [source.quote for source in teammate.store.get(item.id).evidence] == ["always use cents"]
    assert teammate.store.get(item.id).evidence[0].shared_by == "dev"

    dev.verdicts.confirm((item := captured(dev, "Lint on save")).id)
    toml_edit.change_setting("team", "share_paths", True)
    assert str(dev.home / ".claude") in sent_by(dev)
    teammate.sync()
    assert teammate.store.get(item.id).evidence[0].source is None, "It is not a file of theirs."


def test_only_a_real_true_is_consent(dev):
    dev.remember("Keep cents")
    toml_edit.change_setting("team", "share_quotes", "false")
    with pytest.raises(BadInputError, match="true or false"):
        dev.sync()


def test_a_confirmation_that_was_taken_back_keeps_its_words_home(dev, teammate):
    item = captured(dev, "cents, whatever the auditor says")
    dev.verdicts.confirm(item.id)
    dev.verdicts.undo()
    assert item.id not in sent_by(dev)
    dev.retitle(item, "Keep cents")
    assert "auditor" not in sent_by(dev)
    teammate.sync()
    assert teammate.titles() == ["Keep cents"]


def test_a_rivals_words_and_reasons_stay_home(dev, teammate):
    rival = propose(dev.store, "Store sessions in Redis", "decision")
    item = propose(dev.store, "Store sessions in Postgres", "decision")
    assert "redis" in item.conflict_reason.lower()
    dev.verdicts.choose(item.id, "new")
    sent = sent_by(dev)
    dev.verdicts.retire(item.id, "the vendor annoys us")
    sent += sent_by(dev)
    assert "redis" not in sent.lower()
    assert "vendor" not in sent
    teammate.sync()
    assert (teammate.store.get(item.id).status, teammate.store.lookup(rival.id)) == (
        "retired",
        None,
    )


def test_a_retired_item_travels_only_if_it_was_shared(team, dev, teammate):
    shared = dev.remember("Deploy on Fridays")
    team.settle()
    unshared = dev.remember("Pin every dependency")
    for item in (shared, unshared):
        dev.verdicts.retire(item.id)
    assert unshared.id not in sent_by(dev)
    teammate.sync()
    assert teammate.store.get(shared.id).status == "retired"


def test_undoing_then_rejecting_a_shared_edit_never_shows_the_original(team, dev, teammate):
    dev.retitle(item := captured(dev, "cents, whatever the auditor says"), "Keep cents")
    team.settle()
    dev.verdicts.undo()
    team.settle()
    assert teammate.titles() == []
    dev.verdicts.reject(item.id)
    assert "auditor" not in sent_by(dev)
    teammate.sync()
    assert teammate.store.get(item.id).status == "rejected"


def test_an_edit_of_a_rule_that_its_author_took_back_can_be_undone(team, dev, teammate):
    item = dev.remember("Keep cents")
    team.settle()
    teammate.retitle(item, "Keep integer cents")
    dev.verdicts.undo()
    team.settle()
    assert teammate.verdicts.undo().outcome == "undone"
    team.settle()
    assert dev.titles() == teammate.titles() == []


def test_forget_erases_on_the_server_and_at_teammates(team, dev, teammate):
    word = f"zebra{team.project[:6]}"
    item = dev.remember(f"Ask {word} before a release")
    handoff.create(dev.store, dev.person, "Cut the release", to="teammate")
    team.settle()
    assert word in team.server.dump()
    assert word.encode() in teammate.on_disk()
    # Written before the teammate hears of it, and sent after.
    teammate.retitle(item, f"Ask {word} before each release")
    handoff.create(teammate.store, teammate.person, "Check the release", to="dev")
    dev.verdicts.forget(item.id)
    team.settle()
    assert word not in team.server.dump()
    files = b"".join(path.read_bytes() for path in team.server.folder.iterdir())
    assert word.encode() not in files + dev.on_disk() + teammate.on_disk()


@pytest.mark.parametrize("forget_arrives_first", [True, False])
def test_a_scripts_forget_gives_way_to_a_persons_unseen_confirmation(
    team, dev, teammate, forget_arrives_first
):
    item = remember(dev.store, "Deploy from main", by=dev.script)
    team.settle()
    Verdicts(dev.store, dev.script).forget(item.id)
    teammate.verdicts.confirm(item.id)
    (dev if forget_arrives_first else teammate).sync()
    late = team.member("lead")
    team.settle()
    assert dev.titles() == teammate.titles() == late.titles() == ["Deploy from main"]


def test_a_handoff_reaches_the_person_it_names_and_nobody_else(team, dev):
    named, other = team.member("git-name", user="lead"), team.member("teammate")
    dev.remember("Keep cents")
    propose(dev.store, "An undecided thought")
    made = handoff.create(dev.store, dev.person, "Finish the refund page", to="Lead")
    handoff.create(dev.store, dev.person, "A note to self")
    handoff.create(dev.store, dev.person, "A note to an agent", to="codex")
    sent = sent_by(dev)
    assert "undecided" not in sent
    assert "A note" not in sent
    team.settle()
    assert b"refund" not in other.on_disk()
    picked = handoff.pick_up(named.store, named.person)
    assert picked.id == made.id
    assert "Finish the refund page" in picked.text
    assert "Keep cents" in picked.text
    team.settle()
    assert made.id not in [waiting.id for waiting in brief.waiting_handoffs(dev.store.db)]
    assert made.id.encode() not in other.on_disk()


def test_a_handoff_drops_memory_that_was_taken_back_before_it_left(team, dev, teammate):
    dev.remember("Ask the auditor first")
    handoff.create(dev.store, dev.person, "Finish the refund page", to="teammate")
    dev.verdicts.undo()
    assert "auditor" not in sent_by(dev)
    teammate.sync()
    assert "Finish the refund page" in handoff.pick_up(teammate.store, teammate.person).text


def test_a_handoff_to_a_misspelt_name_says_so(dev, teammate):
    handoff.create(dev.store, dev.person, "Finish the refund page", to="temmate")
    (warning,) = dev.sync().warnings
    assert "temmate" in warning


def test_a_reader_receives_and_sends_nothing(team, dev):
    reader = team.member("guest", "reader")
    reader.remember("Use four spaces")
    dev.remember("Keep cents")
    team.settle()
    assert (dev.titles(), reader.titles()) == (["Keep cents"], ["Keep cents", "Use four spaces"])


@pytest.mark.parametrize("verdict", ["retire", "forget"])
def test_a_reader_is_told_that_her_change_holds_for_her_alone(team, dev, verdict):
    reader, rule = team.member("guest", "reader"), dev.remember("Keep cents")
    reader.remember("Use four spaces")
    team.settle()
    assert reader.sync().warnings == []
    getattr(reader.verdicts, verdict)(rule.id)
    for _ in range(2):  # The first may have run in the background.
        (warning,) = reader.sync().warnings
        assert f"holds for you alone ({rule.short_id})" in warning


def test_a_teammates_forget_reaches_a_copy_that_never_left_this_machine(team, dev, teammate):
    rule = dev.remember("The host is zanzibar")
    team.settle()
    Verdicts(teammate.store, teammate.script).edit(rule.id, replace(rule.wording, body="Or not."))
    dev.verdicts.forget(rule.id)
    team.settle()
    assert b"zanzibar" not in teammate.on_disk()


def test_a_teammates_forget_spares_the_backup_of_a_lost_store_until_its_repair(team, dev, teammate):
    rule, binding = dev.remember("The host is zanzibar"), teammate.store.binding
    team.settle()
    teammate.remember("Keep cents")
    keep_daily(teammate.store)
    teammate.store.close()
    os.remove(store_path(binding))
    dev.verdicts.forget(rule.id)
    dev.sync()
    run("sync", **teammate.shell)
    repair(binding)
    assert [i["title"] for i in run_json("list", **teammate.shell)["items"]] == ["Keep cents"]
    assert b"zanzibar" not in teammate.on_disk()
