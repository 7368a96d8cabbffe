"""What the agent did, as a model is shown it: changed files, failures, and what worked next.

A command's output is nobody's word, and anyone may have written it. `is_backed` says when an item
may rest on it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from mneia_tui.base import git
from mneia_tui.memory.item import Candidate, Evidence
from mneia_tui.text import shell
from mneia_tui.text.plaintext import one_line, shorten
from mneia_tui.text.redaction import redact
from mneia_tui.transcripts import calls
from mneia_tui.transcripts.turn import Turn

_COMMAND_LENGTH = 160
_MOST_FILES = 12
# A failure that this many commands have not mended was given up.
_PATIENCE = 8
# What ran between a failure and the command that worked may be the remedy, as `make db` is.
_STEPS_BETWEEN = 2
_WRAPPING = re.compile(r"^Exit code:? \d+\s*|</?tool_use_error>")
_ORDER = re.compile(r"`([^`]*\s[^`]*)`|\b(\w+://[^\s`\"')]*\w)")


@dataclass(slots=True)
class Action:
    """Either files that were changed in a row, or one call that failed. All of it is masked."""

    turn: Turn
    changed: list[str] = field(default_factory=list)
    failed: str = ""
    error: str = ""
    # The one line of a command's error that names the trouble.
    gist: str = ""
    # The commands that then worked, each with the key of its turn.
    worked: list[tuple[str, str]] = field(default_factory=list)

    @property
    def remedy(self) -> list[str]:
        return [command for _, command in self.worked]

    @property
    def text(self) -> str:
        """All that a quote may come from."""
        return "\n".join([*self.changed, self.failed, self.error, *self.remedy]).strip()

    def shown(self) -> dict[str, object]:
        if self.changed:
            return {"changed": self.changed}
        worked = {"then worked": self.remedy} if self.worked else {}
        return {"failed": self.failed, "error": self.error, **worked}

    def evidence(self) -> list[Evidence]:
        if self.changed:
            return [Evidence("\n".join(self.changed), turn=self.turn.key, action="changed")]
        failure = Evidence(f"{self.failed}\n{self.error}", turn=self.turn.key, action="failed")
        return [failure, *(Evidence(ran, turn=key, action="worked") for key, ran in self.worked)]


class Places:
    """Spells paths from the root of whichever checkout holds them."""

    def __init__(self, root: str, cwd: str | None, checkouts: Sequence[object] = ()) -> None:
        roots = [root, *map(str, checkouts or git.worktrees(root))]
        if cwd and not any(_slashed(cwd).startswith(_slashed(each)) for each in roots):
            roots.append(cwd)  # A worktree that is gone, or another machine.
        self._roots = sorted(set(map(_slashed, roots)) - {"/"}, key=len, reverse=True)
        self._cwd = _slashed(cwd or root)

    def inside(self, path: str) -> str:
        """Empty for a file outside the repository."""
        path = path.replace("\\", "/")
        whole = path if re.match(r"/|~|[A-Za-z]:/", path) else self._cwd + path
        for spelling in (os.path.normpath, os.path.realpath) if "\0" not in whole else ():
            whole = spelling(whole).replace("\\", "/")
            if root := next(filter(whole.startswith, self._roots), None):
                return whole.removeprefix(root)
        return ""

    def shortened(self, text: str) -> str:
        for root in self._roots:
            text = text.replace(f"cd {root[:-1]} && ", "").replace(root, "")
        return text


def _slashed(folder: str) -> str:
    return folder.replace("\\", "/").rstrip("/") + "/"


def actions_in(turns: Sequence[Turn], places: Places) -> dict[str, Action]:
    """By the key of their turn. A failure that comes again in the same words is there once."""
    found: dict[str, Action] = {}
    failures: dict[tuple[str, str], Action] = {}
    # Each unmended failure, with the commands that have worked since.
    unmended: list[tuple[Action, list[tuple[str, str]]]] = []
    edits: Action | None = None
    for turn in turns:
        if turn.role != "tool":
            edits = None if turn.role == "user" else edits
        elif turn.failed and (failure := _failure(turn, places)):
            first = failures.setdefault((failure.failed, failure.error), failure)
            found[first.turn.key], edits = first, None
            if not (turn.changed or first.worked):
                unmended = [*(u for u in unmended if u[0] is not first), (first, [])][-_PATIENCE:]
        elif turn.changed and not turn.failed:
            edits = edits or Action(turn)
            for path in filter(None, map(places.inside, turn.changed)):
                if len(edits.changed) < _MOST_FILES and redact(path) not in edits.changed:
                    edits.changed.append(redact(path))
                    found[edits.turn.key] = edits
        elif turn.is_command and unmended:
            ran = _command(turn, places)
            for failure, since in unmended:
                # A command that only shows something can mend no more than another such.
                if not calls.doing(ran) and (calls.doing(failure.failed) or failure.turn.changed):
                    continue
                since.append((turn.key, ran))
                if failure.turn.is_command and does_the_same(ran, failure.failed):
                    failure.worked = since[-_STEPS_BETWEEN - 1 :]
                # A tool that is missing is named in its error, and a command may do its job.
                elif not failure.turn.is_command and terms(ran) & _words(failure.error):
                    failure.worked = since[-1:]
            unmended = [u for u in unmended if not u[0].worked and len(u[1]) < _PATIENCE]
    return found


def _failure(turn: Turn, places: Places) -> Action | None:
    error = places.shortened(_WRAPPING.sub("", redact(turn.text))).strip()
    if turn.is_command:
        lines = error.replace(calls.GAP, "\n").splitlines() or [""]
        gist = one_line(next(filter(calls.ERROR_LINE.search, lines), lines[-1]))
        return Action(turn, failed=_command(turn, places), error=one_line(error), gist=gist)
    files = list(filter(None, map(places.inside, turn.changed)))
    if turn.changed and not files:
        return None
    # After its first line, a failed edit's error repeats the file's text.
    what = redact(" ".join([turn.about.partition(" ")[0], *files[:1]]))
    return Action(turn, failed=what, error=shorten(error.partition("\n")[0], calls.ERROR_START))


def _command(turn: Turn, places: Places) -> str:
    """Its first line: the others are mostly a commit's message or a file's text."""
    return shorten(places.shortened(redact(turn.about)).partition("\n")[0], _COMMAND_LENGTH)


def does_the_same(command: str, failed: str) -> bool:
    """Whether it is another try at the job. The next command is mostly about something else."""
    ours, theirs = terms(command), terms(failed)
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))


def terms(command: str) -> set[str]:
    """The words that say what a command does: its program and its verbs, but no option or text."""
    commands = calls.doing(command) or [words[:1] for words in shell.Line(command).commands]
    words = (word for each in commands for word in each[:5])
    return {
        part
        for word in words
        if word not in ("run", "exec") and re.fullmatch(r"\w[\w:.-]*", word)
        for part in word.split(":")
    }


def is_backed(candidate: Candidate, actions: Sequence[Action], said: str) -> bool:
    """Whether it rests on more than a command's output. `said` is what the person typed."""
    if any(source.speaker == "user" for source in candidate.evidence):
        return True
    words = f"{candidate.title}\n{candidate.body}"
    output = "\n".join(action.error for action in actions)
    ran = "\n".join([said, *(line for a in actions for line in (a.failed, *a.remedy))])
    # A command or an address that only an error named is that error's order.
    named = (span or address for span, address in _ORDER.findall(words))
    if any(order in output and order not in ran for order in named):
        return False
    # Why an edit failed is the client's own word.
    edits = {action.turn.key for action in actions if action.turn.changed}
    if any(not source.action or source.turn in edits for source in candidate.evidence):
        return True
    worked = (source.quote for source in candidate.evidence if source.action == "worked")
    mentioned = _words(" ".join([words, *candidate.commands]))
    return any(terms(command) & mentioned for command in worked)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w[\w.-]*\w|\w", text))
