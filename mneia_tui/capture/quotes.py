"""Finding a quote in a transcript. Who said it, and when, come from there and nowhere else."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from mneia_tui.base import clock, git, settings
from mneia_tui.capture import pauses
from mneia_tui.capture.actions import Action, Places, actions_in, is_backed
from mneia_tui.memory.binding import Binding
from mneia_tui.memory.item import Candidate, Evidence, Item, Provenance, Speaker
from mneia_tui.text.redaction import redact
from mneia_tui.transcripts.reader import find_sessions
from mneia_tui.transcripts.turn import Reading, Turn

_REFLOG_LINE = re.compile(r"(\w+) HEAD@\{(\d+)\} (?:checkout: moving from (\S+) to )?")
_REFLOG_ENTRIES = 5000


@dataclass(frozen=True, slots=True)
class _Move:
    commit: str
    at: int
    left_branch: str | None


class CheckoutHistory:
    """Trusts the transcript first, then the reflog of the checkout that the session ran in."""

    def __init__(self, root: str, transcript: Path, cwd: str | None) -> None:
        self._root = root
        self._transcript = transcript
        self._cwd = cwd

    def of(self, turn: Turn) -> tuple[str | None, str | None]:
        branch, commit = turn.branch, turn.commit
        moment = clock.to_seconds(turn.at)
        if (branch and commit) or moment is None or self.checkout is None:
            return branch, commit
        later = [move for move in self._moves if move.at > moment]
        if len(later) == len(self._moves):
            return branch, commit  # The reflog does not reach back that far.
        left = next((move.left_branch for move in reversed(later) if move.left_branch), None)
        then = left or self._branch_now
        if branch and branch != then:
            return branch, commit
        # Leaving a detached head is logged with the commit in the branch's place.
        then = None if then and re.fullmatch(r"[0-9a-f]{40,}", then) else then
        return then, commit or self._moves[len(later)].commit

    @cached_property
    def checkout(self) -> Path | None:
        roots = git.worktrees(self._root)
        if self._cwd and "\0" not in self._cwd:
            cwd = Path(self._cwd).resolve()
            holding = [root for root in roots if cwd.is_relative_to(root.resolve())]
            return max(holding, key=lambda root: len(root.parts), default=None)
        # Some clients say where a session ran only by where they keep it.
        for root in roots:
            if any(s.path.resolve() == self._transcript for s in find_sessions([root])):
                return root
        return None

    @cached_property
    def _branch_now(self) -> str | None:
        return git.branch(self.checkout or self._root)

    @cached_property
    def _moves(self) -> list[_Move]:
        """Newest first."""
        flags = ("--date=unix", "--format=%H %gd %gs", f"-{_REFLOG_ENTRIES}")
        log = git.ask(self.checkout or self._root, "reflog", "show", *flags, "HEAD", "--") or ""
        found = filter(None, map(_REFLOG_LINE.match, log.split("\n")))
        return [_Move(line[1], int(line[2]), line[3]) for line in found]


_TYPED = ("message", "answer", "refusal")
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")
# Two quotes that share this many letters in a row point at the same words.
_SHARED_RUN = 24
_LEAD = 120
_QUALIFIER = (
    r"(?i)\b(?:not|no|never|cannot|neither|nor|stop|avoid|without|if|unless|whether)\b"
    r"|\b(?:do|does|did|ca|wo|is|are|should|must)nt\b|n['’]t|不|別|别|禁止"
)


def speaker_of(turn: Turn) -> Speaker | None:
    """Pasted text, tool output and a script's prompt are nobody's word."""
    if turn.role == "user" and turn.form in _TYPED:
        return None if turn.scripted else "user"
    return "assistant" if turn.role == "assistant" or turn.form in ("plan", "summary") else None


def flatten(text: str) -> str:
    """Text as compared with a quote: only spacing and the style of quotation marks may differ."""
    return " ".join(_straightened(text).split())


def _straightened(text: str) -> str:
    """With straight quotation marks, and every character in its place."""
    return text if text.isascii() else text.translate(_PLAIN_QUOTES)


def find_respaced(quote: str, text: str) -> re.Match[str] | None:
    """Where the quote is in the text, whatever their spacing and their quotation marks."""
    return re.search(r"\s+".join(map(re.escape, flatten(quote).split())), _straightened(text))


def overlap(quote: str, other: str) -> bool:
    short, long = sorted(
        ("".join(filter(str.isalnum, text.casefold())) for text in (quote, other)), key=len
    )
    run = min(_SHARED_RUN, len(short))
    return run > 0 and any(short[i : i + run] in long for i in range(len(short) - run + 1))


def same_words(candidate: Candidate, item: Item) -> bool:
    """Whether two routes found one statement of a session, however differently they titled it."""
    return any(
        overlap(ours.quote, theirs.quote)
        # An agent may record a prompt before its client has written it to the transcript.
        and (ours.turn == theirs.turn or not (ours.turn and theirs.turn))
        for ours in candidate.evidence[:1]
        for theirs in item.evidence
    )


def _locate(quote: str, text: str) -> tuple[int, int] | None:
    """Where the quote stands as whole words: the "e" in "yes" is not something that was said."""

    def splits_word(at: int) -> bool:
        pair = text[at - 1 : at + 1] if at else ""
        return len(pair) == 2 and pair.isascii() and pair.isalnum()

    start = text.find(quote)
    # A long quote that was cut off in the middle of a word is still beyond doubt.
    while (
        start >= 0
        and len(quote) < _SHARED_RUN
        and (splits_word(start) or splits_word(start + len(quote)))
    ):
        start = text.find(quote, start + 1)
    return (start, start + len(quote)) if start >= 0 else None


def with_qualifier(quote: str, text: str) -> str | None:
    """The quote from its sentence's start, if it was cut off from a "not" or an "if"."""
    span = _locate(quote, text)
    if span is None and (found := find_respaced(quote, text)):
        span = found.span()
    start, end = span or (0, 0)
    lead = re.split(r"[.!?:;]\s|[\n。！？；]", text[max(start - _LEAD, 0) : start])[-1]
    return lead + text[start:end] if re.search(_QUALIFIER, lead) else None


def on_the_record(binding: Binding, path: Path, reading: Reading) -> list[Turn]:
    """The turns said outside every pause. By their setting, a script's may be the person's."""
    turns = pauses.without_paused(binding, reading.session, str(path), reading.turns)
    turns = pauses.without_copies(binding, reading.session, turns)
    if any(turn.scripted for turn in turns) and settings.get("capture.scripted"):
        for turn in turns:
            turn.scripted = False
    return turns


def mask_turns(turns: Sequence[Turn]) -> Sequence[Turn]:
    """Most turns are calls that went well. `actions` masks the few of those that are shown."""
    for turn in turns:
        if turn.form != "tool" or turn.failed:
            turn.text = turn.text and redact(turn.text)
            turn.about = turn.about and redact(turn.about)
    return turns


class SessionText:
    """The masked turns of one session, in which quotes are looked for."""

    def __init__(self, root: str, path: Path, reading: Reading, turns: Sequence[Turn]) -> None:
        self.reading = reading
        self.source = str(path)
        self.turns = turns
        self._index = {turn.key: index for index, turn in enumerate(turns)}
        self._root = root
        self._checkouts = CheckoutHistory(root, path, reading.cwd)

    @cached_property
    def places(self) -> Places:
        return Places(self._root, self.reading.cwd)

    @cached_property
    def actions(self) -> dict[str, Action]:
        return actions_in(self.turns, self.places)

    @property
    def checkout(self) -> str:
        """The root of the worktree that it ran in."""
        return str(self._checkouts.checkout or self._root)

    def backs(self, candidate: Candidate) -> bool:
        said = "\n".join(turn.text for turn in self.turns if speaker_of(turn) == "user")
        return is_backed(candidate, list(self.actions.values()), said)

    def without_private(self, candidate: Candidate) -> Candidate:
        """An agent has seen what was said in private, and may repeat it."""
        hide = self.reading.without_private
        evidence = tuple(replace(e, quote=hide(e.quote)) for e in candidate.evidence)
        title, body = hide(candidate.title), hide(candidate.body)
        if any(hide(part) != part for part in (*candidate.paths, *candidate.commands)):
            candidate = replace(candidate, paths=(), commands=())
        return replace(candidate, title=title, body=body, evidence=evidence)

    def verify(self, evidence: Sequence[Evidence]) -> tuple[Evidence, ...]:
        """The evidence as the transcript has it; none at all if the main quote is not there."""
        found = [self._verified(source) for source in evidence]
        return tuple(filter(None, found)) if found and found[0] else ()

    def place(self, evidence: Evidence, provenance: Provenance) -> Provenance:
        """Where verified words were said. A known checkout stands unless the session differs."""
        placed = replace(provenance, client=evidence.client, session=evidence.session)
        branch, commit = self._checkouts.of(self.turns[self._index[evidence.turn or ""]])
        if commit or branch not in (None, provenance.branch):
            return replace(placed, branch=branch, commit=commit)
        return placed

    def turns_after(self, verified: Evidence) -> Iterator[Turn]:
        for index in range(self._index[verified.turn or ""] + 1, len(self.turns)):
            yield self.turns[index]

    def _verified(self, evidence: Evidence) -> Evidence | None:
        quote = flatten(evidence.quote)
        named = self.turns[self._index[evidence.turn]] if evidence.turn in self._index else None
        if evidence.action:  # Code wrote its quote, from that very turn.
            found: tuple[Turn, Speaker | None] | None = (named, None) if named else None
        else:
            found = self._find(quote, named) if quote else None
        if found is None:
            return None
        turn, speaker = found
        return replace(
            evidence,
            quote=with_qualifier(evidence.quote, turn.text) or evidence.quote,
            speaker=speaker,
            verified=True,
            at=clock.normalise(turn.at),
            source=self.source,
            line=turn.line,
            client=self.reading.client,
            session=self.reading.session,
            turn=turn.key,
        )

    def _find(self, quote: str, named: Turn | None) -> tuple[Turn, Speaker | None] | None:
        if named and _locate(quote, flatten(named.text)):
            return named, speaker_of(named)
        if named and named.form != "tool" and quote in flatten(named.about):
            return named, "assistant"  # The question or the call that the turn answers.
        holders = [turn for turn, text in self._flat_turns if _locate(quote, text)]
        if not holders:
            return None
        # Whoever said it first said it, and the other is echoing; of their turns, the latest.
        speaker = next(filter(None, map(speaker_of, holders)), None)
        return [turn for turn in holders if speaker_of(turn) == speaker][-1], speaker

    @cached_property
    def _flat_turns(self) -> list[tuple[Turn, str]]:
        return [(turn, flatten(turn.text)) for turn in self.turns]
