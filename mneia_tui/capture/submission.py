"""Items that an agent or a script hands in about its own session."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mneia_tui.base import clock, git
from mneia_tui.capture.checkout_history import CheckoutHistory
from mneia_tui.capture.checkpoint import redacted
from mneia_tui.capture.direct import with_source
from mneia_tui.capture.inputs import Inputs, Refusal
from mneia_tui.capture.outcome import Captured, Trigger
from mneia_tui.capture.quotes import Quotable
from mneia_tui.capture.reconcile import Reconciler
from mneia_tui.capture.transcripts.discovery import find_sessions
from mneia_tui.capture.transcripts.reader import read_transcript
from mneia_tui.capture.withdrawal import is_withdrawable, rests_on_same_words, withdraw
from mneia_tui.errors import BadInputError, NotFoundError, UsageError
from mneia_tui.memory import trust
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.item import Candidate, Provenance
from mneia_tui.memory.journal import new_id
from mneia_tui.memory.store import Filter, Store

# With no transcript named, a quote is looked for in the sessions that may still be running.
_RECENT_SESSIONS = 3
_RECENT_SECONDS = clock.HOUR
# Shorter words could be found in any session, and would credit the wrong one.
_TELLING_QUOTE = 20


def submit(
    store: Store,
    inputs: Inputs,
    actor: Actor,
    *,
    client: str | None = None,
    session: str | None = None,
    transcript: str | Path | None = None,
    trigger: Trigger = "manual",
    summary: str = "",
) -> Captured:
    """Record items as their sender's: never confirmed, and verified only by a transcript."""
    sender = _Sender(store, client, session, Path(transcript).resolve() if transcript else None)
    placed = [sender.place(candidate) for candidate in inputs.candidates]
    captured = Captured(refused=list(inputs.refused))
    reconciler = Reconciler(store, actor)
    with store.transaction():
        for candidate, provenance in placed:
            try:
                if candidate.supersedes:
                    store.get(candidate.supersedes)
            except (NotFoundError, UsageError) as error:
                if len(placed) == 1:
                    raise
                captured.refused.append(Refusal(f'"{candidate.title}"', error.message, error.fix))
                continue
            captured.withdrawn += _displace_guesses(store, candidate)
            captured.note(reconciler.admit(candidate, provenance))
        source = str(sender.transcript) if sender.transcript else None
        store.record(captured.to_entry(actor, sender.provenance, trigger, summary, source))
    return captured


class _Sender:
    def __init__(
        self, store: Store, client: str | None, session: str | None, transcript: Path | None
    ) -> None:
        self.root = store.binding.root
        self.transcript = transcript
        self._read: dict[Path, Quotable] = {}
        self._recent: list[Path] | None = None
        branch = commit = None
        if transcript:
            reading = self._quotable(transcript).reading
            client, session = reading.client or client, reading.session or session
        # A transcript that has stopped growing is a backfill: today's checkout is not its own.
        if not transcript or _is_running(transcript, self._quotable(transcript)):
            branch, commit = git.branch(self.root), git.commit(self.root)
        self.provenance = Provenance(client, session, branch, commit, "agent", new_id())

    def place(self, candidate: Candidate) -> tuple[Candidate, Provenance]:
        """The candidate with its quote checked, and where it came from."""
        ours = self.provenance
        for quotable in self._sources(candidate):
            if evidence := quotable.verify(candidate.evidence[0]):
                checkouts = CheckoutHistory(self.root, Path(quotable.source), quotable.reading.cwd)
                branch, commit = checkouts.of(quotable.turns[evidence.turn or ""])
                found = replace(ours, client=evidence.client, session=evidence.session)
                if commit or branch not in (None, ours.branch):
                    found = replace(found, branch=branch, commit=commit)
                return replace(candidate, evidence=(evidence,)), found
        (unchecked,) = with_source(candidate, None).evidence[:1]
        unchecked = replace(unchecked, at=clock.now(), client=ours.client, session=ours.session)
        return replace(candidate, evidence=(unchecked,)), ours

    def _sources(self, candidate: Candidate) -> Iterator[Quotable]:
        if not candidate.evidence:
            return
        if self.transcript:
            yield self._quotable(self.transcript)
        elif self.provenance.session or len(candidate.evidence[0].quote) >= _TELLING_QUOTE:
            for path in self._recent_sessions():
                try:
                    yield self._quotable(path)
                except BadInputError:
                    continue

    def _recent_sessions(self) -> Sequence[Path]:
        if self._recent is None:
            client, session = self.provenance.client, self.provenance.session
            self._recent = [
                found.path
                for found in find_sessions(git.worktrees(self.root))
                if client in (None, found.client)
                and (found.session == session if session else _is_recent(found.modified))
            ][:_RECENT_SESSIONS]
        return self._recent

    def _quotable(self, path: Path) -> Quotable:
        if path not in self._read:
            reading = read_transcript(path)
            self._read[path] = Quotable(reading, redacted(reading.turns), str(path))
        return self._read[path]


def _is_recent(moment: float) -> bool:
    return clock.seconds() - moment < _RECENT_SECONDS


def _is_running(transcript: Path, quotable: Quotable) -> bool:
    last = next((turn.at for turn in reversed(quotable.reading.turns) if turn.at), None)
    return _is_recent(clock.to_seconds(last) or transcript.stat().st_mtime)


def _displace_guesses(store: Store, candidate: Candidate) -> list[str]:
    """The agent's own wording of a statement takes the place of a rule of thumb's."""
    evidence = candidate.evidence[0]
    if not (evidence.verified and evidence.session):
        return []
    asks = trust.is_load_bearing(candidate.kind, candidate.load_bearing)
    return [
        item.id
        for item in store.items(store.ids(Filter(session=evidence.session)))
        if item.provenance.extractor == "offline"
        and is_withdrawable(item)
        and (asks or not item.needs_review)
        and {source.session for source in item.evidence} == {evidence.session}
        and rests_on_same_words(candidate, item)
        and withdraw(store, item, "the agent recorded the same words itself")
    ]
