"""Keeping Escape when the next key arrives with it, as it does over a slow link.

Textual reads `Esc y` as Alt-Y, and inside a longer burst as `^y`. Either way the editor stays open
and takes the keys that were meant for the cards. It offers no way to choose a parser, so its
driver is handed one that first spells such an Escape out as the keyboard protocol does.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from importlib import import_module

from textual.message import Message

_ESCAPE = "\x1b[27u"
# Alt-B, Alt-D and Alt-F are readline's, and pasted text is left as it is.
_LONE_ESCAPE = re.compile(r"(\x1b\[200~.*?(?:\x1b\[201~|\Z))|\x1b(?=[aceg-z0-9R?/ \r\t])", re.S)


def keep_escape_in_bursts() -> None:
    if sys.platform == "win32":
        return
    driver = import_module("textual.drivers.linux_driver")
    base = getattr(driver, "XTermParser", None)
    if base is None or base.__module__ == __name__:
        return

    class Parser(base):  # type: ignore[misc, valid-type]
        def feed(self, data: str) -> Iterable[Message]:
            spelled = _LONE_ESCAPE.sub(lambda found: found[1] or _ESCAPE, data)
            messages: Iterable[Message] = super().feed(spelled)
            return messages

    vars(driver)["XTermParser"] = Parser
