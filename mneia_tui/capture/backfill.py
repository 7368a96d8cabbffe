"""Reading past sessions: the newest first, a few at a time, and going on after any break."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mneia_tui.base import locks, settings
from mneia_tui.capture import accounts, failures, markers, progress, sessions
from mneia_tui.capture.checkpoint import checkpoint, serve_meanwhile
from mneia_tui.capture.extractors.model.account import notes_now
from mneia_tui.capture.extractors.routes import parallel_reads
from mneia_tui.capture.failures import explained
from mneia_tui.capture.outcome import Captured, Trigger
from mneia_tui.capture.progress import BACKFILL
from mneia_tui.capture.transcripts.discovery import SessionFile
from mneia_tui.capture.watermark import reading_lock, unread
from mneia_tui.errors import AccountError, BadInputError, ExtractorError, MneiaError
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.entry_types import CHECKPOINT_RECORDED
from mneia_tui.memory.item import AGENT, RULES, Refusal
from mneia_tui.memory.store import Store

# Older sessions mostly hold what has since changed; `checkpoint --all-sessions` reads them too.
_RECENT_SESSIONS = 40


def recent_sessions(store: Store) -> list[SessionFile]:
    """What a first backfill reads."""
    return sessions.unscripted(sessions.all_sessions(store))[:_RECENT_SESSIONS]


def plan(store: Store, found: Sequence[SessionFile]) -> None:
    """Note the sessions for `resume`. A model also reads what only the rules have read."""
    uses_a_model = settings.uses_a_model()
    left = {str(s.path): uses_a_model and _readers(store, s) == {RULES} for s in found}
    state = {"left": left, "total": len(left), "planned": time.time()}
    # A hook of some other session may go on with the reading, and has that session's account.
    state["accounts"] = notes_now(store.binding.root)
    store.set_local(BACKFILL, state if left else None)


def resume(store: Store) -> Captured:
    """Read what `plan` noted and is still unread, unless another process is at it."""
    total = Captured()
    lock = locks.named(f"{store.binding.key}.backfill")
    if not (store.local(BACKFILL) and locks.take(lock)):
        return total
    try:
        state = store.local(BACKFILL) or {}
        left, agreed = state.get("left", {}), state.get("accounts")
        again = {Path(path) for path, is_again in left.items() if is_again}
        with progress.reading(store.binding):
            paths = list(map(Path, left))
            for path, captured in _read_each(store, paths, again.__contains__, agreed=agreed):
                total.absorb(captured)
                if not captured.is_cut_short:
                    _cross_off(store, path)
    finally:
        lock.release()
    return total


def read_all(
    store: Store,
    found: Sequence[SessionFile],
    on_progress: Callable[[], None],
    *,
    extractor: str | None = None,
    trigger: Trigger = "manual",
    again: bool = False,
) -> Captured:
    total = Captured()
    paths = [session.path for session in found]
    for _, captured in _read_each(store, paths, lambda _: again, extractor, trigger):
        total.absorb(captured)
        on_progress()
    return total


def _read_each(
    store: Store,
    paths: Sequence[Path],
    is_again: Callable[[Path], bool],
    extractor: str | None = None,
    trigger: Trigger = "manual",
    agreed: Mapping[str, accounts.Note] | None = None,
) -> Iterator[tuple[Path, Captured]]:
    """Yield each session that is done with. An unreadable one is named and passed over.

    Once the model fails, the rules serve for the rest, and the failure is raised at the end.
    """
    model_failures: list[ExtractorError] = []
    stopped, reader = threading.Event(), settings.extractor_name()

    def read(path: Path) -> Captured | None:
        if stopped.is_set() or settings.extractor_name() != reader:
            return None
        with Store(store.binding) as own:
            try:
                if not model_failures:
                    return checkpoint(
                        own,
                        path,
                        extractor=extractor,
                        trigger=trigger,
                        again=is_again(path),
                        named=False,
                        agreed=agreed,
                    )
                if extractor is None:
                    serve_meanwhile(own, path)
            except BadInputError as error:
                return Captured(refused=[Refusal(f"session {path.stem}", error.message, error.fix)])
            except AccountError as error:
                return Captured(warnings=[str(error)], is_cut_short=True)  # Others may be readable.
            except ExtractorError as error:
                model_failures.append(error)
        return None

    with ThreadPoolExecutor(parallel_reads(extractor)) as pool:
        try:
            for path, captured in zip(paths, pool.map(read, paths), strict=True):
                if captured is not None:
                    yield path, captured
        finally:
            stopped.set()
    if model_failures:
        raise model_failures[0]


def _cross_off(store: Store, path: Path) -> None:
    with store.transaction():
        if state := store.local(BACKFILL):
            state["left"].pop(str(path), None)
            store.set_local(BACKFILL, state if state["left"] else None)


def _readers(store: Store, session: SessionFile) -> set[str]:
    """The extractors that have read some of it."""
    entries = journal_rows.about_subject(store.db, f"session:{session.session}")
    return {e.data["extractor"] for e in entries if e.type == CHECKPOINT_RECORDED} - {AGENT}


_WAIT_SECONDS = 30


def read_unread(store: Store, idle_minutes: float = 0) -> Captured:
    """Capture every tail. One that fails is raised after the others have had their turn."""
    from mneia_tui.capture.checkpoint import checkpoint  # The app's start only asks what is unread.

    total = Captured()
    failed: MneiaError | None = None
    for transcript in unread(store, idle_minutes):
        lock = reading_lock(transcript)
        if not (markers.has_begun(transcript) and locks.take(lock, _WAIT_SECONDS)):
            continue
        try:
            total.absorb(checkpoint(store, transcript, trigger="day_boundary", named=False))
        except Exception as error:
            repeats = failed and failed.kind == explained(error).kind == ExtractorError.kind
            failed = explained(error)
            failures.record(store.binding, transcript, failed)
            if repeats:
                break  # It is the extractor that fails, not one session.
        finally:
            lock.release()
    if failed:
        raise failed
    left = set(unread(store))
    markers.sweep(store.binding, is_unread=left.__contains__)
    locks.sweep()
    return total
