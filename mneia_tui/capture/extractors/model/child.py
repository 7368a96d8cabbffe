"""Run a client out of sight: in a folder of its own, for a limited time, leaving no process."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from mneia_tui.base import home
from mneia_tui.capture.extractors.model.call import MAX_RESPONSE_BYTES

# Discovery passes over sessions held in a folder so named.
SCRATCH_PREFIX = "mneia-extract-"
# Longer than the longest time-out allowed.
_ABANDONED_AFTER = 2 * 3600
# What ties a hook's environment to the session that fired it.
_OUTER_SESSION = frozenset(
    (
        *("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR"),
        *("CODEX_THREAD_ID", "GEMINI_CWD", "GEMINI_PROJECT_DIR", "GEMINI_SESSION_ID"),
    )
)


@dataclass(frozen=True, slots=True)
class Finished:
    code: int
    out: str
    err: str


@contextmanager
def scratch_folder() -> Iterator[Path]:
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


def run(
    command: Sequence[str], folder: Path, stdin: str, variables: Mapping[str, str], timeout: float
) -> Finished:
    """Raises `subprocess.TimeoutExpired` or `OSError`."""
    inherited = {name: text for name, text in os.environ.items() if name not in _OUTER_SESSION}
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
