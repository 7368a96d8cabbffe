"""Choosing among a project's sessions."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from mneia_tui import clients
from mneia_tui.base import git, settings
from mneia_tui.capture import markers
from mneia_tui.capture.transcripts.discovery import SessionFile
from mneia_tui.capture.transcripts.reader import find_sessions
from mneia_tui.capture.transcripts.removed_worktrees import RemovedWorktrees
from mneia_tui.errors import NotFoundError, refuse_several
from mneia_tui.memory.store import Store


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
