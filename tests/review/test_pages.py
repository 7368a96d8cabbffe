from dataclasses import replace

import pytest

from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.capture.inputs import parse_items
from mneia_tui.capture.submission import submit
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.item import Evidence
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.recall import brief
from mneia_tui.recall.request import Request
from mneia_tui.review.activity import happening_page, happenings
from mneia_tui.review.browser import Browser, item_page
from mneia_tui.review.card import Card, card_page
from mneia_tui.review.page import as_text, markdown_spans, plain_text
from mneia_tui.review.source import source_page, surroundings
from mneia_tui.review.source_reader import SourceReader
from tests.capture.sessions import write_session
from tests.memories import AGENT, PERSON, SCRIPT, propose, remember, titles

RULE = "Never store money as floats."


def marked(page, wanted="mark"):
    return [text for part in page for text, tone in part.spans if tone == wanted]


def test_a_conflict_marks_the_difference(store):
    remember(store, "Cache prices for 5 minutes")
    new = propose(store, "Cache prices for 30 minutes")
    assert marked(card_page(Card.load(store, new.id))) == ["5", "30"]


def test_an_unverified_quote_is_not_credited_to_the_person(store):
    item = propose(store, "Use cents", quote="The user demands cents")
    text = as_text(card_page(Card(item)))
    assert "quote not verified" in text
    assert "You" not in text


def test_a_card_shows_the_persons_words_and_each_occasion_but_no_echo(store):
    said = [("assistant", "a", "Shall I?"), ("user", "a", "Yes."), ("assistant", "a", "Echo.")]
    said.append(("assistant", "b", "Once more."))
    evidence = tuple(Evidence(quote, who, True, session=session) for who, session, quote in said)
    item = propose(store, "Use cents")
    item = replace(item, evidence=evidence, provenance=replace(item.provenance, session="a"))
    text = as_text(card_page(Card(item)))
    assert [quote for _, _, quote in said if quote in text] == ["Shall I?", "Yes.", "Once more."]
    assert "It came up 2 times." in text


def test_the_source_highlights_the_quote_or_says_that_it_is_gone(store, tmp_path):
    secret = "ghp_" + "a1B2" * 9
    turns = [("user", f"Why is it off? {secret}"), ("assistant", "Rounding."), ("user", RULE)]
    path = write_session(tmp_path / "s.jsonl", turns)
    item = store.get(checkpoint(store, path).new[0])
    page = source_page(item)
    assert marked(page, "quoted") == [RULE]
    assert "Rounding." in as_text(page)
    assert secret not in as_text(page)
    path.unlink()
    assert "transcript is gone" in as_text(source_page(item))
    assert RULE in as_text(source_page(item))


def test_markdown_in_a_quote_becomes_tones():
    spans = markdown_spans(
        "## Plan\n\n**Never** *ever* run `a*b*c`\n```1:2:src/a.py\nx**y**z\n```\n**Done**"
    )
    assert [span for span in spans if span[0].strip()] == [
        ("Plan", "strong"),
        ("Never", "strong"),
        ("ever", "italic"),
        (" run ", "plain"),
        ("a*b*c", "code"),
        ("x**y**z", "code"),
        ("Done", "strong"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "src/**/*.py and lib/**/*.js",
        "**/*.py or src/**",
        "*.py, *.js",
        "2*3*4",
        "__init__.py has a *",
        "[click](https://example.com) <b>&amp;</b> C:\\temp\\*",
    ],
)
def test_what_only_looks_like_markdown_stays_as_typed(text):
    assert plain_text(markdown_spans(text)) == text


@pytest.mark.parametrize("quote", ["**Never** store floats", "Never** store floats"])
def test_a_quote_is_marked_in_rendered_markdown(store, tmp_path, quote):
    path = write_session(tmp_path / "s.jsonl", [("user", "So. " * 900 + "**Never** store floats!")])
    items = parse_items([{"kind": "constraint", "title": "No floats", "quote": quote}])
    page = surroundings(store.get(submit(store, items, AGENT, transcript=path).new[0]))
    assert marked(page, "quoted") == ["Never store floats"]
    assert "*" not in as_text(page)


def test_the_reader_s_process_gives_the_turns_without_secrets_or_private_text(store, tmp_path):
    secret = "ghp_" + "a1B2" * 9
    turns = [("user", f"Off? {secret} <private>Zanzibar ledger</private>")]
    turns += [("assistant", "Rounding.\x1b]0;owned\x07"), ("user", RULE)]
    path = write_session(tmp_path / "s.jsonl", turns)
    item, reader = store.get(checkpoint(store, path).new[0]), SourceReader()
    text = as_text(reader.surroundings(item))
    path.unlink()
    assert "transcript is gone" in reader.surroundings(item)
    reader.close()
    assert "Agent  Rounding." in text
    assert [part for part in (secret, "Zanzibar", "\x1b") if part in text] == []


def test_the_detail_tells_the_whole_story(store):
    remember(store, "Use tabs")
    new, verdicts = propose(store, "Do not use tabs"), Verdicts(store, PERSON)
    verdicts.choose(new.id, "new")
    item = verdicts.edit(new.id, replace(new.wording, title="Indent with spaces")).item
    text = as_text(item_page(store, item))
    for part in ("] Use tabs", "Do not use tabs", "confirmed by dev (app)", "edited by dev (app)"):
        assert part in text


def test_activity_replays_what_a_session_was_told_and_what_it_cited(store, tmp_path):
    item = remember(store, "Use cents")
    brief.deliver(store.db, store.binding, Request(), MNEIA, client="claude-code", session="s1")
    turns = [("user", "Go."), ("assistant", f"As [{item.short_id}] says.")]
    checkpoint(store, write_session(tmp_path / "s.jsonl", turns))
    Verdicts(store, PERSON).edit(item.id, replace(item.wording, title="Use pennies"))
    (session,) = happenings(store)
    assert session.headline == "Claude Code · 1 told, 1 cited"
    told = f"│ - [{item.short_id}] Use cents"
    assert told not in as_text(happening_page(store, session))
    assert told in as_text(happening_page(store, session, is_folded=False))


def test_the_browser_searches_and_filters(store):
    remember(store, "Use cents")
    remember(store, "Centralise logging", "decision", by=SCRIPT)
    Verdicts(store, PERSON).reject(propose(store, "Centre every label").id)
    browser = Browser(store)

    def after(step, *arguments):
        step(*arguments)
        return set(titles(store, browser.ids))

    assert after(browser.search, "cen") == {"Use cents", "Centralise logging"}
    assert after(browser.switch, "gone") == {"Centre every label"}
    browser.switch(None)
    assert after(browser.cycle, "confirmed_by") == {"Use cents"}
    assert after(browser.cycle, "confirmed_by") == {"Centralise logging"}
    browser.clear()
    assert after(browser.cycle, "kind") == {"Centralise logging"}
