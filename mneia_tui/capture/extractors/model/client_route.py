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

    def __init__(self, options: Options) -> None:
        self._client = clients.named(options.name)
        self._program = self._client.commands[0]
        self._model = options.model
        self._timeout = options.timeout
        self.label = self._client.title

    def ask(self, request: Request) -> Reply:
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

    def _run(self, folder: Path, flags: list[str], stdin: str, **variables: str) -> Finished:
        if not (program := shutil.which(self._program)):
            raise ExtractorError(
                f"{self.label} is not installed: `{self._program}` is not on the PATH.",
                f"Install it, or choose another extractor. {OR_OFFLINE}",
            )
        command = [os.path.abspath(program), *flags]
        return _run_hidden(command, folder, stdin, variables, self._timeout)

    @property
    def _model_flags(self) -> list[str]:
        return ["--model", self._model] if self._model else []

    def _failure(self, done: Finished, complaint: str, status: object = "") -> ExtractorError:
        complaint = complaint or done.err.strip()[-240:] or done.out.strip()[-240:]
        message = f"{self.label} failed: {quoted(complaint or f'exit code {done.code}')}."
        if _BUSY.search(f"{status} {complaint}"):
            return ExtractorError(message, TRY_LATER)
        if _LOGGED_OUT.search(f"{status} {complaint}"):
            return ExtractorError(message, self._client.log_in)
        if is_too_long(complaint):
            return TooLongError(message)
        return ExtractorError(
            message, f"Check that `{self._program}` works and is up to date. {OR_OFFLINE}"
        )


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
    command: Sequence[str], folder: Path, stdin: str, variables: Mapping[str, str], timeout: float
) -> Finished:
    """Raises `subprocess.TimeoutExpired` or `OSError`."""
    outer = {name for client in clients.every() for name in client.session_variables}
    inherited = {name: text for name, text in os.environ.items() if name not in outer}
    ours = {"MNEIA_EXTRACTING": "1", "PWD": str(folder), "NO_COLOR": "1"}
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
            cwd=folder,
            env={**inherited, **ours, **variables},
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
