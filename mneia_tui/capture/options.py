"""The `[capture]` table of the person's settings. Light enough for a hook."""

from __future__ import annotations

from mneia_tui.base import settings
from mneia_tui.errors import BadInputError

DEFAULTS = {"scripted": False, "idle_seconds": 180}
_LONGEST_IDLE = 3600


class Options:
    __slots__ = ("idle_seconds", "scripted")

    def __init__(self, table: object) -> None:
        chosen = DEFAULTS | table if isinstance(table, dict) else {}
        scripted, idle = chosen.get("scripted"), settings.as_number(chosen.get("idle_seconds"))
        if not (isinstance(scripted, bool) and type(idle) is int and 1 <= idle <= _LONGEST_IDLE):
            raise BadInputError(
                "capture.scripted is true or false, and capture.idle_seconds is a whole number "
                f"from 1 to {_LONGEST_IDLE}.",
                f"Correct it in {settings.path()}.",
            )
        # Whether the prompts of `claude -p`, an SDK or `codex exec` are the person's own.
        self.scripted = scripted
        # How long a session is silent before a model reads what it has not read yet.
        self.idle_seconds = idle


def load() -> Options:
    return Options(settings.table("capture"))


def extractor_name() -> str:
    """Settings that cannot be read choose no model. Whatever uses them says what is wrong."""
    try:
        table = settings.table("extractor")
    except BadInputError:
        return "offline"
    return str(table.get("name", "offline")) if isinstance(table, dict) else "offline"


def uses_a_model() -> bool:
    return extractor_name() != "offline"
