"""An outline of many sessions, and finding in it what a model says that it saw."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from mneia_tui.base import clock
from mneia_tui.capture.actions import Action, Places, actions_in, does_the_same, is_backed
from mneia_tui.capture.extractors.call import as_data, estimate_tokens
from mneia_tui.capture.quotes import flatten, on_the_record, speaker_of, with_qualifier
from mneia_tui.memory.db import local_state
from mneia_tui.memory.item import Candidate, Evidence
from mneia_tui.memory.store import Store
from mneia_tui.text.redaction import redact
from mneia_tui.transcripts.source import mappings, string
from mneia_tui.transcripts.turn import Reading, Turn

# A long prompt says what it wants at its start, and how at its end.
_PROMPT_START, _PROMPT_END = 250, 150
# One long session must not crowd out the others.
_MOST_LINES = 60
# A shorter quote is found anywhere, unless it is all that was said.
_SHORTEST_QUOTE = 6
# The sightings that keep their remedy. The older ones only count.
_WITH_REMEDY = 5


@dataclass(frozen=True, slots=True)
class Line:
    """Something that the person typed, or that the agent did."""

    session: Session
    turn: Turn
    text: str
    action: Action | None = None

    @property
    def at(self) -> str:
        return clock.normalise(self.turn.at) or ""

    def evidence(self, quote: str = "") -> list[Evidence]:
        if self.action:
            found = self.action.evidence()
        else:
            is_short = len(self.text) <= _PROMPT_START
            quote = self.text if is_short else with_qualifier(quote, self.text) or quote
            found = [Evidence(quote, "user", turn=self.turn.key)]
        reading = self.session.reading
        where: dict[str, Any] = {"at": self.at or None, "source": str(self.session.path)}
        where |= {"client": reading.client, "session": reading.session, "line": self.turn.line}
        return [replace(source, verified=True, **where) for source in found]


class Session:
    """One transcript's lines, masked and without what is private, paused or forgotten."""

    def __init__(self, store: Store, path: Path, reading: Reading, checkouts: list[Path]) -> None:
        self.path = path
        turns = [turn for turn in on_the_record(store.binding, path, reading) if not turn.scripted]
        # A hundred sessions are held at once, so the turns that are no line are let go.
        self.reading = replace(reading, turns=[])
        actions = actions_in(turns, Places(store.binding.root, reading.cwd, checkouts))
        lines = [
            Line(self, turn, action.text, action)
            if (action := actions.get(turn.key))
            else Line(self, turn, _ends(redact(turn.text)))
            for turn in turns
            if turn.key in actions or speaker_of(turn) == "user"
        ]
        forgotten = local_state.forgotten_turns(store.db, (line.turn.key for line in lines))
        lines = [line for line in lines if line.turn.key not in forgotten]
        if len(lines) > _MOST_LINES:
            lines = [line for line in lines if not (line.action and line.action.changed)]
        self.lines = lines[-_MOST_LINES:]


def _ends(text: str) -> str:
    text = flatten(text)
    is_short = len(text) <= _PROMPT_START + _PROMPT_END
    return text if is_short else f"{text[:_PROMPT_START]} […] {text[-_PROMPT_END:]}"


class Outline:
    def __init__(self, sessions: Iterable[Session], tokens: int | None = None) -> None:
        """The newest sessions that fit. A fork repeats its parent's turns, which count once."""
        self.sessions: list[list[Line]] = []
        seen: set[str] = set()
        for session in sorted(sessions, key=lambda s: [line.at for line in s.lines[-1:]]):
            if lines := [line for line in session.lines if line.turn.key not in seen]:
                self.sessions.append(lines)
                seen.update(line.turn.key for line in lines)
        for kept, shown in enumerate(reversed(self.shown()) if tokens else ()):
            if (tokens := (tokens or 0) - estimate_tokens(as_data(shown))) < 0:
                del self.sessions[: len(self.sessions) - kept]
                break
        self.lines = [line for lines in self.sessions for line in lines]

    def shown(self) -> list[dict[str, Any]]:
        """Lines are numbered from 1, through all the sessions."""
        sessions: list[dict[str, Any]] = []
        numbers = count(1)
        for lines in self.sessions:
            shown = []
            for line in lines:
                content = line.action.shown() if line.action else {"person": line.text}
                shown.append({"line": next(numbers), **content})
            sessions.append({"session": len(sessions) + 1, "lines": shown})
        return sessions

    def find(self, claim: dict[str, Any]) -> Line | None:
        """The line that a model quotes. It may miscount by a little, but not misquote."""
        number, quote = claim.get("line"), flatten(string(claim.get("quote")))
        if type(number) is not int or not quote:
            return None
        for near in (number, number - 1, number + 1):
            if 0 < near <= len(self.lines):
                text = flatten(self.lines[near - 1].text)
                if quote == text or (len(quote) >= _SHORTEST_QUOTE and quote in text):
                    return self.lines[near - 1]
        return None

    def sightings(self, claims: object) -> tuple[Evidence, ...]:
        """Those that are really there, and every other session with the very same failure."""
        quotes = {}
        for claim in mappings(claims):
            if line := self.find(claim):
                quotes[line.turn.key] = string(claim["quote"])
        seen = [line for line in self.lines if line.turn.key in quotes]
        failures = [line.action for line in seen if line.action and line.action.error]
        same = [line for line in self.lines if any(_repeats(line.action, f) for f in failures)]
        return evidence_of([*seen, *same], quotes)

    def backs(self, candidate: Candidate) -> bool:
        said = "\n".join(line.text for line in self.lines if not line.action)
        return is_backed(candidate, [line.action for line in self.lines if line.action], said)


def evidence_of(lines: Sequence[Line], quotes: dict[str, str]) -> tuple[Evidence, ...]:
    """One sighting a session, the newest first: what was said, or else a mended failure."""
    best: dict[Session, Line] = {}
    for line in sorted(lines, key=lambda line: (bool(line.action), not _is_mended(line))):
        best.setdefault(line.session, line)
    evidence: list[Evidence] = []
    mended = 0
    for line in sorted(best.values(), key=lambda line: line.at, reverse=True):
        mended += _is_mended(line)
        found = line.evidence(quotes.get(line.turn.key, ""))
        evidence += found if mended <= _WITH_REMEDY else found[:1]
    return tuple(evidence)


def _is_mended(line: Line) -> bool:
    return bool(line.action and line.action.worked)


def _repeats(action: Action | None, failure: Action) -> bool:
    if action is None or re.sub(r"\d+", "", action.error) != re.sub(r"\d+", "", failure.error):
        return False
    return action.failed == failure.failed or does_the_same(action.failed, failure.failed)
