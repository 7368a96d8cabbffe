"""The person's own client as the model: on the session's account, in its own folder, for a time."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import IO, Any

from mneia_tui import clients
from mneia_tui.base import git, home
from mneia_tui.capture import accounts, markers
from mneia_tui.capture.extractors.call import (
    MAX_RESPONSE_BYTES,
    OR_OFFLINE,
    TRY_LATER,
    Options,
    Reply,
    Request,
    TimedOutError,
    TooLongError,
    is_too_long,
    quoted,
)
from mneia_tui.clients import Client
from mneia_tui.errors import AccountError, ExtractorError
from mneia_tui.memory.binding import Binding
from mneia_tui.transcripts.discovery import SCRATCH_PREFIX
from mneia_tui.transcripts.source import mapping
from mneia_tui.transcripts.turn import Reading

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


INSTRUCTIONS = "instructions.md"
_LOGGED_OUT = re.compile(
    r"\b401\b|logged in|log ?in\b|sign in|authenticat|auth method|unauthorized|(api.|_)key", re.I
)
_BUSY = re.compile(r"\b(429|5\d\d)\b|rate.limit|usage limit|hit your|quota|overloaded", re.I)
# Longer than the longest time-out allowed.
_ABANDONED_AFTER = 2 * 3600


class ClientRoute(ABC):
    chunk_tokens = 16_000

    # Its name for a model that costs less than the usual ones.
    cheaper_model = ""

    def __init__(self, options: Options, account: Account) -> None:
        self._account = account
        self._client = account.client
        self._program = self._client.commands[0]
        self._timeout = options.timeout
        self._chosen_model = options.model
        self._wants_cheaper = options.cheaper
        self.label = self._client.title

    @property
    @abstractmethod
    def payer(self) -> str:
        """Who gets the requests and bills them, as in "your Claude subscription"."""

    @property
    def configured_model(self) -> str:
        """The one that the client uses unless it is told another. Empty if that is not known."""
        return ""

    @property
    def has_cheaper(self) -> bool:
        return bool(self.cheaper_model)

    @property
    def model(self) -> str | None:
        """The one that the client is told to use."""
        is_cheaper = self._wants_cheaper and self.has_cheaper
        return self._chosen_model or (self.cheaper_model if is_cheaper else None)

    @abstractmethod
    def check_account(self) -> None:
        """Raise `AccountError` unless the client would use the session's provider and login."""

    @property
    def destination(self) -> str:
        """Equal for sessions on one provider and account. Raises if this one cannot be read."""
        self._check()
        names = (*self._client.account_variables, self._client.folder_variable or "\0")
        variables = {
            n: value for n, value in self._account.variables.items() if n.startswith(names)
        }
        return accounts.checksum([self.payer, variables, self._account.merged_settings])

    def _check(self) -> None:
        if self._account.obstacle:
            raise self._account.obstacle
        self.check_account()

    def ask(self, request: Request) -> Reply:
        self._check()
        try:
            with _scratch_folder() as folder:
                (folder / INSTRUCTIONS).write_text(request.instructions, encoding="utf-8")
                return self._ask_in(folder, request)
        except subprocess.TimeoutExpired as error:
            raise TimedOutError(self.label, self._timeout) from error
        except OSError as error:
            raise ExtractorError(
                f"Cannot run {self.label}: {error.strerror}.",
                f"Check that `{self._program} --version` works. {OR_OFFLINE}",
            ) from error

    @abstractmethod
    def _ask_in(self, folder: Path, request: Request) -> Reply: ...

    def _run(
        self,
        folder: Path,
        flags: list[str],
        request: Request | None = None,
        *,
        cwd: str | None = None,
        **variables: str | None,
    ) -> Finished:
        """A variable that is None is taken away."""
        if not (program := shutil.which(self._program)):
            raise ExtractorError(
                f"{self.label} is not installed: `{self._program}` is not on the PATH.",
                f"Install it, or choose another extractor. {OR_OFFLINE}",
            )
        cwd = cwd or str(folder)
        outer = dict.fromkeys(name for each in clients.every() for name in each.session_variables)
        ours = {"MNEIA_EXTRACTING": "1", "PWD": cwd, "NO_COLOR": "1"}
        given = {**self._account.variables, **outer, **ours, **variables}
        environment = {name: value for name, value in given.items() if value is not None}
        if request:
            request.check_consent()
        command, stdin = [os.path.abspath(program), *flags], request.data if request else ""
        return _run_hidden(command, folder, cwd, stdin, environment, self._timeout)

    @property
    def _model_flags(self) -> list[str]:
        return ["--model", self.model] if self.model else []

    @property
    def _withheld_hint(self) -> str:
        if not (names := self._client.withheld_variables):
            return ""
        name = f"{names[0]}*" if names[0].endswith("_") else names[0]
        return f" Its hooks do not get {name}: with that, the turns wait for `mneia` in a terminal."

    def _failure(self, done: Finished, complaint: str, status: object = "") -> ExtractorError:
        complaint = complaint or _last_words(done.err) or _last_words(done.out)
        message = f"{self.label} failed: {quoted(complaint or f'exit code {done.code}')}."
        if _BUSY.search(f"{status} {complaint}"):
            return ExtractorError(message, TRY_LATER)
        if _LOGGED_OUT.search(f"{status} {complaint}"):
            return ExtractorError(message, self._client.log_in + self._withheld_hint)
        if is_too_long(complaint):
            return TooLongError(message)
        return ExtractorError(
            message, f"Check that `{self._program}` works and is up to date. {OR_OFFLINE}"
        )


def host_of(address: object) -> str:
    """Of an address in a client's settings: all that is safe to show."""
    return re.sub(r"^\w+://(?:[^/]*@)?|[/?#].*", "", str(address))


def _last_words(printed: str) -> str:
    """The last error that a program printed, without its stack trace. Or else its last lines."""
    errors = re.findall(r"(?m)^(?:\w+ ){0,3}\w*[Ee]rror\b.*:.*\w", printed[-20_000:])
    return errors[-1] if errors else printed.strip()[-240:]


@dataclass(frozen=True, slots=True)
class Finished:
    code: int
    out: str
    err: str


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """Under mneia's home, because clients read settings from the folders above their own."""
    parent = Path(home.folder("scratch")).resolve()
    for left in parent.glob(f"{SCRATCH_PREFIX}*"):
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > _ABANDONED_AFTER:
                shutil.rmtree(left)
    with tempfile.TemporaryDirectory(
        prefix=SCRATCH_PREFIX, dir=parent, ignore_cleanup_errors=True
    ) as folder:
        yield Path(folder)


def _run_hidden(
    command: Sequence[str],
    folder: Path,
    cwd: str,
    stdin: str,
    environment: Mapping[str, str],
    timeout: float,
) -> Finished:
    """Raises `subprocess.TimeoutExpired` or `OSError`."""
    # Files, since a pipe stays open for as long as any grandchild lives.
    with (
        tempfile.TemporaryFile(dir=folder) as given,
        tempfile.TemporaryFile(dir=folder) as out,
        tempfile.TemporaryFile(dir=folder) as err,
    ):
        given.write(stdin.encode())
        given.seek(0)
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=environment,
            stdin=given,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        try:
            code = process.wait(timeout)
        finally:
            _end(process)
        return Finished(code, _tail(out), _tail(err))


def _end(process: subprocess.Popen[bytes]) -> None:
    """End the launcher and what it started."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    process.wait()


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_RESPONSE_BYTES))
    return file.read().decode(errors="replace")
