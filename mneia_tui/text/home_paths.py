"""Taking home folders, which name their owners, out of text that may be shared."""

from __future__ import annotations

import os
import re

_ANY_HOME = re.compile(
    r"""(?: (?:(?<![\w.~/-])|(?<=file://)) (?:/mnt/[a-z]|/var)?/(?:Users|home)/
          | (?<!\w) [A-Za-z]:(?:\\{1,2}|/)Users(?:\\{1,2}|/) (?:[\w.-]+\ (?=[\w.-]+\\))?
        ) [\w-]+(?:[.@][\w-]+)*
      | (?<![\w.~/-]) /root(?=/)""",
    re.VERBOSE,
)


def without_home_paths(text: str) -> str:
    """Write `~` for this person's home folder, and for anything shaped like another's."""
    own = os.path.expanduser("~").rstrip("/\\")
    if len(own) > 1 and own in text:
        text = re.sub(rf"(?<![\w.~-]){re.escape(own)}(?![\w-])", "~", text)
    return _ANY_HOME.sub("~", text)
