"""The committed `.mneia/config.json`, which says whose memory a folder uses.

The file can be copied anywhere, so the home notes which repositories each project was used in.
"""

from __future__ import annotations

import json
import os
import zlib

from mneia_tui.base import files, git, home
from mneia_tui.errors import BadInputError, CopiedBindingError, MneiaError, NotSetUpError

CONFIG = os.path.join(".mneia", "config.json")
_RESTORE = "Or restore it from git. A new one from `mneia init` would start an empty memory."
_CORRECT = f"Correct that. {_RESTORE}"
_MOST_NOTED = 200


class Binding:
    __slots__ = ("endpoint", "id", "project", "root", "workspace")

    def __init__(
        self, root: str, workspace: str, project: str, id: str = "", endpoint: str | None = None
    ) -> None:
        self.root = root
        self.workspace = workspace
        self.project = project
        self.id = id or _digest(f"{workspace}\0{project}")
        self.endpoint = endpoint

    @property
    def name(self) -> str:
        return f"{self.workspace}/{self.project}"

    @property
    def name_for_agents(self) -> str:
        """Anyone can commit a binding, and a sentence in its name would read as an order."""
        is_a_name = len(self.name) <= 40 and all(c.isalnum() or c in "-_./" for c in self.name)
        return self.name if is_a_name else "this project"

    @property
    def key(self) -> str:
        """The id as a file name. Anyone can commit an id, so it is never trusted as a path."""
        plain = self.id.isascii() and self.id.replace("-", "").isalnum() and len(self.id) <= 64
        return self.id if plain else _digest(self.id)

    def to_json(self) -> dict[str, str]:
        names = {"workspace": self.workspace, "project": self.project, "id": self.id}
        return names | {"endpoint": self.endpoint} if self.endpoint else names


def _digest(text: str) -> str:
    import hashlib

    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def find_binding(start: str | os.PathLike[str] | None = None) -> Binding:
    """Walk up from `start` (default: the working directory) to the nearest binding."""
    try:
        first = folder = os.path.realpath(start or os.getcwd())
    except FileNotFoundError as error:
        raise NotSetUpError("This folder was deleted.", "Change to your repository.") from error
    while (config := config_for(folder)) is None:
        if folder == (folder := os.path.dirname(folder)):
            raise NotSetUpError(f"{first} has no memory.", "Run `mneia init` in your repository.")
    binding = read_binding(config, folder)
    check_belongs(binding)
    return binding


def config_for(folder: str) -> str | None:
    """A folder's own binding or, in a linked worktree that lacks one, its main checkout's."""
    for checkout in (folder, _main_checkout(folder)):
        if checkout and os.path.isfile(config := os.path.join(checkout, CONFIG)):
            return config
    return None


def _main_checkout(folder: str) -> str | None:
    worktrees = os.path.dirname(git.own_git_folder(folder))
    if os.path.basename(worktrees) != "worktrees":
        return None
    return os.path.dirname(os.path.dirname(worktrees))


def read_binding(config: str, root: str) -> Binding:
    try:
        git.check_inside(root, config)
        fields = files.parse_json(files.read_text(config, limit=files.MIB), config)
    except BadInputError as error:
        raise NotSetUpError(error.message, f"{error.fix} {_RESTORE}") from error
    if not isinstance(fields, dict):
        raise NotSetUpError(f"{config} does not hold a JSON object.", _CORRECT)
    for name in ("workspace", "project", "id", "endpoint"):
        value = fields.get(name)
        if value is None and name in ("id", "endpoint"):
            continue
        if not (isinstance(value, str) and value.strip() and value.isprintable()):
            raise NotSetUpError(f'{config} needs "{name}" as a line of text.', _CORRECT)
    names = fields["workspace"], fields["project"]
    return Binding(root, *names, fields.get("id") or "", fields.get("endpoint"))


class _Note:
    """What this machine knows of a project's checkouts."""

    __slots__ = ("origins", "path", "remotes", "repositories", "root")

    def __init__(self, key: str) -> None:
        self.path = home.path("projects", f"{key}.json")
        self.root = ""  # The checkout that was used last.
        self.repositories: list[str] = []  # The `_identity` of each.
        self.origins: list[str] = []  # Their `git.origins`, which a clone has too.
        # By identity: the `_remotes_stamp` at which it was last accepted, then its remotes.
        self.remotes: dict[str, list[str]] = {}
        try:
            with open(self.path, "rb") as file:
                fields = json.loads(file.read())
            self.root = str(fields["root"])
            self.repositories = list(map(str, fields.get("repositories", ())))
            self.origins = list(map(str, fields.get("origins", ())))
            self.remotes = dict(fields.get("remotes", {}))
        except (OSError, ValueError, LookupError, TypeError):
            return

    def knows(self, root: str) -> bool:
        """Whether this repository was accepted, with the remotes that it has now."""
        return self.remotes.get(_identity(root), [])[:1] == [_remotes_stamp(root)]

    def add(self, root: str, origins: list[str]) -> None:
        identity = _identity(root)
        if self.knows(root):
            if root == self.root and {*origins} <= {*self.origins}:
                return
        else:
            # Remotes that were all removed are kept, to compare the next one with.
            remotes = git.remotes(root) or self.remotes.get(identity, [])[1:]
            if not remotes and self.repositories and identity not in self.repositories:
                remotes = [self.root]  # It is a clone, whose remote was removed at once.
            self.remotes[identity] = [_remotes_stamp(root), *remotes]
        repositories = [other for other in self.repositories if other != identity]
        repositories = [*repositories, identity][-_MOST_NOTED:]
        fields = {
            "root": root,
            "repositories": repositories,
            "remotes": {one: self.remotes[one] for one in repositories if one in self.remotes},
            "origins": list(dict.fromkeys([*self.origins, *origins]))[:_MOST_NOTED],
        }
        try:
            home.folder("projects")
            files.write_atomically(self.path, json.dumps(fields).encode())
        except MneiaError:
            return  # In a read-only home, git is asked again next time.


def _identity(root: str) -> str:
    """The same for a repository's worktrees and after a move, but not for a new one in its place.

    Git writes `description` when it makes a repository, and never again.
    """
    if (folder := git.common_git_folder(root)) is None:
        return root
    try:
        status = os.stat(os.path.join(folder, "description"))
    except OSError:
        return folder
    return f"{status.st_ino}@{status.st_mtime_ns}"


def _remotes_stamp(root: str) -> str:
    """Changes with the addresses in git's own settings, which may hold a password."""
    folder = git.common_git_folder(root) or root
    try:
        with open(os.path.join(folder, "config"), "rb") as file:
            addresses = [line for line in file if line.lstrip().startswith(b"url")]
    except OSError:
        addresses = []
    return str(zlib.crc32(b"".join(addresses)))


def check_belongs(binding: Binding) -> None:
    """Refuse a binding that came from another project's repository. A known one needs no git."""
    note, root = _Note(binding.key), binding.root
    if not note.root or note.knows(root):
        return
    # Another repository may have taken the last checkout's place.
    is_there = _identity(note.root) in note.repositories or not note.repositories
    last = note.root if is_there and note.root != root and config_for(note.root) else None
    here, known = git.origins(root), [*note.origins, *(git.origins(last) if last else ())]
    if _has_other_remotes(note, root, known):
        difference = "none of the remotes of"
    elif _identity(root) in note.repositories or _shares_history(root, here, last, known):
        note.add(root, [*known, *here])
        return
    else:
        difference = "no history in common with"
    raise CopiedBindingError(
        f"{root} has the project file of {binding.name}, but {difference} the "
        f"repository that used it before ({note.root}). Nothing is told, captured or synced.",
        "If it is the same project, run `mneia init --same-project`. "
        "If it is another, run `mneia init --new-project`.",
    )


def _has_other_remotes(note: _Note, root: str, origins: list[str]) -> bool:
    """A clone that was made into another project has the history, but none of the remotes."""
    own = note.remotes.get(_identity(root))
    noted = [remote for _, *remotes in note.remotes.values() for remote in remotes]
    known = {*noted, *(origin for origin in origins if not origin.isalnum())}
    if not known or (own and not own[1:]):
        return False  # This is its first remote.

    def is_known(remote: str) -> bool:
        return remote in known or (os.path.isabs(remote) and _identity(remote) in note.repositories)

    remotes = git.remotes(root)
    return bool(remotes) and not any(map(is_known, remotes))


def _shares_history(root: str, here: list[str], last: str | None, known: list[str]) -> bool:
    if not (last or known):
        return True  # With nothing to compare, the only checkout was moved.
    if {*here} & {*known, last}:
        return True
    return git.has_any(root, known) or bool(last and git.has_any(last, here))


def remember(binding: Binding, *, ask_git: bool = False) -> None:
    """Note that a checkout belongs to its project, and that the project was last used there."""
    note, origins = _Note(binding.key), []
    is_new = _identity(binding.root) not in note.repositories
    has_commit = any(origin.isalnum() for origin in note.origins)
    if ask_git and (is_new or not has_commit):
        origins = git.origins(binding.root)
        if note.root not in ("", binding.root) and not note.repositories:
            origins += git.origins(note.root)  # An earlier mneia noted only the folder.
    note.add(binding.root, origins)


def known_bindings() -> list[Binding]:
    """The projects used on this machine whose checkouts are still there."""
    folder = home.path("projects")
    found = {}
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        root = _Note(name.removesuffix(".json")).root
        try:
            if root and config_for(root):
                binding = find_binding(root)
                found[binding.id] = binding
        except NotSetUpError:
            continue
    return sorted(found.values(), key=lambda binding: binding.name)


def is_bound_out_of_sight(folder: str) -> bool:
    """Whether the repository has a memory, though this branch or sparse checkout has no binding."""
    if (own := git.git_folder(folder)) is None:
        return False
    if os.path.exists(os.path.join(own, "info", "sparse-checkout")):
        return git.ask(folder, "cat-file", "-e", "HEAD:.mneia/config.json") is not None
    notes, identity = home.path("projects"), _identity(folder)
    names = os.listdir(notes) if os.path.isdir(notes) else ()
    if not any(identity in _Note(name.removesuffix(".json")).repositories for name in names):
        return False
    # If this branch's own history has the file, somebody removed it on purpose.
    elsewhere = ("log", "-1", "--format=%h", "--all", "--not", "HEAD", "--", ":/.mneia/config.json")
    return bool(git.ask(folder, *elsewhere))


def store_path(binding: Binding) -> str:
    return home.path("stores", f"{binding.key}.db")


def backups_folder(binding: Binding) -> str:
    return home.path("backups", binding.key)


def store_state(binding: Binding) -> str:
    """Changes at every commit."""
    parts = []
    for path in (store_path(binding), f"{store_path(binding)}-wal"):
        try:
            if (status := os.stat(path)).st_size:
                parts.append(f"{status.st_size}@{status.st_mtime_ns}")
        except OSError:
            continue
    return " ".join(parts)
