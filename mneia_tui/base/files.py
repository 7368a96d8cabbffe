"""Reading files as people really save them, and replacing them without a half-written moment."""

from __future__ import annotations

import json
import os
import re
import stat
import time

from mneia_tui.errors import BadInputError, MneiaError

TYPE_CHECKING = False  # `typing` is too slow to import on the hook path.
if TYPE_CHECKING:
    from typing import Any, BinaryIO

MIB = 1024 * 1024
DEFAULT_LIMIT = 64 * MIB
_REPLACE_TRIES = 200
_DEEP_KEY = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){64}"""
_JSON_FIX = "Correct it. JSON has no comments, fences or trailing commas, and uses straight quotes."


def decode(data: bytes, name: str) -> str:
    """Text with no byte order mark, and with `\\n` line ends."""
    return decode_as_saved(data, name).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def decode_as_saved(data: bytes, name: str) -> str:
    """UTF-8, -16 or -32, with its line ends. A UTF-8 file's text encodes to the same bytes."""
    if "\0" in decode_loosely(data):
        raise BadInputError(
            f"{name} is a binary file, not text.", "Check that it is the file you meant."
        )
    try:
        return data.decode(json.detect_encoding(data).removesuffix("-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInputError(
            f"{name} is not UTF-8 text: line {line} has the byte 0x{data[error.start]:02x}.",
            "Save it as UTF-8.",
        ) from error


def decode_loosely(data: bytes) -> str:
    """For bytes that may be cut short or damaged: what cannot be read becomes U+FFFD."""
    return data.decode(json.detect_encoding(data), "replace").lstrip("\ufeff")


def newline_of(text: str) -> str:
    found = re.search(r"\r\n?|\n", text)
    return found[0] if found else "\n"


def unreadable(path: str | os.PathLike[str], error: OSError) -> BadInputError:
    if isinstance(error, FileNotFoundError):
        return BadInputError(f"{path} does not exist.", "Check the path.")
    if isinstance(error, IsADirectoryError):
        return BadInputError(f"{path} is a folder.", "Name a file inside it.")
    return BadInputError(
        f"Cannot read {path}: {error.strerror}.", "Check the path and its permissions."
    )


def size_of(path: str) -> int:
    """0 for what is missing, or is not a regular file."""
    try:
        status = os.stat(path)
    except OSError:
        return 0
    return status.st_size if stat.S_ISREG(status.st_mode) else 0


def read_bytes(path: str | os.PathLike[str], limit: int = DEFAULT_LIMIT) -> bytes:
    try:
        with open(path, "rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit
            data = b"" if too_large else file.read(limit + 1)
    except OSError as error:
        raise unreadable(path, error) from error
    if too_large or len(data) > limit:
        raise _too_large(str(path), limit)
    return data


def read_stream(stream: BinaryIO, name: str, limit: int = DEFAULT_LIMIT) -> str:
    if len(data := stream.read(limit + 1)) > limit:
        raise _too_large(name, limit)
    return decode(data, name)


def _too_large(name: str, limit: int) -> BadInputError:
    return BadInputError(
        f"{name} is larger than the limit of {limit / MIB:g} MiB.", "Split it into smaller files."
    )


def read_text(path: str | os.PathLike[str], limit: int = DEFAULT_LIMIT) -> str:
    return decode(read_bytes(path, limit), str(path))


def parse_json(text: str, name: str, **hooks: Any) -> Any:
    """`hooks` are those of `json.loads`."""
    try:
        return json.loads(text, **hooks)
    except json.JSONDecodeError as error:
        where = place_in(text, error.lineno, error.colno)
        raise BadInputError(f"{name} is not valid JSON: {error.msg} {where}.", _JSON_FIX) from error
    except (RecursionError, ValueError) as error:
        raise BadInputError(
            f"{name} is nested too deeply, or holds an oversized number.",
            "Check that it is the file you meant.",
        ) from error


def parse_toml(text: str, **hooks: Any) -> dict[str, Any]:
    """Raises `ValueError`. `hooks` are those of `tomllib.loads`."""
    import tomllib

    # tomllib's time and memory grow with the square of a dotted key's length.
    if text.count(".") >= 64 and re.search(_DEEP_KEY, text):
        raise ValueError("a key is nested more than 64 levels deep")
    try:
        return tomllib.loads(text, **hooks)
    except RecursionError as error:
        raise ValueError("it is nested more than 100 levels deep") from error


def place_in(text: str, line: int, column: int) -> str:
    """Where a parser stopped, with the character there, which may be one that cannot be seen."""
    found = re.match(rf"(?:.*\n){{{line - 1}}}+.{{{column - 1}}}(.)", text)
    return f"at line {line}, column {column}" + (f" ({found[1]!r})" if found else "")


def is_deeper_than(limit: int, value: Any) -> bool:
    """Whether lists and dictionaries nest in more levels than that."""
    level = [value] if isinstance(value, (dict, list)) else []
    while level and limit:
        parts = (p for each in level for p in (each.values() if isinstance(each, dict) else each))
        level = [part for part in parts if isinstance(part, (dict, list))]
        limit -= 1
    return bool(level)


def write_atomically(path: str | os.PathLike[str], data: bytes, mode: int | None = None) -> None:
    """Replace a file in one step. A symlink is followed, and the file's mode kept unless given."""
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    draft = os.path.join(folder, f".{name}.{os.urandom(4).hex()}.tmp")
    try:
        os.makedirs(folder, exist_ok=True)
        if mode is None and os.path.exists(target):
            mode = os.stat(target).st_mode & 0o7777
        initial_mode = 0o666 if mode is None else 0o600
        with open(draft, "xb", opener=lambda p, flags: os.open(p, flags, initial_mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            os.chmod(draft, mode)
        replace(draft, target)
    except OSError as error:
        if os.path.exists(draft):
            os.unlink(draft)
        raise MneiaError(
            f"Cannot write {path}: {error.strerror}.",
            "The file is as it was. Check its permissions and the free space, then try again.",
        ) from error


def replace(draft: str, target: str) -> None:
    """`os.replace`, which Windows refuses while another process is reading the file."""
    for _ in range(_REPLACE_TRIES if os.name == "nt" else 0):
        try:
            return os.replace(draft, target)
        except PermissionError:
            time.sleep(0.01)
    return os.replace(draft, target)
