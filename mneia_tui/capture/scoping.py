"""The scope that a session shows for a candidate, beside the one that its author proposed.

Too narrow a scope hides a rule in silence. So only the person's own words narrow one, and the
files that were changed next are otherwise no more than a suggestion for the card.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import takewhile

from mneia_tui.base import clock, git
from mneia_tui.base.git import TRUNKS
from mneia_tui.capture.quotes import SessionText, speaker_of
from mneia_tui.memory.item import Candidate
from mneia_tui.text import globs
from mneia_tui.transcripts.turn import Turn

# More files than this are a sweep over the project, and show no scope.
_MAX_FILES = 8
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_UNTIL = re.compile(
    rf"(?i)\b(?:until|till) (?:this )?(tomorrow|\d{{4}}-\d\d-\d\d|{'|'.join(_WEEKDAYS)})\b(?!['’])"
)
_THIS_BRANCH = re.compile(r"(?i)\b(?:on|in|for) this (?:feature )?branch\b")
_THIS_FILE = re.compile(r"(?i)\b(?:in|for) this file\b")
# With one of these, the words may say where the rule does not end, or only tell what happened.
_DOUBT = re.compile(
    r"(?i)\b(?:not (?:just|only)|except|other|others|every\w*|anywhere|elsewhere|any branch|all"
    r" (?:branches|files)|also|too|again|even|then|after\w*|like|e\.g|such as|was|were|had|ever)\b"
)


def changed_next(turns: Iterable[Turn], session: SessionText) -> tuple[str, ...]:
    """The repository's files that these turns change before the person speaks again."""
    files: dict[str, None] = {}
    for turn in takewhile(lambda turn: speaker_of(turn) != "user", turns):
        if turn.changed and not turn.failed:
            files |= dict.fromkeys(filter(None, map(session.places.inside, turn.changed)))
        if len(files) > _MAX_FILES:
            return ()
    return tuple(files)


def as_said(candidate: Candidate, branch: str | None, files: tuple[str, ...]) -> Candidate:
    """Add what the person's verified quote says: "until Friday", "on this branch"."""
    said = candidate.evidence[0]
    if said.speaker != "user":
        return candidate
    # A second sentence may be about something else.
    if re.search(r"[.!?;]\s+\S", said.quote) or _DOUBT.search(said.quote):
        return candidate
    if _THIS_BRANCH.search(said.quote) and branch not in TRUNKS:
        candidate = replace(candidate, on_branch=candidate.on_branch or branch)
    if _THIS_FILE.search(said.quote) and len(files) == 1:
        candidate = replace(candidate, paths=candidate.paths or files)
    if (until := _UNTIL.search(said.quote)) and (seconds := clock.to_seconds(said.at)):
        last_day = _last_day(until[1].lower(), datetime.fromtimestamp(seconds).date())
        candidate = replace(candidate, expires=candidate.expires or last_day)
    return candidate


def files_in(root: str) -> list[str]:
    return (git.ask(root, "ls-files", "-z", "-co", "--exclude-standard") or "").split("\0")


def real_paths(paths: Sequence[str], files: Sequence[str]) -> tuple[str, ...]:
    """A model has not seen the repository. A path of its that matches no file is left out."""
    real = [glob for glob in paths if any(globs.matches([glob], file) for file in files)]
    return tuple(glob for glob in paths if glob in real or (real and glob.startswith("!")))


def as_note(candidate: Candidate, files: tuple[str, ...]) -> Candidate | None:
    """A note is told only by its scope. None if it has none, and the session shows none."""
    candidate = replace(candidate, personal=False)
    if candidate.paths or candidate.commands:
        return candidate
    # It would have been a card. What the person laid down for everything must not be lost.
    if candidate.is_card and any(source.speaker == "user" for source in candidate.evidence):
        return replace(candidate, paths=("**",))
    return replace(candidate, paths=files) if files else None


def _last_day(name: str, today: date) -> str | None:
    if name == "tomorrow":
        return (today + timedelta(days=1)).isoformat()
    if name in _WEEKDAYS:
        # Said on a Friday, "until Friday" may mean the next one.
        ahead = (_WEEKDAYS.index(name) - today.weekday()) % 7 or 7
        return (today + timedelta(days=ahead)).isoformat()
    try:
        return name if date.fromisoformat(name) >= today else None
    except ValueError:
        return None
