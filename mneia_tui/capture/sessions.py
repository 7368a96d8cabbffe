"""Choosing among a project's sessions, and reading many in a row."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from mneia_tui.base import git
from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.capture.inputs import Refusal
from mneia_tui.capture.outcome import Captured, Trigger
from mneia_tui.capture.transcripts.discovery import SessionFile, find_sessions
from mneia_tui.capture.transcripts.removed_worktrees import RemovedWorktrees
from mneia_tui.errors import BadInputError, NotFoundError, UsageError
from mneia_tui.memory.store import Store


def all_sessions(store: Store) -> list[SessionFile]:
    """Those of every worktree, also a removed one, newest first."""
    root = store.binding.root
    return find_sessions(git.worktrees(root), RemovedWorktrees(root))


def newest_session(store: Store) -> SessionFile:
    """This checkout's own, if it has one: another worktree's session is another task."""
    root = git.worktrees(store.binding.root)[0]
    if found := find_sessions([root]) or all_sessions(store):
        return found[0]
    raise NotFoundError(
        f"No Claude Code, Codex, Gemini CLI or Cursor session has run in {root}.",
        "Work with an agent here first, or name a file with `--transcript FILE`.",
    )


def named_session(store: Store, id_or_prefix: str) -> SessionFile:
    found = [s for s in all_sessions(store) if id_or_prefix and s.session.startswith(id_or_prefix)]
    found = [s for s in found if s.session == id_or_prefix] or found
    if len(ids := sorted({s.session for s in found})) > 1:
        raise UsageError(
            f"{id_or_prefix} starts several session ids: {', '.join(ids[:5])}.", "Type more of it."
        )
    if not found:
        raise NotFoundError(
            f"No session of this repository has the id {id_or_prefix[:60]!r}.",
            "Check the id, or name its file with `--transcript FILE`.",
        )
    return found[0]


def checkpoint_each(
    store: Store,
    sessions: Sequence[SessionFile],
    *,
    extractor: str | None = None,
    trigger: Trigger = "manual",
    again: bool = False,
    on_progress: Callable[[Captured], bool | None] | None = None,
) -> Captured:
    """Read sessions oldest first, so that a later word meets the earlier one as its rival.

    An unreadable session is named and passed over. `on_progress` returns True to stop early.
    """
    total = Captured()
    for session in sorted(sessions, key=lambda found: found.modified):
        try:
            total.absorb(
                checkpoint(store, session.path, extractor=extractor, trigger=trigger, again=again)
            )
        except BadInputError as error:
            total.refused.append(Refusal(f"session {session.session}", error.message, error.fix))
        if on_progress and on_progress(total):
            break
    return total
