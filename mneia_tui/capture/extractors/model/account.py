"""The provider and login that a client is run with: those of the session that it reads."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from mneia_tui import clients
from mneia_tui.base import git
from mneia_tui.capture import accounts, markers
from mneia_tui.capture.transcripts.turn import Reading
from mneia_tui.capture.transcripts.values import mapping
from mneia_tui.clients import Client
from mneia_tui.errors import AccountError
from mneia_tui.memory.binding import Binding

# Where a session is kept says which of the person's settings folders it ran with.
_SESSION_FOLDERS = ("projects", "sessions", "archived_sessions", "session-state")
_LOGIN_FILES = (".claude.json", "auth.json", "config.toml", "config.json")
_OTHER_READER = "`mneia checkpoint --session ID --extractor NAME` has another reader take it."


@dataclass(frozen=True, slots=True)
class Account:
    client: Client
    folder: str
    variables: dict[str, str]
    # What the repository's settings say about the provider, by file.
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Secrets that the session had, and this process has not.
    lacking: frozenset[str] = frozenset()
    # What its transcript says that it ran with. Empty for another client's session.
    ran_with: Mapping[str, str] = field(default_factory=dict)
    # Why the session cannot be read at all.
    obstacle: AccountError | None = None
    # The files among `settings` that anyone could have committed, and no session has run with.
    unproven: tuple[str, ...] = ()
    # Its hook could not see the variables that the client withholds.
    is_incomplete: bool = False

    @classmethod
    def here(cls, client: Client, folder: str | None = None) -> Account:
        """As the client would start now: in that folder, or else outside any repository."""
        settings = accounts.project_settings(client, folder) if folder else {}
        return cls(client, folder or "", dict(os.environ), settings)

    @property
    def merged_settings(self) -> dict[str, Any]:
        return reduce(merged, self.settings.values(), {})

    def require(self, names: Iterable[str]) -> None:
        """Raise unless the session's own values of these variables are here."""
        if missing := sorted(self.lacking.intersection(names)):
            is_withheld = missing[0].startswith(self.client.withheld_variables)
            why = f"{self.client.title} keeps from its hooks" if is_withheld else "is not set here"
            raise self.refusal(
                f"it ran with a value of {missing[0]} that {why}",
                "Run `mneia` in a terminal that has it.",
            )

    def require_proven_settings(self) -> None:
        if self.unproven:
            raise self.refusal(
                f"{self.unproven[0]} is the repository's, and names a provider or a command",
                f"It is read once {self.client.title} has run here with those settings.",
            )

    def refusal(self, reason: str, fix: str = _OTHER_READER) -> AccountError:
        return _refusal(self.client, reason, fix)


def for_session(
    client: Client,
    binding: Binding,
    reading: Reading,
    transcript: str,
    agreed: accounts.Note | None,
) -> Account:
    """`agreed` is the note from when the person agreed to have past sessions read."""
    is_own = reading.client == client.name
    marker = markers.load(binding, client.name, reading.session or "") if is_own else None
    note = (marker and marker.account) or agreed or accounts.note(client, binding.root)
    variables, lacking = _restored(client, note)
    if is_own and not note["by_hook"] and reading.cwd and reading.cwd != note["folder"]:
        # It ran in a worktree or a subfolder, which may have settings of its own.
        shared = git.common_git_folder(binding.root)
        if os.path.isdir(reading.cwd) and git.common_git_folder(reading.cwd) == shared:
            settings_there = accounts.settings_checksum(client, reading.cwd, variables)
            note = note | {"folder": reading.cwd, "settings": settings_there}
    folder = note["folder"] if os.path.isdir(note["folder"]) else binding.root
    obstacle = None
    if note["settings"] != accounts.settings_checksum(client, folder, variables):
        obstacle = _refusal(client, "its provider's settings have changed since", _OTHER_READER)
    elif note["login"] != accounts.login_checksum(client, variables):
        obstacle = _refusal(client, "another account has logged in since", "Log in as before.")
    kept_in = _settings_folder(transcript) if is_own and not note["by_hook"] else None
    if kept_in and client.folder_variable and not _is_same(kept_in, client.own_path(variables)):
        variables[client.folder_variable] = kept_in
    settings = accounts.project_settings(client, folder)
    # The client takes these from its settings by itself.
    given: dict[str, object] = {}
    for part in (accounts.own_settings(client, variables), *settings.values()):
        given |= mapping(part.get("env"))
    lacking -= {
        name for name in given if accounts.checksum(str(given[name])) == note["variables"].get(name)
    }
    unproven = () if note["by_hook"] else _unproven(binding, note, settings)
    ran_with = reading.ran_with if is_own else {}
    return Account(
        client,
        folder,
        variables,
        settings,
        frozenset(lacking),
        ran_with,
        obstacle,
        unproven,
        not note["sees_withheld"],
    )


def _restored(client: Client, note: accounts.Note) -> tuple[dict[str, str], set[str]]:
    """This process's variables with the session's in their place, and the secrets that it lacks."""

    def is_known(name: str) -> bool:
        is_hidden = not note["sees_withheld"] and name.startswith(client.withheld_variables)
        return accounts.is_noted(client, name) and not is_hidden

    variables = {name: value for name, value in os.environ.items() if not is_known(name)}
    lacking = set()
    for name, noted in note["variables"].items():
        if not noted.startswith(accounts.CHECKSUM):
            variables[name] = noted
        elif accounts.checksum(os.environ.get(name)) == noted:
            variables[name] = os.environ[name]
        else:
            lacking.add(name)
    return variables, lacking


def _unproven(binding: Binding, note: accounts.Note, settings: Iterable[str]) -> tuple[str, ...]:
    tracked = tuple(
        path for path in settings if git.tracks(os.path.dirname(path), os.path.basename(path))
    )
    if tracked and any(
        m.account.get("settings") == note["settings"] for m in markers.every(binding)
    ):
        return ()
    return tracked


def _settings_folder(transcript: str) -> str | None:
    folder = transcript
    while folder != (above := os.path.dirname(folder)):
        if os.path.basename(folder) in _SESSION_FOLDERS:
            has_login = any(os.path.isfile(os.path.join(above, name)) for name in _LOGIN_FILES)
            return above if has_login else None
        folder = above
    return None


def _is_same(folder: str, other: str) -> bool:
    return os.path.realpath(folder) == os.path.realpath(other)


def merged(weaker: dict[str, Any], stronger: dict[str, Any]) -> dict[str, Any]:
    both = weaker | stronger
    for key in weaker.keys() & stronger.keys():
        if isinstance(weaker[key], dict) and isinstance(stronger[key], dict):
            both[key] = merged(weaker[key], stronger[key])
    return both


def _refusal(client: Client, reason: str, fix: str) -> AccountError:
    return AccountError(f"A session of {client.title} was not sent to a model: {reason}.", fix)


def notes_now(root: str) -> dict[str, accounts.Note]:
    """For each client that can read: the account that it would start with from this process."""
    return {client.name: accounts.note(client, root) for client in clients.every() if client.vendor}
