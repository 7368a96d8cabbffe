"""A transcript's bytes as records, however it was saved.

Nobody promised their format, so a value of the wrong shape reads as empty.
"""

from __future__ import annotations

import hashlib
import io
import json
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

from mneia_tui.base import clock, files
from mneia_tui.errors import BadInputError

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


LINE_LIMIT = 32 * files.MIB
UNPACKED_LIMIT = 1024 * files.MIB
HEAD_LINES = 200
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_UNPACKED_START = 256 * 1024
_BUFFER = 256 * 1024
_GLANCE = 16 * 1024
_SEAL_SPAN = 2048


@contextmanager
def opened(path: Path, *, start_only: bool = False) -> Iterator[IO[bytes]]:
    """Open a transcript. Offsets count UTF-8 bytes, also in a file saved as UTF-16."""
    buffer = _GLANCE if start_only else _BUFFER
    try:
        mode = path.stat().st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            raise BadInputError(f"{path} is not a regular file.", "Save the transcript to a file.")
        with path.open("rb", buffering=buffer) as file:
            head = file.read(buffer)
            file.seek(0)
            if head.startswith(_ZSTD_MAGIC):
                with _unpacked(path, file, start_only=start_only) as unpacked:
                    yield unpacked
                return
            ends_lines_with_cr = b"\n" not in head and b"}\r" in head
            if json.detect_encoding(head).startswith("utf-8") and not ends_lines_with_cr:
                yield file
            else:
                text = files.decode_loosely(files.read_bytes(path))
                yield io.BytesIO(re.sub(r"\r\n?", "\n", text).encode())
    except OSError as error:
        raise files.unreadable(path, error) from error


@contextmanager
def _unpacked(path: Path, file: IO[bytes], *, start_only: bool) -> Iterator[IO[bytes]]:
    """Codex compresses old sessions. They are unpacked as they are read, and never to disk."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        with zstd.ZstdFile(file) as stream:
            if start_only:
                yield io.BytesIO(stream.read(_UNPACKED_START))
                return
            if stream.seek(UNPACKED_LIMIT + 1) > UNPACKED_LIMIT:
                raise BadInputError(
                    f"{path} unpacks to more than the limit of {UNPACKED_LIMIT // files.MIB} MiB.",
                    "Unpack it with `zstd -d`, and name the result.",
                )
            stream.seek(0)
            yield io.BufferedReader(stream, _BUFFER)
    except (zstd.ZstdError, EOFError) as error:
        raise BadInputError(
            f"{path} is a compressed file that is damaged or cut short.",
            "If a client is still writing it, try again in a moment.",
        ) from error


def lines(file: IO[bytes], offset: int) -> Iterator[tuple[bytes, int]]:
    """Each line with the offset of its end. One past the limit is blank; a torn one is left."""
    file.seek(offset)
    readline = file.readline
    while line := readline(LINE_LIMIT):
        offset += len(line)
        if line.endswith(b"\n"):
            yield line, offset
        elif len(line) < LINE_LIMIT:
            if parse(line) is not None:
                yield line, offset
            return
        else:
            while not line.endswith(b"\n"):
                if not (line := readline(_BUFFER)):
                    return
                offset += len(line)
            yield b"\n", offset


def seal(file: IO[bytes], restart: int, end: int) -> str:
    """A digest of the bytes at both ends of what was read, which a rewrite would disturb."""
    sealed = hashlib.blake2b(digest_size=12)
    for start in (0, restart, max(0, end - _SEAL_SPAN)):
        file.seek(start)
        sealed.update(file.read(min(_SEAL_SPAN, end - start)))
    return sealed.hexdigest()


def first_records(path: Path) -> Iterator[Record]:
    """The records at the top of a file; none if it cannot be read."""
    with suppress(BadInputError), opened(path, start_only=True) as file:
        for line, _ in islice(lines(file, 0), HEAD_LINES):
            if (record := parse(line)) is not None:
                yield record
