"""Asking, once, to let a model write the cards. Nothing is sent or spent before the answer."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from contextlib import suppress

from mneia_tui.base import files, home, settings
from mneia_tui.capture import backfill
from mneia_tui.capture.extractors.model.chunks import estimate_session
from mneia_tui.capture.extractors.routes import Offer, offers, save_choice
from mneia_tui.capture.transcripts.discovery import SessionFile
from mneia_tui.capture.transcripts.reader import read_transcript
from mneia_tui.errors import BadInputError, MneiaError
from mneia_tui.memory.item import RULES
from mneia_tui.memory.store import Store
from mneia_tui.review.page import BLANK, Paragraph, paragraph
from mneia_tui.text.plaintext import plural

# This file in the home says that the offer was seen and not taken.
_DECLINED = "model-offered"
# An estimate reads the newest sessions for this long, and takes the others to be alike.
_ESTIMATE_SECONDS = 0.5


def open_offers(sessions: Sequence[SessionFile]) -> list[Offer]:
    """The routes to offer, best first. None if the person has answered before."""
    try:
        chosen = settings.load().get("extractor", {})
        usable = [] if os.path.exists(home.path(_DECLINED)) else offers()
    except MneiaError:
        return []
    if not usable or "name" in chosen:
        return []
    # The client that ran the sessions has seen them already, so it learns nothing new.
    used = [session.client for session in sessions]
    return sorted(usable, key=lambda offer: -used.count(offer.name))


def offer_once(store: Store) -> tuple[Offer | None, str]:
    """For a project that was set up without the question: the best route, and its estimate."""
    if not open_offers(()):
        return None, ""
    sessions = backfill.recent_sessions(store)
    best = open_offers(sessions)[0]
    try:
        files.write_atomically(home.path(_DECLINED), b"")
    except MneiaError:
        return None, ""
    return best, estimate(sessions)


def estimate(sessions: Sequence[SessionFile]) -> str:
    """What reading the sessions would cost, worked out on this machine."""
    if not sessions:
        return "A session takes about 6,000 tokens."
    deadline, costs = time.monotonic() + _ESTIMATE_SECONDS, []
    for session in sessions:
        with suppress(BadInputError):
            costs.append(estimate_session(read_transcript(session.path).turns))
        if time.monotonic() > deadline:
            break
    tokens = max(round(sum(costs) * len(sessions) // max(len(costs), 1), -3), 1000)
    return f"About {tokens:,} tokens for {plural(len(sessions), 'past session')} here."


def offer_page(offer: Offer, estimated: str) -> list[Paragraph]:
    return [
        paragraph((f"Let {offer.label} write your cards?", "strong")),
        paragraph("A model finds far more of what a session settled, and words it well."),
        BLANK,
        paragraph(("What is sent", "accent")),
        paragraph(offer.sends),
        BLANK,
        paragraph(("What it costs", "accent")),
        paragraph(f"{estimated} {offer.cost}"),
        BLANK,
        paragraph(
            (
                "Without it nothing is sent: your agent's notes and your plain rules become cards.",
                "muted",
            )
        ),
    ]


def accept(offer: Offer, store: Store | None = None) -> str:
    """With a store, its past sessions are noted for the next catch-up to read."""
    save_choice(offer.name)
    if store:
        backfill.plan(store, backfill.recent_sessions(store))
    return f"{offer.label} writes your cards. To stop: mneia config extractor.name offline"


def decline() -> str:
    save_choice(RULES)
    return "Nothing is sent to any model. To change that: mneia config extractor.name CLIENT"
