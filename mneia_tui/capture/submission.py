"""Items that an agent or a script hands in about its own session."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mneia_tui.base import clock, git
from mneia_tui.capture import markers, pauses
from mneia_tui.capture.inputs import Inputs
from mneia_tui.capture.outcome import Captured, Trigger, first_prompt
from mneia_tui.capture.pipeline import Pipeline
from mneia_tui.capture.quotes import SessionText, mask_turns, on_the_record
from mneia_tui.errors import BadInputError
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.item import AGENT, Candidate, Evidence, Provenance
from mneia_tui.memory.journal import new_id
from mneia_tui.memory.store import Store
from mneia_tui.transcripts.reader import (
    find_sessions,
    read_tail,
    read_transcript,
    without_its_private,
)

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
    whole: bool = True,
) -> Captured:
    """Record items as their sender's: never confirmed, and verified only by a transcript.

    Unless `whole`, only the transcript's tail is read: an agent records what was just said.
    """
    path = Path(transcript).resolve() if transcript else None
    if path:
        texts = [_read(store, path, whole=whole)]
        client, session = texts[0].reading.client or client, texts[0].reading.session or session
    else:
        texts = _recent_sessions(store, client, session)
    if pauses.is_switched_off() or pauses.in_force(store.binding, session):
        return Captured(warnings=[pauses.NOTICE])
    provenance = Provenance(client, session, extractor=AGENT, checkpoint=new_id())
    # A transcript that has stopped growing is a backfill: today's checkout is not its own.
    if not path or _is_running(texts[0]):
        root = store.binding.root
        provenance = replace(provenance, branch=git.branch(root), commit=git.commit(root))

    pipeline = Pipeline(store, actor)
    captured = pipeline.captured
    captured.refused += inputs.refused
    captured.warnings += inputs.warnings
    proposals = []
    for candidate in inputs.candidates:
        quote = candidate.evidence[0].quote if candidate.evidence else ""
        is_telling = bool(quote) and bool(path or session or len(quote) >= _TELLING_QUOTE)
        stamped = _as_sent(candidate, provenance)
        proposals.append(pipeline.prepare(stamped, provenance, texts, check_quote=is_telling))
    with store.transaction():
        if len(proposals) == 1 and proposals[0]:
            pipeline.admit(proposals[0])  # Alone, what is wrong with it is an error.
        else:
            pipeline.admit_all(filter(None, proposals))
        for text in texts:
            summary = text.reading.without_private(summary)
        turns = texts[0].turns if path and whole else []
        source, prompt = str(path) if path else None, first_prompt(store, session, turns)
        store.record(
            captured.to_entry(actor, provenance, trigger, summary, source, [], turns, prompt)
        )
    return captured


def without_private(store: Store, text: str, client: str | None, session: str | None = None) -> str:
    """An agent has seen what was said in private, and may repeat it in a task or a handoff."""
    marker = markers.load(store.binding, client, session) if client and session else None
    if marker and markers.has_begun(marker.transcript):
        return without_its_private(text, marker.transcript)
    for session_text in _recent_sessions(store, client, session) if text else ():
        text = session_text.reading.without_private(text)
    return text


def _as_sent(candidate: Candidate, provenance: Provenance) -> Candidate:
    """With its sender as the source, until a transcript says more."""
    claimed = candidate.evidence[0] if candidate.evidence else Evidence(candidate.title)
    sent = replace(claimed, at=clock.now(), client=provenance.client, session=provenance.session)
    return replace(candidate, evidence=(sent,))


def _recent_sessions(store: Store, client: str | None, session: str | None) -> list[SessionText]:
    paths = [
        found.path
        for found in find_sessions(git.worktrees(store.binding.root))
        if client in (None, found.client)
        and (found.session == session if session else _is_recent(found.modified))
    ]
    texts = []
    for path in paths[:_RECENT_SESSIONS]:
        with suppress(BadInputError):
            texts.append(_read(store, path, whole=False))
    return texts


def _read(store: Store, path: Path, *, whole: bool) -> SessionText:
    reading = read_transcript(path) if whole else read_tail(path)
    turns = mask_turns(on_the_record(store.binding, path, reading))
    return SessionText(store.binding.root, path, reading, turns)


def _is_recent(moment: float) -> bool:
    return clock.seconds() - moment < _RECENT_SECONDS


def _is_running(text: SessionText) -> bool:
    last = next((turn.at for turn in reversed(text.reading.turns) if turn.at), None)
    return _is_recent(clock.to_seconds(last) or Path(text.source).stat().st_mtime)
