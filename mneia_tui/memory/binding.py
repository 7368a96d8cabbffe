"""The committed `.mneia/config.json`, which says whose memory a folder uses."""

from __future__ import annotations

import json
import os

from mneia_tui.base import files, home
from mneia_tui.errors import BadInputError, NotSetUpError

CONFIG = os.path.join(".mneia", "config.json")
_RESTORE = "Restore it from git, or delete it and run `mneia init`."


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
            raise NotSetUpError(
                f"{first} is not bound to a memory.", "Run `mneia init` in your repository."
            )
    return read_binding(config, folder)


def config_for(folder: str) -> str | None:
    """A folder's own binding or, in a linked worktree that lacks one, its main checkout's."""
    for checkout in (folder, _main_checkout(folder)):
        if checkout and os.path.isfile(config := os.path.join(checkout, CONFIG)):
            return config
    return None


def _main_checkout(folder: str) -> str | None:
    try:
        with open(os.path.join(folder, ".git"), "rb") as pointer:
            git_dir = os.fsdecode(pointer.readline().removeprefix(b"gitdir:").strip())
    except OSError:
        return None
    worktrees = os.path.dirname(os.path.normpath(os.path.join(folder, git_dir)))
    if os.path.basename(worktrees) != "worktrees":
        return None
    return os.path.dirname(os.path.dirname(worktrees))


def read_binding(config: str, root: str) -> Binding:
    try:
        fields = files.parse_json(files.read_text(config, limit=files.MIB), config)
    except BadInputError as error:
        raise NotSetUpError(error.message, _RESTORE) from error
    if not isinstance(fields, dict):
        raise NotSetUpError(f"{config} does not hold a JSON object.", _RESTORE)
    for name in ("workspace", "project", "id", "endpoint"):
        value = fields.get(name)
        if value is None and name in ("id", "endpoint"):
            continue
        if not (isinstance(value, str) and value.strip() and value.isprintable()):
            raise NotSetUpError(f'{config} needs "{name}" as a line of text.', _RESTORE)
    names = fields["workspace"], fields["project"]
    return Binding(root, *names, fields.get("id") or "", fields.get("endpoint"))


def remember(binding: Binding) -> None:
    """Note where a project was last used, for clients that have no working directory."""
    note = home.path("projects", f"{binding.key}.json")
    content = json.dumps({"root": binding.root}).encode()
    if not os.path.exists(note) or files.read_bytes(note) != content:
        home.folder("projects")
        files.write_atomically(note, content)


def known_bindings() -> list[Binding]:
    """The projects used on this machine whose checkouts are still there."""
    folder = home.path("projects")
    found = {}
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        try:
            root = files.parse_json(files.read_text(os.path.join(folder, name)), name)["root"]
            if config := config_for(root):
                binding = read_binding(config, root)
                found[binding.id] = binding
        except (BadInputError, NotSetUpError):
            continue
    return sorted(found.values(), key=lambda binding: binding.name)
