"""Taking values from records of a format that nobody promised: a wrong shape reads as empty."""

from __future__ import annotations

import hashlib
import json
import re
from typing import Any

from mneia_tui.base import clock

Record = dict[str, Any]

_decode = json.JSONDecoder(strict=False).raw_decode
_is_normal = re.compile(
    r"2\d{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z",
    re.ASCII,
).fullmatch


def parse(line: bytes | str) -> Record | None:
    text = line if isinstance(line, str) else line.decode("utf-8", "replace")
    try:
        record, _ = _decode(text.lstrip(" \t\r\n\ufeff\0"))
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def string(value: object) -> str:
    """The value if it is text, without the lone surrogates that JSON allows and UTF-8 does not."""
    if not isinstance(value, str):
        return ""
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return value


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Record]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def texts(content: object) -> list[str]:
    """The text parts of a message's content, which is one string or a list of parts."""
    parts = content if isinstance(content, list) else [content]
    found = (
        string(part.get("text") if isinstance(part, dict) and not part.get("thought") else part)
        for part in parts
    )
    return [text for text in found if text]


def joined(content: object) -> str:
    return "\n\n".join(texts(content))


def stamp(value: object) -> str | None:
    """`clock.normalise`, without its cost for a time that is plainly normal already."""
    return value if isinstance(value, str) and _is_normal(value) else clock.normalise(value)


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=12).hexdigest()
