"""The rules and the work as a model is shown them, and the breaches that it may claim.

The model judges. Code finds the line or the command that it names, or else there is no card.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mneia_tui.capture.extractors.call import as_data, estimate_tokens
from mneia_tui.capture.quotes import flatten
from mneia_tui.memory.item import Item
from mneia_tui.text.plaintext import one_line, shorten
from mneia_tui.text.shell import Line
from mneia_tui.transcripts.source import mappings, string
from mneia_tui.transcripts.turn import Turn

_MOST_BROKEN, _MOST_PLACES, _WHY_LENGTH = 3, 3, 200
# How many lines of each change are shown: the first of these with which everything fits.
_LINES_A_CHANGE = (200, 100, 50, 25, 12, 6, 3)


@dataclass(slots=True)
class Step:
    """A command, or what one file gained and lost between two commands. All of it is masked."""

    turn: Turn
    is_new: bool
    # As it is shown, and the whole of it.
    command: str = ""
    line: Line | None = None
    file: str = ""
    # Each starts with + or -.
    lines: list[str] = field(default_factory=list)

    def place(self, quote: str) -> str:
        """The line or command that holds these words, for a person to read. Empty if none does."""
        if not (quote := flatten(quote)):
            return ""
        if self.command:
            return f"$ {self.command}" if quote in flatten(self.command) else ""
        if line := next((line for line in self.lines if quote in flatten(line)), None):
            return f"{self.file}: {line}"
        return f"{self.file} was changed" if quote in self.file else ""


@dataclass(frozen=True, slots=True)
class Breach:
    rule: Item
    why: str
    places: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Check:
    rules: Sequence[Item]
    steps: Sequence[Step]
    # Without the session's earlier steps, nobody can say that one was left out.
    is_whole: bool
    # The places that a later edit took out again.
    mended: frozenset[str] = frozenset()

    def shown(self) -> dict[str, Any]:
        rules = [
            {"rule": number, "title": rule.title}
            | ({"body": shorten(rule.body, 300)} if rule.body else {})
            | ({"paths": rule.paths[:8]} if rule.paths else {})
            for number, rule in enumerate(self.rules, 1)
        ]
        work = [
            {"step": number}
            | ({"ran": step.command} if step.command else {"changed": step.file})
            | ({"lines": step.lines} if step.lines else {})
            | ({"failed": True} if step.turn.failed else {})
            | ({} if step.is_new else {"checked": True})
            for number, step in enumerate(self.steps, 1)
        ]
        return {"rules": rules, "work": work, "work is complete": self.is_whole}

    @property
    def tokens(self) -> int:
        return estimate_tokens(as_data(self.shown()))

    def within(self, tokens: int) -> Check | None:
        """With fewer lines of each change, then fewer steps and rules. None if nothing fits."""
        for most in _LINES_A_CHANGE:
            check = replace(self, steps=[replace(s, lines=s.lines[:most]) for s in self.steps])
            if check.tokens <= tokens:
                return check
        while check.tokens > tokens:
            if len(check.steps) > len(check.rules):
                steps = check.steps[len(check.steps) // 4 + 1 :]
                check = replace(check, steps=steps, is_whole=False)
            elif len(check.rules) > 1:
                check = replace(check, rules=check.rules[:-1])
            else:
                return None
        return check

    def breaches(self, claims: object) -> list[Breach]:
        found: dict[int, Breach] = {}
        for claim in mappings(claims):
            number, at = claim.get("rule"), claim.get("step")
            if not (type(number) is type(at) is int and 0 < number <= len(self.rules)):
                continue
            # A model may miscount by a little, but not misquote.
            near = (self.steps[n - 1] for n in (at, at - 1, at + 1) if 0 < n <= len(self.steps))
            places = (step.place(string(claim.get("quote"))) for step in near if step.is_new)
            if place := next(filter(None, places), None):
                why = shorten(one_line(string(claim.get("why"))), _WHY_LENGTH)
                breach = found.setdefault(number, Breach(self.rules[number - 1], why, ()))
                every = tuple(dict.fromkeys([*breach.places, place]))
                found[number] = replace(breach, places=every[:_MOST_PLACES])
        return list(found.values())[:_MOST_BROKEN]
