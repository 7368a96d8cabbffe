"""Reading what the terminal sends, so that only a pressed key ever arrives as that key.

Textual's parser replays a sequence that it does not know, or one over 32 characters, as single
keys: a `y` or a `2` inside it would be a verdict. So the input is cut into whole sequences here,
and Textual is only asked what each one means. tests/app/test_terminal.py fails if that changes.
"""

from __future__ import annotations

import codecs
import os
import re
import select
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

from textual import events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

_ESC, _PASTE_START, _PASTE_END = "\x1b", "\x1b[200~", "\x1b[201~"
_WHOLE = re.compile(
    r"""\x1b(?:
        \[M[^\x1b]{3}                             # a mouse report in the old encoding
      | \[\[[A-E] | \[\d+\$                       # function keys of the Linux console and rxvt
      | \[(?![M\[])[0-?]*[ -/]*[@-~]              # CSI: most keys and reports
      | O[\d;]*[ -/:<-~]                          # SS3: function and keypad keys
      | (?:\]\d|P[\d>!$+=]|_G)[^\x07\x1b]*(?:\x07|\x1b\\)   # OSC, DCS and APC replies
    )""",
    re.VERBOSE,
)
_BEGUN = re.compile(
    r"""\x1b(?:
        \[M[^\x1b]{0,2} | \[\[ | \[[0-?]*[ -/]* | O[\d;]*
      | (?:\]\d|P[\d>!$+=]|_G)[^\x07\x1b]*(?:\x1b\Z)? | [\]P_]
    )?""",
    re.VERBOSE,
)
# Some terminals send Alt with an arrow or a function key as Escape and then that key.
_FUNCTION_KEY = re.compile(r"\x1b(?:\[(?!200~)[\d;]*[A-DFH~]|O.)")
# The kitty protocol (key;modifiers:event;text), and xterm's older form (27;modifiers;key).
_KITTY_KEY = re.compile(r"\x1b\[(\d{1,7})[\d:]*(?:;(\d{0,3})(?::(\d))?(?:;([\d:]*))?)?u")
_XTERM_KEY = re.compile(r"\x1b\[27;(\d+);(\d+)~")
# Replies, and the forms of key that Textual fails on or takes for a character, as F18 for a space.
_NOT_FOR_TEXTUAL = re.compile(
    r"\x1b[\]P_]|\x1b\[(?:.*u|.*:.*[^t]|(?:3[2-9]|[4-9]\d|\d{3})[\d;]*[~A-S])\Z"
)
_SHIFT, _ALT, _CAPS_LOCK, _NUM_LOCK = 1, 2, 64, 128
_RELEASED = "3"
# The kitty protocol numbers the keys that have no character, such as the keypad's, from here.
_NAMED_KEYS = range(57344, 63744)
_LONGEST_FOR_TEXTUAL = 32
_ESCAPE_SECONDS, _SEQUENCE_SECONDS = 0.1, 1.0


class Decoder:
    """Turns the terminal's text into events, however it is split into reads."""

    def __init__(self) -> None:
        self._textual = XTermParser()
        self._held = ""
        self._paste: list[str] | None = None

    def feed(self, text: str) -> list[Message]:
        """All at once, since the time at which an event is made says if it was typed ahead."""
        return list(self._events(text))

    def _events(self, text: str) -> Iterator[Message]:
        # A terminal sends Alt and its key in one piece, so an Escape that came alone is a key.
        if self._held == _ESC and self._paste is None and text[:1] not in "[O]P_":
            yield from self.after_silence(_ESCAPE_SECONDS)
        text, self._held, at = self._held + text, "", 0
        while at < len(text):
            if self._paste is not None:
                pasted, ended, text = text[at:].partition(_PASTE_END)
                at = 0
                if ended:
                    yield events.Paste("".join([*self._paste, pasted]).replace("\0", ""))
                    self._paste = None
                else:
                    # The end mark may have begun in this read.
                    self._paste.append(pasted[: -len(_PASTE_END)])
                    self._held = pasted[-len(_PASTE_END) :]
                continue
            with_alt = text[at] == _ESC and bool(_FUNCTION_KEY.match(text, at + 1))
            at += with_alt
            end = _end_of_sequence(text, at)
            if end is None:
                self._held = text[at:]
                return
            found = self._read(text[at:end])
            yield from _with_alt(found) if with_alt else found
            at = end

    def after_silence(self, seconds: float) -> Iterator[Message]:
        """Nothing more came: a lone Escape is the key, and half a sequence is dropped."""
        if self._paste is not None:
            return
        if self._held == _ESC and seconds >= _ESCAPE_SECONDS:
            self._held = ""
            yield events.Key("escape", _ESC)
        elif seconds >= _SEQUENCE_SECONDS:
            self._held = ""

    def _read(self, sequence: str) -> list[Message]:
        if sequence == _PASTE_START:
            self._paste = []
            return []
        if sequence == _ESC:
            return [events.Key("escape", _ESC)]
        if len(sequence) == 2:
            return _with_alt(self._ask_textual(sequence[1]))
        if key := _XTERM_KEY.fullmatch(sequence):
            sequence = f"\x1b[{key[2]};{key[1]}u"
        if key := _KITTY_KEY.fullmatch(sequence):
            if key[3] == _RELEASED or int(key[1]) > sys.maxunicode:
                return []
            return self._read_key(int(key[1]), max(int(key[2] or 1) - 1, 0), _text_of(key[4] or ""))
        if _NOT_FOR_TEXTUAL.match(sequence):
            return []
        return self._ask_textual(sequence)

    def _read_key(self, code: int, modifiers: int, text: str) -> list[Message]:
        own, is_shifted = chr(code), bool(modifiers & (_SHIFT | _CAPS_LOCK))
        commanding = modifiers & ~(_SHIFT | _CAPS_LOCK | _NUM_LOCK)
        is_own = text.lower() == own.lower()
        # On a Mac, Alt types characters of its own, such as @.
        if commanding == _ALT and text and not is_own:
            return [events.Paste(text)]
        if commanding or not (text or own.isprintable()):
            return self._ask_textual(f"\x1b[{code};{modifiers + 1}u")
        if not text:
            return self._ask_textual(own.upper()[0] if modifiers & _SHIFT else own)
        is_on_key = code in _NAMED_KEYS or (own > " " and (is_shifted or not text.isalnum()))
        if len(text) == 1 and (is_own or is_on_key):
            return self._ask_textual(text)
        # An input method wrote this, and the key only ended its work.
        return [events.Paste(text)]

    def _ask_textual(self, sequence: str) -> list[Message]:
        if len(sequence) > _LONGEST_FOR_TEXTUAL:
            return []
        found = list(self._textual.feed(sequence))
        if len(found) != 1:
            # It may be waiting for more. A focus report ends that, and what it replays is dropped.
            list(self._textual.feed("\x1b[I"))
            return []
        return found


def _end_of_sequence(text: str, at: int) -> int | None:
    """Where the key or report that starts at `at` ends. None if the rest is still to come."""
    if whole := _WHOLE.match(text, at):
        return whole.end()
    begun = _BEGUN.match(text, at)
    if begun is None:
        return at + 1
    if begun.end() == len(text):
        return None
    is_alt_key = begun[0] == _ESC and text[at + 1] != _ESC
    return begun.end() + is_alt_key


def _with_alt(found: list[Message]) -> list[Message]:
    return [events.Key(f"alt+{key.key}", None) for key in found if isinstance(key, events.Key)]


def _text_of(numbers: str) -> str:
    codes = (int(number[:8]) for number in numbers.split(":") if number)
    return "".join(chr(c) for c in codes if c <= sys.maxunicode and not 0xD800 <= c <= 0xDFFF)


class TerminalDriver(LinuxDriver):
    def start_application_mode(self) -> None:
        # Even if it was inherited as ignored: without a terminal there is nothing left to do,
        # and every verdict is already saved.
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def run_input_thread(self) -> None:
        decoder, heard_at = Decoder(), time.monotonic()
        decode = codecs.getincrementaldecoder("utf-8")("ignore").decode
        while not self.exit_event.is_set():
            if select.select([self.fileno], [], [], _ESCAPE_SECONDS)[0]:
                found, heard_at = decoder.feed(decode(self._receive())), time.monotonic()
            else:
                found = list(decoder.after_silence(time.monotonic() - heard_at))
            for message in found:
                self.process_message(message)

    def _receive(self) -> bytes:
        with suppress(OSError):
            if data := os.read(self.fileno, 65536):
                return data
        # The terminal is gone, and only the leader of its session is sure to be told.
        signal.raise_signal(signal.SIGHUP)
        return b""
