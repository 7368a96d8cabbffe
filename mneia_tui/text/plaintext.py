"""Keeping people's words inert wherever they are shown."""

from __future__ import annotations

_REPLACEMENT = "\ufffd"
_CONTROL_PICTURES = 0x2400
_HIDDEN = (
    range(0x7F, 0xA0),  # DEL and C1 controls
    range(0x61C, 0x61D),  # This and the next three reorder text.
    range(0x200E, 0x2010),
    range(0x2028, 0x202F),
    range(0x2066, 0x206A),
    range(0xD800, 0xE000),  # Lone surrogates, which cannot be printed
    range(0xE0000, 0xE0080),  # Tag characters, which can spell out invisible instructions
)


def visible(text: str) -> str:
    """Swap what a terminal would obey, or a reader could not see, for a mark. Newlines stay."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else _mark(c) for c in text.replace("\r\n", "\n"))


def readable_json(value: object) -> str:
    """Indented JSON in which letters stay letters, and whatever cannot be seen is escaped."""
    import json

    lines = json.dumps(value, indent=2, ensure_ascii=False).split("\n")
    for number, line in enumerate(lines):
        if not line.isprintable():
            lines[number] = "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in line)
    return "\n".join(lines) + "\n"


def without_colour(output: str) -> str:
    """A program's output without the codes that colour it or move the cursor."""
    import re

    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", output)


def one_line(text: str) -> str:
    return visible(" ".join(text.split()))


def shorten(text: str, length: int) -> str:
    """Cut to `length` characters, at a word's end where there is one near."""
    if len(text) <= length:
        return text
    cut = text[: length - 1]
    space = cut.rfind(" ")
    return (cut[:space] if space > length * 0.7 else cut) + "…"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _mark(character: str) -> str:
    code = ord(character)
    if character == "\n":
        return character
    if character == "\t":
        return "    "
    if code < 0x20:
        return chr(_CONTROL_PICTURES + code)
    return _REPLACEMENT if any(code in span for span in _HIDDEN) else character
