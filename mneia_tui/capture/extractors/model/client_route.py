"""The person's own client as the model: in a folder of its own, for a limited time.

What each client is given, and how its answer reads, is the ROUTE of the module with its name.
"""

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
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from mneia_tui import clients
from mneia_tui.base import home
from mneia_tui.capture.extractors.model.account import Account
from mneia_tui.capture.extractors.model.call import (
    MAX_RESPONSE_BYTES,
    OR_OFFLINE,
    TRY_LATER,
    Reply,
    Request,
    TimedOutError,
    TooLongError,
    is_too_long,
    quoted,
)
from mneia_tui.capture.extractors.model.options import Options
from mneia_tui.capture.transcripts.discovery import SCRATCH_PREFIX
from mneia_tui.errors import ExtractorError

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

    def ask(self, request: Request) -> Reply:
        if self._account.obstacle:
            raise self._account.obstacle
        self.check_account()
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
