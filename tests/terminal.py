"""A real pseudo-terminal with an emulated screen, to use mneia as a person does."""

import contextlib
import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
import time
import tty

import pyte

from tests.commands import MNEIA
from tests.waiting import PATIENCE, eventually

ENTER, ESCAPE, TAB = "\r", "\x1b", "\t"


def ctrl(letter):
    return chr(ord(letter.upper()) - 64)


class _Screen(pyte.Screen):
    def report_device_status(self, *_, **__):
        """pyte fails on the private form of this question, which some clients ask."""

    def select_graphic_rendition(self, *attributes, private=False):
        """The private form is a question about the keyboard."""
        if not private:
            super().select_graphic_rendition(*attributes)


class Terminal:
    def __init__(self, *arguments, size=(80, 24), program=MNEIA, env=None, cwd=None):
        self.screen = _Screen(*size)
        self.raw = b""
        self._stream = pyte.ByteStream(self.screen)
        self._master, slave = os.openpty()
        self._set_size(*size)
        self.process = subprocess.Popen(
            [program, *map(str, arguments)],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            cwd=cwd,
            env={**os.environ, "TERM": "xterm-256color", **(env or {})},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.hang_up()

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def send(self, keys):
        """All in one write, so faster than any screen draws."""
        os.write(self._master, keys.encode())

    def wait_for(self, text):
        deadline = time.monotonic() + PATIENCE
        while text not in self.text:
            alive = self.read()
            assert text in self.text or (alive and time.monotonic() < deadline), (
                f"{text!r} never appeared on:\n{self.text}"
            )

    def wait_for_raw_mode(self):
        """A prompt for one key drops what was typed before it, so that no stray key answers."""
        eventually(lambda: not termios.tcgetattr(self._master)[tty.LFLAG] & termios.ICANON)

    def finish(self):
        """Wait for the program to end, and return its exit code."""
        deadline = time.monotonic() + PATIENCE
        while self.read():
            assert time.monotonic() < deadline, f"It did not end:\n{self.text}"
        return self.process.wait(PATIENCE)

    def read(self, timeout=0.05):
        """Take in what has been printed. False once the program has let go of the terminal."""
        if select.select([self._master], [], [], timeout)[0]:
            try:
                data = os.read(self._master, 65536)
            except OSError:
                return False
            self.raw += data
            self._stream.feed(data)
            return bool(data)
        return True

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self._set_size(columns, rows)

    def kill(self):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGKILL)
        self.process.wait()

    def hang_up(self):
        with contextlib.suppress(OSError):
            os.close(self._master)
        self._master = -1

    def _set_size(self, columns, rows):
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))


def as_person(*arguments, **options):
    """Run one command at a terminal, where its verdict is a person's. Returns what it printed."""
    with Terminal(*arguments, size=(200, 50), **options) as terminal:
        assert terminal.finish() == 0, terminal.text
        return terminal.raw.decode()
