"""The one check that an item's words pass before they are stored, whoever wrote them."""

from __future__ import annotations

from dataclasses import replace

from mneia_tui.errors import BadInputError
from mneia_tui.memory import scope
from mneia_tui.memory.item import KINDS, MAX_BODY, MAX_TITLE, Kind, Wording
from mneia_tui.text.redaction import storable

# A longer text is too far past its limit to be worth the time that masking takes.
MAX_READ = 200_000


def parse_kind(name: str) -> Kind:
    """Read a kind however it was typed: `dead_end`, `dead-end` or `Dead End`."""
    spelled = "_".join(name[:100].lower().replace("-", " ").split())
    for kind in KINDS:
        if kind == spelled or (kind, spelled) == ("artifact_ref", "reference"):
            return kind
    raise BadInputError(f"{name[:40]!r} is not a kind.", f"Use one of: {', '.join(KINDS)}.")


def clean(wording: Wording) -> Wording:
    """Mask secrets, put the title on one line, check the scope, and hold all to their limits."""
    title, body = wording.title, wording.body
    if max(len(title), len(body)) <= MAX_READ:
        title = " ".join(storable(title).split())
        body = storable(body).replace("\r\n", "\n").strip()
    if not title:
        raise BadInputError("The title is empty.", "Say in one sentence what should be remembered.")
    if len(title) > MAX_TITLE:
        raise BadInputError(
            f"The title has {len(title):,} characters; the limit is {MAX_TITLE}.",
            "Move the detail into the body.",
        )
    if len(body) > MAX_BODY:
        raise BadInputError(
            f"The body has {len(body):,} characters; the limit is {MAX_BODY:,}.",
            "Shorten it, or name the file that holds the rest.",
        )
    return scope.clean(replace(wording, title=title, body=body))
