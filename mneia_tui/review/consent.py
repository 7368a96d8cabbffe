"""Offering, once, to let a model do the extracting."""

from __future__ import annotations

import os

from mneia_tui.base import files, home, settings
from mneia_tui.capture.extractors.routes import Offer, offers, save_choice
from mneia_tui.capture.outcome import CHECKPOINT_RECORDED
from mneia_tui.errors import MneiaError
from mneia_tui.memory import journal
from mneia_tui.memory.store import Store

_OFFERED = "model-offered"


def offer_once(store: Store) -> Offer | None:
    """The best route here, unless the person has chosen one or has seen this before."""
    try:
        chosen = settings.load().get("extractor", {})
        usable = [] if os.path.exists(home.path(_OFFERED)) else offers()
        if not usable or "name" in chosen:
            return None
        files.write_atomically(home.path(_OFFERED), b"")
    except MneiaError:
        return None
    # The client that ran the sessions has seen them already, so it learns nothing new.
    used = [e.data.get("client") for e in journal.of_type(store.db, CHECKPOINT_RECORDED, 20)]
    return max(usable, key=lambda offer: used.count(offer.name))


def accept(offer: Offer) -> str:
    save_choice(offer.name)
    return f"{offer.label} will read new turns. To stop: mneia config extractor.name offline"


def withdraw() -> str:
    save_choice("offline")
    return "Extraction is offline: nothing leaves this machine."
