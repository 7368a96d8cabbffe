import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from mneia_tui.base import clock
from mneia_tui.capture import failures
from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.capture.extractors.interface import Extraction
from mneia_tui.capture.inputs import parse_items
from mneia_tui.capture.submission import submit
from mneia_tui.errors import BadInputError, ExtractorError
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.item import Candidate, Evidence
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall import brief
from mneia_tui.recall.request import Request
from tests.capture.sessions import CLIENTS, session_path, write_session
from tests.commands import git
from tests.memories import AGENT, PERSON, remember, titles

RULE = "Never store money as floats; always use integer cents."
OTHER_RULE = "Never commit directly to the main branch."
OK = ("assistant", "Understood.")


@pytest.fixture
def session(tmp_path):
    def write(*turns, name="s1", **options):
        return write_session(tmp_path / f"{name}.jsonl", turns, session=name, **options)

    return write


class EveryPrompt:
    """Proposes each of the person's turns, one part at a time, and can fail on cue."""

    name = "every-prompt"

    def __init__(self, fails_at=None, quote=None):
        self.fails_at, self.quote = fails_at, quote

    def extract(self, passage):
        for turn in passage.turns:
            if turn.text == self.fails_at:
                raise ExtractorError("Not logged in.", "Log in.")
            found = Candidate(
                "constraint", turn.text, evidence=(Evidence(self.quote or turn.text),)
            )
            yield Extraction(1, [found] if turn.role == "user" else [])


@pytest.mark.parametrize("client", CLIENTS)
def test_a_rule_arrives_with_its_provenance_and_only_once(store, home, client):
    path = session_path(home, client, "/home/dev/shop", "s1")
    write_session(path, [("user", RULE), OK], client=client)
    (item,) = store.items(checkpoint(store, path).new)
    evidence = item.evidence[0]
    assert (item.kind, item.needs_review) == ("constraint", True)
    assert (evidence.quote, evidence.speaker, evidence.verified) == (RULE, "user", True)
    assert (evidence.source, evidence.at[:16]) == (str(path), "2026-01-05T09:00")
    assert RULE in path.read_text().split("\n")[evidence.line - 1]
    assert (item.provenance.client, item.provenance.session) == (client, "s1")

    seq = journal_rows.last_seq(store.db)
    again = checkpoint(store, path)
    assert (again.new, again.merged, journal_rows.last_seq(store.db)) == ([], [], seq)


def test_a_torn_last_line_is_left_for_next_time(store, session):
    path = session(("user", RULE), OK, ("user", OTHER_RULE))
    whole = path.read_bytes()
    path.write_bytes(whole[:-40])
    assert len(checkpoint(store, path).new) == 1
    path.write_bytes(whole)
    assert "main branch" in titles(store, checkpoint(store, path).new)[0]


def test_twenty_rounds_of_brief_and_checkpoint_add_nothing(store, session):
    remember(store, RULE)
    remember(store, "Use SQLite instead of Postgres", "decision")
    for number in range(20):
        told = brief.text_of(brief.deliver(store.db, store.binding, Request(), MNEIA))
        echo = "As the brief says, we must never store money as floats, and we decided on SQLite."
        checkpoint(
            store, session(("user", f"{told}\nhello"), ("assistant", echo), name=f"s{number}")
        )
    assert len(store.ids()) == 2


def test_one_rule_in_five_sessions_is_one_item_with_five_sources(store, session):
    for number in range(5):
        checkpoint(store, session(("user", RULE), OK, name=f"s{number}"))
    (item,) = store.items(store.ids())
    assert [evidence.session for evidence in item.evidence] == [f"s{n}" for n in range(5)]


def test_a_rejected_item_stays_gone_until_it_is_said_afresh(store, session, tmp_path):
    path = session(("user", RULE), OK)
    Verdicts(store, PERSON).reject(checkpoint(store, path).new[0])
    fork = shutil.copy(path, tmp_path / "fork.jsonl")
    Path(fork).write_text(path.read_text().replace('"sessionId":"s1"', '"sessionId":"fork"'))
    session(("user", "Go on."), OK, append=True)
    earlier = session(("user", RULE), OK, name="earlier", start="2025-12-01T09:00:00Z")
    for transcript in (fork, path, earlier):
        assert checkpoint(store, transcript).new == []
    assert checkpoint(store, path, again=True).new == []
    afresh = session(("user", RULE), OK, name="later", start="2026-02-01T09:00:00Z")
    assert checkpoint(store, afresh).new == store.queue() != []


@pytest.mark.parametrize("newest_first", [False, True])
def test_of_two_guesses_at_odds_the_later_stands_and_no_card_asks(store, session, newest_first):
    older = session(("user", "Always use tabs for indentation in this repo."), OK)
    newer = session(
        ("user", "Never use tabs for indentation in this repo."),
        OK,
        name="s2",
        start="2026-02-01T09:00:00Z",
    )
    for path in (newer, older) if newest_first else (older, newer):
        checkpoint(store, path)
    (card,) = store.items(store.queue())
    assert (card.title[:14], card.conflicts_with) == ("Never use tabs", ())
    Verdicts(store, PERSON).confirm(card.id)
    assert "Always" not in brief.compose(store.db, store.binding, Request("tabs")).text


def test_a_change_of_mind_about_a_confirmed_item_is_a_card_and_the_old_one_holds(store, session):
    old = remember(store, "Always use tabs for indentation in this repo")
    checkpoint(store, session(("user", "Never use tabs for indentation in this repo."), OK))
    (new,) = store.items(store.queue())
    assert new.conflicts_with == (old.id,)

    def briefed():
        return [line.id for line in brief.compose(store.db, store.binding, Request("tabs")).lines]

    assert briefed() == [old.id]
    Verdicts(store, PERSON).choose(new.id, "new")
    assert briefed() == [new.id, old.id]


def test_a_long_neglected_queue_opens_on_what_matters_most(store, session):
    for number in range(30):
        submit(store, parse_items([{"kind": "dead_end", "title": f"Approach a{number}z"}]), AGENT)
        if number in (9, 17, 23):
            checkpoint(store, session(("user", RULE), OK, name=f"s{number}"))
    remember(store, "Use tabs")
    submit(store, parse_items([{"kind": "constraint", "title": "Do not use tabs"}]), AGENT)
    first, second = titles(store, store.queue(2))
    assert (first, "floats" in second) == ("Do not use tabs", True)


def test_a_failure_keeps_what_was_stored_and_loses_no_turn(store, session):
    path = session(("user", RULE), OK, ("user", OTHER_RULE), OK)
    with pytest.raises(ExtractorError):
        checkpoint(store, path, extractor=EveryPrompt(fails_at=OTHER_RULE))
    assert titles(store, store.ids()) == [RULE]
    assert [failure.message for failure in failures.standing(store.binding)] == ["Not logged in."]
    later = checkpoint(store, path, extractor=EveryPrompt())
    assert (titles(store, later.new), later.merged, later.turns) == ([OTHER_RULE], [], 2)
    assert failures.standing(store.binding) == []


def test_a_quote_that_is_not_in_the_transcript_disqualifies_its_item(store, session):
    extractor = EveryPrompt(quote="Words that nobody said")
    assert checkpoint(store, session(("user", RULE)), extractor=extractor).new == []


def test_only_an_unattended_failure_is_remembered(store, tmp_path):
    (path := tmp_path / "notes.jsonl").write_text('{"unknown": true}\n')
    for trigger, count in (("manual", 0), ("task_boundary", 1)):
        with pytest.raises(BadInputError):
            checkpoint(store, path, trigger=trigger)
        assert len(failures.standing(store.binding)) == count
    assert journal_rows.last_seq(store.db) == 0


def test_a_rewind_withdraws_what_it_took_back(store, session):
    path = session(("user", "Hello."), OK, ("user", RULE), OK)
    (item_id,) = checkpoint(store, path).new
    prompt = next(line for line in path.read_text().split("\n") if RULE in line)
    uuid = prompt.split('"uuid":"')[1][:36]
    with path.open("a") as file:
        file.write(prompt.replace(RULE, "Never mind.").replace(uuid, "0" * 36) + "\n")
    assert checkpoint(store, path).withdrawn == [item_id]
    assert store.queue() == []


def export(*turns):
    path = Path("chat.md")
    path.write_text("".join(f"## {role.title()}\n\n{text}\n\n" for role, text in turns))
    return path


@pytest.mark.parametrize(
    "later", [[("user", RULE), OK, ("user", "Scratch that.")], [("user", "Start over.")]]
)
def test_a_later_export_of_a_chat_takes_back_like_a_session(store, later):
    hello = [("user", "Hello."), ("assistant", "Hi.")]
    (item_id,) = checkpoint(store, export(*hello, ("user", RULE), OK)).new
    assert checkpoint(store, export(*hello, *later)).withdrawn == [item_id]


@pytest.mark.parametrize("chat", ["User: {}\nAssistant: Ok.", "❯\xa0{}\n\n⏺\xa0Ok."])
def test_no_break_spaces_hide_no_rule(store, chat):
    (path := Path("chat.txt")).write_text(chat.format(OTHER_RULE.replace(" ", "\xa0")))
    assert titles(store, checkpoint(store, path).new) == [OTHER_RULE.rstrip(".")]


def test_another_chat_saved_under_the_same_name_takes_nothing_back(store):
    hello = ("user", "Hello.")
    (item_id,) = checkpoint(store, export(hello, ("assistant", "Hi."), ("user", RULE), OK)).new
    checkpoint(store, export(hello, ("assistant", "Good morning.")))
    assert store.queue() == [item_id]


def test_the_commit_is_that_of_the_moment_never_todays(store, session, repo, monkeypatch):
    commits = []
    for day in ("2026-01-04", "2026-01-06"):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{day}T00:00:00Z")
        git("commit", "--allow-empty", "-m", day)
        commits.append(git("rev-parse", "HEAD"))

    def commit_of(text, **options):
        path = session(("user", text), name=text, **options)
        return store.get(checkpoint(store, path, extractor=EveryPrompt()).new[0]).provenance.commit

    assert commit_of("between", cwd=repo) == commits[0]
    assert commit_of("before", cwd=repo, start="2025-01-01T00:00:00Z") is None
    assert commit_of("elsewhere") is None


def test_the_ids_that_the_agent_cites_are_recorded(store, session):
    item = remember(store, RULE)
    checkpoint(store, session(("user", "Go."), ("assistant", f"Per [{item.short_id}], cents.")))
    assert journal_rows.latest(store.db, 1)[0].data["cited"] == [item.id]


def submitted(store, quote, **options):
    inputs = parse_items([{"kind": "constraint", "title": "Money is whole cents", "quote": quote}])
    return store.get(submit(store, inputs, AGENT, **options).new[0])


@pytest.mark.parametrize(
    ("quote", "speaker", "verified"),
    [
        ("always  use integer cents", "user", True),
        ("Floats drift", "assistant", True),
        ("The user insists on cents", None, False),
    ],
)
def test_an_agents_quote_is_credited_to_whoever_said_it(store, session, quote, speaker, verified):
    path = session(("user", RULE), ("assistant", "Floats drift, so: always use integer cents."))
    (evidence,) = submitted(store, quote, transcript=path).evidence
    assert (evidence.speaker, evidence.verified) == (speaker, verified)


@pytest.mark.parametrize(
    ("quote", "kept", "verified"),
    [("use mocks here", "Do not use mocks here", True), ("e", "e", False), ("Yes", "Yes", True)],
)
def test_a_quote_cannot_be_clipped_into_something_else(store, session, quote, kept, verified):
    path = session(("user", "Yes. Do not use mocks here."))
    (evidence,) = submitted(store, quote, transcript=path).evidence
    assert (evidence.quote, evidence.verified) == (kept, verified)


@pytest.mark.parametrize(
    "lead", ["Don’t", "We cannot", "We cant", "You shouldnt", "Neither tests nor scripts"]
)
@pytest.mark.parametrize("quote", ["call the “old” API", 'call the  "old" API'])
def test_a_negation_is_put_back_however_it_was_typed(store, session, lead, quote):
    path = session(("user", f"Yes. {lead} call the “old” API."))
    (evidence,) = submitted(store, quote, transcript=path).evidence
    assert evidence.quote == f"{lead} call the “old” API"


def test_the_brief_follows_a_mind_changed_twice(store, session):
    for day, verb in enumerate(("Always", "Never", "Always"), 1):
        said = ("user", f"{verb} use tabs for indentation in this repo.")
        checkpoint(store, session(said, OK, name=f"s{day}", start=f"2026-01-0{day}T09:00:00Z"))
    text = brief.compose(store.db, store.binding, Request()).text
    assert ("Always use tabs" in text, "Never use tabs" in text) == (True, False)


def test_a_quote_finds_its_own_session_among_those_running(store, home, repo):
    for name, text in (("mine", RULE), ("parallel", OTHER_RULE)):
        path = session_path(home, "claude-code", repo, name)
        write_session(path, [("user", text)], session=name, cwd=repo, start=clock.now())
    assert submitted(store, RULE).provenance.session == "mine"


@pytest.mark.parametrize("is_export", [True, False])
@pytest.mark.parametrize("agent_first", [True, False])
def test_a_statement_found_by_two_routes_is_one_card(store, session, agent_first, is_export):
    path = (export if is_export else session)(("user", RULE), OK)
    steps = [lambda: submitted(store, RULE, transcript=path), lambda: checkpoint(store, path)]
    for step in steps if agent_first else steps[::-1]:
        step()
    assert titles(store, store.queue()) == ["Money is whole cents"]


def test_no_secret_reaches_the_disk(store, session, home):
    token, password, key = "ghp_" + "a1B2" * 9, "s3cretPa55w0rd", "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"
    block = f"-----BEGIN PRIVATE KEY-----\n{key}\n-----END PRIVATE KEY-----"
    harmless = "commit 4f2a9c1d0b7e6a5f3c2d1e0f9a8b7c6d5e4f3a2b, no API key is needed"
    said = f"We decided to use postgres://app:{password}@db/shop with {token}."
    checkpoint(store, session(("user", said), OK), extractor=EveryPrompt(), summary=token)
    item = submitted(store, f"{said}\n{block}")
    verdicts = Verdicts(store, PERSON)
    verdicts.edit(item.id, replace(item.wording, title=f"{harmless} {token}", body=block))
    verdicts.retire(item.id, f"leaked {token}")
    brief.deliver(store.db, store.binding, Request(f"rotate {token}"), MNEIA)
    disk = b"".join(p.read_bytes() for p in (home / ".mneia").rglob("*") if p.is_file()).lower()
    assert [secret for secret in (token, password, key) if secret.lower().encode() in disk] == []
    assert store.get(item.id).title.startswith(harmless)
