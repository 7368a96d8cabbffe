"""Finding sessions, and reading what is unread: the newest first, going on after any break."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mneia_tui import clients
from mneia_tui.base import git, locks, settings
from mneia_tui.capture import accounts, failures, markers, progress
from mneia_tui.capture.checkpoint import checkpoint, serve_meanwhile
from mneia_tui.capture.extractors.client_route import notes_now
from mneia_tui.capture.extractors.routes import parallel_reads
from mneia_tui.capture.failures import explained
from mneia_tui.capture.look_back import look_back, read_sessions
from mneia_tui.capture.outcome import Captured, Trigger
from mneia_tui.capture.pipeline import PAST_ROOM
from mneia_tui.capture.progress import BACKFILL
from mneia_tui.capture.watermark import reading_lock, stamp_of, unread
from mneia_tui.errors import (
    AccountError,
    BadInputError,
    ExtractorError,
    MneiaError,
    NotFoundError,
    refuse_several,
)
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.entries import CHECKPOINT_RECORDED
from mneia_tui.memory.item import AGENT, RULES, Refusal
from mneia_tui.memory.store import Store
from mneia_tui.transcripts.discovery import RemovedWorktrees, SessionFile
from mneia_tui.transcripts.reader import find_sessions


def all_sessions(store: Store) -> list[SessionFile]:
    """Those of every worktree, also a removed one, newest first."""
    root = store.binding.root
    return find_sessions(git.worktrees(root), RemovedWorktrees(Path(root)))


def newest_session(store: Store) -> SessionFile:
    """This checkout's own, if it has one: another worktree's session is another task."""
    root = git.worktrees(store.binding.root)[0]
    if found := unscripted(find_sessions([root])) or unscripted(all_sessions(store)):
        return found[0]
    raise NotFoundError(
        f"No {clients.titles(clients.with_transcripts())} session has run in {root}.",
        "Work with an agent here first, or name a file with `--transcript FILE`.",
    )


def transcripts(store: Store) -> list[tuple[str, str]]:
    """Each session's id with its file, whether it was found on disk or a hook named it."""
    found = [(s.session, str(s.path.resolve())) for s in all_sessions(store)]
    return found + [(m.session, path) for m in markers.every(store.binding) for path in m.tried]


def whole_id(id_or_prefix: str, known: Sequence[tuple[str, object]]) -> str:
    """The id that starts so. An unknown one is taken as it is: its session may have just begun."""
    ids = sorted({its for its, _ in known if id_or_prefix and its.startswith(id_or_prefix)})
    refuse_several(id_or_prefix, ids, "session ")
    return ids[0] if ids else id_or_prefix


def named_session(store: Store, id_or_prefix: str) -> SessionFile:
    every = all_sessions(store)
    wanted = whole_id(id_or_prefix, [(s.session, s.path) for s in every])
    found = [s for s in every if s.session == wanted]
    if not found:
        raise NotFoundError(
            f"No session of this repository has the id {id_or_prefix[:60]!r}.",
            "Check the id, or name its file with `--transcript FILE`.",
        )
    return found[0]


def unscripted(sessions: list[SessionFile]) -> list[SessionFile]:
    """Those that a person began, or all of them if the setting lets scripts in."""
    return sessions if settings.get("capture.scripted") else [s for s in sessions if not s.scripted]


# Older sessions mostly hold what has since changed; `checkpoint --all-sessions` reads them too.
_RECENT_SESSIONS = 40


def recent_sessions(store: Store) -> list[SessionFile]:
    """What a first backfill reads."""
    return unscripted(all_sessions(store))[:_RECENT_SESSIONS]


def plan(store: Store, found: Sequence[SessionFile]) -> None:
    """Note the sessions for `resume`. A model also reads what only the rules have read."""
    uses_a_model = settings.uses_a_model()
    left = {str(s.path): uses_a_model and _readers(store, s) == {RULES} for s in found}
    state = {"left": left, "total": len(left), "planned": time.time(), "looks_back": True}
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
            if state.get("looks_back"):
                total.absorb(_look_back_first(store, paths, agreed))
            for path, captured in _read_each(store, paths, again.__contains__, agreed=agreed):
                total.absorb(captured)
                if not captured.is_cut_short:
                    _cross_off(store, path)
    finally:
        lock.release()
    return total


def _look_back_first(
    store: Store, paths: Sequence[Path], agreed: Mapping[str, accounts.Note] | None
) -> Captured:
    """What keeps happening is what the person waits for. If it fails, it is due again later."""
    store.set_local(PAST_ROOM, None)
    try:
        return look_back(store, paths, agreed=agreed)
    except ExtractorError:
        return look_back(store, paths, extractor=RULES)
    finally:
        with store.transaction():
            if state := store.local(BACKFILL):
                store.set_local(BACKFILL, state | {"looks_back": False})


def look_back_now(store: Store) -> Captured:
    """At the person's wish: over every session that can be found, and with all its cards."""
    found = [session.path.resolve() for session in unscripted(all_sessions(store))]
    paths = dict.fromkeys([*found, *read_sessions(store)])
    store.set_local(PAST_ROOM, None)
    return look_back(store, sorted(paths, key=lambda path: stamp_of(path) or [], reverse=True))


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
    store.set_local(PAST_ROOM, None)
    total.absorb(look_back(store, paths, extractor=extractor))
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
                        is_past=True,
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
