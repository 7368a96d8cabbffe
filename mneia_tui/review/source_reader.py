"""Reading the turns around quotes in a process of its own.

In a thread, parsing a large transcript would hold Python's lock and slow every key.
"""

from __future__ import annotations

import pickle
import subprocess
import sys
from contextlib import suppress

from mneia_tui.memory.item import Item
from mneia_tui.review.page import Paragraph


class SourceReader:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def surroundings(self, item: Item) -> list[Paragraph] | str:
        """As `source_page.surroundings`. It blocks, and serves one caller at a time."""
        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            process = self._process = self._process or subprocess.Popen(
                # Without -P, a module in the person's repository could be imported for one of ours.
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            assert process.stdin
            assert process.stdout
            if not self._is_closed:
                pickle.dump(item, process.stdin)
                process.stdin.flush()
                found: list[Paragraph] | str = pickle.load(process.stdout)
                return found
        self._stop()
        return "Its transcript could not be read."

    def close(self) -> None:
        self._is_closed = True
        self._stop()

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def _serve() -> None:
    from mneia_tui.review.source import surroundings

    with suppress(EOFError):
        while True:
            pickle.dump(surroundings(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
