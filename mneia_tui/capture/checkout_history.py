"""Which branch and commit a turn was spoken on. Today's checkout says nothing about yesterday's."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mneia_tui.base import clock, git
from mneia_tui.capture.transcripts.reader import find_sessions
from mneia_tui.capture.transcripts.turn import Turn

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
        if (branch and commit) or moment is None or self._checkout is None:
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
    def _checkout(self) -> Path | None:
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
        return git.branch(self._checkout or self._root)

    @cached_property
    def _moves(self) -> list[_Move]:
        """Newest first."""
        flags = ("--date=unix", "--format=%H %gd %gs", f"-{_REFLOG_ENTRIES}")
        log = git.ask(self._checkout or self._root, "reflog", "show", *flags, "HEAD", "--") or ""
        found = filter(None, map(_REFLOG_LINE.match, log.split("\n")))
        return [_Move(line[1], int(line[2]), line[3]) for line in found]
