"""The `[team]` table of the person's settings."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from mneia_tui.base import settings
from mneia_tui.errors import BadInputError


@dataclass(frozen=True, slots=True)
class Options:
    # Write each item that this person confirms to `.mneia/memory/`.
    share_all: bool = False
    share_quotes: bool = False
    # Transcripts' paths and session ids, and paths under the home folder as they were written.
    share_paths: bool = False
    # A private certificate authority, trusted beside the usual ones.
    ca_file: str = ""


def parse_options(table: object) -> Options:
    defaults = asdict(Options())
    fix = f"Correct it in {settings.path()}."
    if not isinstance(table, dict):
        raise BadInputError("`team` is not a table of settings.", fix)
    chosen: dict[str, Any] = {name: table[name] for name in defaults if name in table}
    for name, value in chosen.items():
        # The string "false" must not count as consent.
        if type(value) is not type(defaults[name]):
            wanted = "true or false" if isinstance(defaults[name], bool) else "a path"
            raise BadInputError(f"team.{name} must be {wanted}.", fix)
    return Options(**chosen)


def load_options() -> Options:
    return parse_options(settings.load().get("team", {}))
