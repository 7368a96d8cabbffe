"""Keeping Escape when the next key follows it closely, as it does for a fast typist.

Textual reads `Esc y` as Alt-Y, and inside a longer burst as `^y`. Either way the editor stays open
and takes the keys that were meant for the cards. It offers no way to choose a parser, so its
driver is handed one that first spells such an Escape out as the keyboard protocol does.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from importlib import import_module

from textual.message import Message

_ESC, _SPELLED = "\x1b", "[27u"
# Alt-B, Alt-D and Alt-F are readline's, and pasted text is left as it is.
_LONE_ESCAPE = re.compile(r"(\x1b\[200~.*?(?:\x1b\[201~|\Z))|\x1b(?=[aceg-z0-9R?/ \r\t])", re.S)
_SEQUENCE_OPENERS = ("[", "O", "]", "P", "_", "\\")


def keep_escape_in_bursts() -> None:
    if sys.platform == "win32":
        return
    driver = import_module("textual.drivers.linux_driver")
    base = getattr(driver, "XTermParser", None)
    if base is None or base.__module__ == __name__:
        return

    class Parser(base):  # type: ignore[misc, valid-type]
        # The last read ended in an Escape, and the parser is waiting for what follows it.
        _waiting = False

        def feed(self, data: str) -> Iterator[Message]:
            spelled = _LONE_ESCAPE.sub(lambda found: found[1] or _ESC + _SPELLED, data)
            # A terminal sends Alt and its key in one piece, so this is a key of its own.
            if self._waiting and data and not data.startswith(_SEQUENCE_OPENERS):
                spelled = _SPELLED + spelled
            self._waiting = data.endswith(_ESC)
            yield from super().feed(spelled)

        def tick(self) -> Iterator[Message]:
            for message in super().tick():
                self._waiting = False
                yield message

    vars(driver)["XTermParser"] = Parser
