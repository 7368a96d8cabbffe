"""Asking, once, to let a model write the cards. Nothing is sent or spent before the answer."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from contextlib import suppress

from mneia_tui.base import files, home, settings, toml_edit
from mneia_tui.base.settings import uses_a_model
from mneia_tui.capture import backfill
from mneia_tui.capture.actions import Places, actions_in
from mneia_tui.capture.extractors.call import load_options
from mneia_tui.capture.extractors.reading import estimate_session
from mneia_tui.capture.extractors.routes import (
    ACTIONS_SENT,
    Lately,
    Offer,
    describe,
    offers,
    save_choice,
    sent,
)
from mneia_tui.errors import BadInputError, MneiaError
from mneia_tui.memory.item import RULES
from mneia_tui.memory.store import Store
from mneia_tui.review.page import BLANK, Paragraph, paragraph
from mneia_tui.text.plaintext import plural
from mneia_tui.transcripts.discovery import SessionFile
from mneia_tui.transcripts.reader import read_tail, read_transcript

# This file in the home says that the offer was seen and not taken.
_DECLINED = "model-offered"
# An estimate reads the newest sessions for this long, and takes the others to be alike.
_ESTIMATE_SECONDS = 0.5
# In tokens: a session's share of the look backs before and after the reading.
_LOOKING_BACK = 1500


class Question:
    """The offers for one project, and the one on show."""

    def __init__(self, root: str | None, sessions: Sequence[SessionFile]) -> None:
        self._root, self._lately = root, _lately(sessions)
        self.offers = offers(root, self._lately)
        self.estimate = estimate(sessions) if self.offers else ""

    @property
    def offer(self) -> Offer:
        return self.offers[0]

    def show(self, name: str) -> None:
        self.offers.sort(key=lambda offer: offer.name != name)

    def show_next(self) -> None:
        self.offers.append(self.offers.pop(0))

    def switch_cheaper(self) -> None:
        if self.offer.has_cheaper:
            again = offers(self._root, self._lately, cheaper=not self.offer.cheaper)
            by_name = {offer.name: offer for offer in again}
            self.offers = [by_name[offer.name] for offer in self.offers if offer.name in by_name]

    def page(self, cheaper_key: str = "") -> list[Paragraph]:
        offer, cap = self.offer, load_options().daily_tokens
        page = [
            paragraph(("Who reads it, and who pays", "accent")),
            *map(paragraph, offer.readers),
            paragraph(f"{self.estimate} At most {cap:,} a day."),
            BLANK,
            paragraph(("What is sent", "accent")),
            paragraph(sent()),
        ]
        if cheaper_key and offer.has_cheaper:
            other = "the usual model" if offer.cheaper else "a cheaper model"
            page.append(paragraph((cheaper_key, "accent"), (f" uses {other}.", "muted")))
        return page

    @property
    def heading(self) -> str:
        return f"Let {self.offer.label} write your cards?"

    @property
    def invitation(self) -> str:
        return f"lets {self.offer.label} write your cards."

    def accept(self, store: Store | None = None) -> str:
        """With a store, its past sessions are noted for the next catch-up to read."""
        save_choice(self.offer.name, cheaper=self.offer.cheaper)
        if store:
            backfill.plan(store, backfill.recent_sessions(store))
        label = self.offer.label[0].upper() + self.offer.label[1:]
        return f"{label} writes your cards. To stop: mneia config extractor.name offline"


class ActionsQuestion:
    """For a person who agreed to a model that saw only what was said."""

    invitation = "lets your model also see what the agent did."

    def page(self, _cheaper_key: str = "") -> list[Paragraph]:
        return [
            paragraph("It then finds traps, and what keeps happening across your past sessions."),
            paragraph(("What is sent besides", "accent")),
            paragraph(f"{ACTIONS_SENT} Secrets are masked."),
            paragraph(("To agree later: mneia config extractor.actions true", "muted")),
        ]

    def switch_cheaper(self) -> None:
        """The reader stays as it is."""

    def accept(self, _store: Store) -> str:
        toml_edit.change_setting("extractor", "actions", True)
        return "Your model now sees what the agent did."


def ask_about_actions() -> ActionsQuestion | None:
    """Having been asked counts as no, until the person agrees."""
    with suppress(MneiaError):
        if settings.is_owed_a_question():
            toml_edit.change_setting("extractor", "actions", False)
            return ActionsQuestion()
    return None


def open_question(root: str | None, sessions: Sequence[SessionFile]) -> Question | None:
    """None if the person has answered before, or there is nothing to offer."""
    with suppress(MneiaError):
        if _is_open() and (question := Question(root, sessions)).offers:
            return question
    return None


def ask_once(store: Store) -> Question | ActionsQuestion | None:
    """For a project that was set up without the question, or with a narrower one."""
    with suppress(MneiaError):
        if _is_open() and offers(None, {}):
            question = open_question(store.binding.root, backfill.recent_sessions(store))
            files.write_atomically(home.path(_DECLINED), b"")
            return question
    return ask_about_actions()


def _is_open() -> bool:
    is_answered = "name" in settings.load().get("extractor", {})
    return not (is_answered or os.path.exists(home.path(_DECLINED)))


def _lately(sessions: Sequence[SessionFile]) -> Lately:
    found: dict[str, dict[str, str]] = {}
    for session in sessions:
        if session.client not in found:
            with suppress(BadInputError):
                found[session.client] = read_tail(session.path).ran_with
    return found


def estimate(sessions: Sequence[SessionFile]) -> str:
    """What reading the sessions would cost, worked out on this machine."""
    if not sessions:
        return "A session takes about 6,000 tokens."
    deadline, costs = time.monotonic() + _ESTIMATE_SECONDS, []
    for session in sessions:
        with suppress(BadInputError):
            reading = read_transcript(session.path)
            actions = actions_in(reading.turns, Places("/", reading.cwd, ["/"]))
            costs.append(estimate_session(reading.turns, actions) + _LOOKING_BACK)
        if time.monotonic() > deadline:
            break
    tokens = max(round(sum(costs) * len(sessions) // max(len(costs), 1), -3), 1000)
    return f"About {tokens:,} tokens for {plural(len(sessions), 'past session')} here."


def decline() -> str:
    save_choice(RULES)
    return "Nothing is sent to any model. To change that: mneia config extractor.name own"


def chosen_readers(root: str, sessions: Sequence[SessionFile]) -> list[str]:
    """Who will read a new project's past sessions, now that the person has chosen."""
    if not uses_a_model():
        return ["This runs offline."]
    return [*describe(load_options(), root, _lately(sessions)).readers, estimate(sessions)]
