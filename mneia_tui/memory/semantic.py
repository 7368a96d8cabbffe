"""Finding items by meaning, with an embedding model that the person chose. No hook comes here.

This module is cheap to import: the extra's packages load only once a model is set.
"""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from mneia_tui.base import settings
from mneia_tui.errors import MneiaError, NotSetUpError

if TYPE_CHECKING:
    from mneia_tui.memory.embeddings import Model
    from mneia_tui.memory.records import Records

# The usual constant of reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009).
_FUSION_K = 60
# How long a search may spend on items that have no vector yet. `catch-up` does the rest.
_SEARCH_SECONDS = 2.0
_CHORE_SECONDS = 120.0


def chosen_model() -> str | None:
    name: str | None = settings.get("semantic.model")
    return name or None


def prepare(name: str) -> str:
    """Download the model if need be, and try it. Returns what to keep in the settings."""
    return _load(name, download=True).name


def nearest(
    store: Records, text: str, limit: int, where: str = "1", values: Sequence[object] = ()
) -> list[sqlite3.Row]:
    """Rows of `items`, closest in meaning first. Without a working model there are none."""
    try:
        if not (text.strip() and (name := chosen_model())):
            return []
        model = _load(name)
        from mneia_tui.memory.embeddings import refreshed

        return refreshed(store, model, _SEARCH_SECONDS).nearest(store, text, limit, where, values)
    except MneiaError as error:
        _warn_once(f"mneia: Matching by words alone. {error}")
        return []


def catch_up(store: Records) -> int:
    """Embed the items that have no vector yet. Returns how many."""
    if not (name := chosen_model()):
        return 0
    model = _load(name)
    from mneia_tui.memory.embeddings import refreshed

    return refreshed(store, model, _CHORE_SECONDS).last_embedded


def fuse(*rankings: Sequence[sqlite3.Row]) -> list[sqlite3.Row]:
    """One ranking of several. A tie goes to the earlier ranking."""
    scores: dict[int, float] = {}
    rows = {}
    for ranking in rankings:
        for place, row in enumerate(ranking, 1):
            rows[row["n"]] = row
            scores[row["n"]] = scores.get(row["n"], 0) + 1 / (_FUSION_K + place)
    return [rows[n] for n in sorted(scores, key=lambda n: -scores[n])]


@cache
def _load(name: str, *, download: bool = False) -> Model:
    try:
        from mneia_tui.memory.embeddings import Model
    except ImportError as error:
        raise NotSetUpError(
            f"Search by meaning needs the package {error.name}.",
            "In mneia's source folder, install the extra: `pip install '.[semantic]'`. "
            "Or run `mneia config semantic.model --unset`.",
        ) from error
    return Model(name, download=download)


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("mneia").warning(message)
