"""Finding a repository's sessions among everything that the clients have kept."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mneia_tui.base import files
from mneia_tui.capture.transcripts import claude_code, codex
from mneia_tui.capture.transcripts.removed_worktrees import RemovedWorktrees, is_gone
from mneia_tui.capture.transcripts.source import first_records
from mneia_tui.capture.transcripts.values import Record, mapping, parse, string
from mneia_tui.errors import BadInputError

# mneia runs a client as its extractor in a scratch folder named like this.
_EXTRACTION_PREFIX = "mneia-extract-"
# Claude Code cuts a longer folder name, and adds a hash.
_NAME_LIMIT = 180
_GLANCE = 2048
_CWD = re.compile(rb'"cwd": ?"([^"\\]*)"')
_SESSION_ID = re.compile(rb'"sessionId": ?"([^"\\]+)"')
_SUBAGENT = re.compile(rb'"kind": ?"subagent"')

# A session's file and its id, and whether a script began it.
_Found = Iterator[tuple[str, str, bool]]


@dataclass(frozen=True)
class SessionFile:
    path: Path
    client: str
    session: str
    # In epoch seconds.
    modified: float
    # A script began it. A person may have resumed it since.
    scripted: bool = False


def find_sessions(
    roots: Sequence[Path], removed: RemovedWorktrees | None = None
) -> list[SessionFile]:
    """The main sessions that ran in or below one of `roots`, or in `removed`; newest first."""
    project = _Project(roots, removed)
    finders = {"claude-code": _claude_code, "codex": _codex, "gemini": _gemini, "cursor": _cursor}
    sessions = []
    for client, find in finders.items():
        for path, session, scripted in find(project):
            with suppress(OSError):
                if (status := os.stat(path)).st_size:
                    sessions.append(
                        SessionFile(Path(path), client, session, status.st_mtime, scripted)
                    )
    return sorted(sessions, key=lambda found: (found.modified, found.path.name), reverse=True)


class _Project:
    def __init__(self, roots: Sequence[Path], removed: RemovedWorktrees | None) -> None:
        self.removed = removed
        self.roots = {Path(os.path.realpath(root)) for root in roots}
        # A client may have been started through a symbolic link.
        self.spellings = {*map(str, self.roots), *map(os.path.abspath, roots)}
        self._slugs = tuple(_slug(spelling)[:_NAME_LIMIT] for spelling in self.spellings)
        self._known: dict[str, bool] = {}

    def may_hold(self, encoded: str) -> bool:
        """Whether a client's lossy name for a folder could be one of this project's."""
        return _slug(encoded).startswith(self._slugs)

    def may_own(self, cwd: str) -> bool:
        return self.holds(cwd) or (self.removed is not None and is_gone(cwd))

    def owns(self, session: str, cwd: str, **git: str) -> bool:
        """Whether a session ran in one of the project's folders, also one that was removed."""
        if self.holds(cwd):
            return True
        if self.removed is None or _EXTRACTION_PREFIX in cwd:
            return False
        return self.removed.held(Path(session), cwd, **git)

    def holds(self, cwd: str) -> bool:
        if cwd not in self._known:
            self._known[cwd] = os.path.isabs(cwd) and "\0" not in cwd and self._holds(cwd)
        return self._known[cwd]

    def _holds(self, cwd: str) -> bool:
        folder = Path(os.path.realpath(cwd))
        if any(part.startswith(_EXTRACTION_PREFIX) for part in folder.parts):
            return False
        for above in (folder, *folder.parents):
            if above in self.roots:
                return True
            if os.path.exists(above / ".mneia" / "config.json"):
                return False
        return False


def _claude_code(project: _Project) -> _Found:
    for folder in _entries(_home("CLAUDE_CONFIG_DIR", ".claude"), "projects"):
        for file in _entries(folder.path):
            if not file.name.endswith(".jsonl"):
                continue
            first = next((r for r in first_records(Path(file.path)) if "cwd" in r), {})
            cwd, branch = string(first.get("cwd")), string(first.get("gitBranch"))
            # A folder holds one place's sessions, unless CLAUDE_CODE_PROJECT_DIR_NAME named it.
            one_place = cwd and _slug(folder.name).startswith(_slug(cwd)[:_NAME_LIMIT])
            if one_place and not (project.may_hold(folder.name) or project.may_own(cwd)):
                break
            if not first.get("isSidechain") and project.owns(file.path, cwd, branch=branch):
                yield file.path, file.name.removesuffix(".jsonl"), claude_code.is_scripted(first)


def _codex(project: _Project) -> _Found:
    home = _home("CODEX_HOME", ".codex")
    for shelf in ("sessions", "archived_sessions"):
        for folder, _, names in os.walk(os.path.join(home, shelf)):
            for name in names:
                path = os.path.join(folder, name)
                is_rollout = name.endswith((".jsonl", ".jsonl.zst"))
                if is_rollout and (meta := _codex_header(project, path)):
                    yield path, string(meta["id"]), codex.is_scripted(meta)


def _codex_header(project: _Project, path: str) -> Record | None:
    # All projects' sessions lie together, and a header is long: its start rules most of them out.
    cwd = _CWD.search(_glance(path))
    if cwd and not project.may_own(cwd[1].decode(errors="replace")):
        return None
    meta = mapping(next(first_records(Path(path)), {}).get("payload"))
    if codex.is_subagent(meta) or not string(meta.get("id")):
        return None
    git = mapping(meta.get("git"))
    ours = project.owns(
        path,
        string(meta.get("cwd")),
        branch=string(git.get("branch")),
        commit=string(git.get("commit_hash")),
        remote=string(git.get("repository_url")),
    )
    return meta if ours else None


def _gemini(project: _Project) -> _Found:
    home = os.path.join(_home("GEMINI_CLI_HOME", ""), ".gemini")
    registry = mapping(mapping(parse(_text(home, "projects.json"))).get("projects"))
    cwds = {string(name): cwd for cwd, name in registry.items()}
    # Older versions name a project's folder by the hash of its path.
    for cwd in [*registry, *project.spellings]:
        cwds[hashlib.sha256(cwd.encode(errors="replace")).hexdigest()] = cwd
    for folder in _entries(home, "tmp"):
        cwd = string(cwds.get(folder.name)) or _text(folder.path, ".project_root")
        for file in _entries(folder.path, "chats") if project.may_own(cwd) else ():
            head = _glance(file.path) if file.name.endswith((".jsonl", ".json")) else b""
            session = _SESSION_ID.search(head)
            if session and not _SUBAGENT.search(head) and project.owns(file.path, cwd):
                yield file.path, session[1].decode(errors="replace"), False


def _cursor(project: _Project) -> _Found:
    for folder in _entries(_home("CURSOR_DATA_DIR", ".cursor"), "projects"):
        if _is_cursor_folder_of(project, folder.name):
            for entry in _entries(folder.path, "agent-transcripts"):
                if entry.name.endswith(".jsonl"):
                    yield entry.path, entry.name.removesuffix(".jsonl"), False
                else:
                    yield os.path.join(entry.path, f"{entry.name}.jsonl"), entry.name, False


def _is_cursor_folder_of(project: _Project, name: str) -> bool:
    """Cursor's files do not say where they ran, so the name is matched against real folders."""
    slug = _slug(name)
    was_worktree = project.removed is not None and project.removed.had_name(name)
    if not (was_worktree or project.may_hold(name)):
        return False
    if any(_slug(root) == slug and project.holds(root) for root in project.spellings):
        return True
    meant = [cwd for root in project.spellings for cwd in _folders_named(slug, Path(root).anchor)]
    # `shop/admin` and `shop-admin` share a name: if both exist, neither can claim the sessions.
    return bool(meant or was_worktree) and all(map(project.holds, meant))


def _folders_named(slug: str, folder: str) -> Iterator[str]:
    for entry in _entries(folder):
        own = _slug(entry.path)
        if f"{slug}-".startswith(f"{own}-") and _slug(entry.name) and os.path.isdir(entry.path):
            yield from [entry.path] if own == slug else _folders_named(slug, entry.path)


def _slug(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def _home(variable: str, default: str) -> str:
    return os.path.expanduser(os.environ.get(variable) or os.path.join("~", default))


def _entries(*parts: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(os.path.join(*parts)) as entries:
            return list(entries)
    except OSError:
        return []


def _glance(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(_GLANCE)
    except OSError:
        return b""


def _text(*parts: str) -> str:
    try:
        return files.read_text(os.path.join(*parts)).strip()
    except BadInputError:
        return ""
