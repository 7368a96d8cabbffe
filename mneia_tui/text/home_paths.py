"""Taking the person's home folder, which names them, out of text that may be shared."""

from __future__ import annotations

import os
import re

_ANY_HOME = r"(?<![\w.~)\]*}-])(?:/home|/Users|[A-Za-z]:[/\\]+Users)[/\\]+[\w.@-]+(?=[/\\])"


def without_home_paths(text: str) -> str:
    """Write `~` for the real one only: `/home/dashboard` may well be a page of their site."""
    own = os.path.expanduser("~")
    for folder in dict.fromkeys((os.path.realpath(own), own.rstrip("/\\"))):
        if len(folder) > 1:
            spelled = r"(?:\\{1,2}|/)".join(map(re.escape, re.split(r"[/\\]", folder)))
            start = r"(?:(?<![\w.~)\]}-])|(?<=-[A-Z]))"
            text = re.sub(rf"{start}{spelled}(?![\w-]|\.\w)", "~", text)
    return text


def without_any_home(text: str) -> str:
    """For what was recorded on another machine: a folder inside anything shaped like a home."""
    return re.sub(_ANY_HOME, "~", without_home_paths(text))
