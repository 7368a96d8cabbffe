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
# Lists and objects in one JSON document. A long one may have more, in proportion.
MAX_COLLECTIONS = 1_000_000
_CHARACTERS_PER_COLLECTION = 16
_UP_TO_A_BRACKET = r'[^"[{]*+(?:"[^"\\]*+(?:\\.[^"\\]*+)*+"[^"[{]*+)*+[{[]'


def encoding_of(head: bytes) -> str:
    """The Unicode encoding of a file that starts so. UTF-8 is "utf-8", with or without a mark."""
    return json.detect_encoding(head).removesuffix("-sig")


def decode(data: bytes, name: str) -> str:
    """Decode UTF-8, -16 or -32 to text with no byte order mark and `\\n` line ends."""
    text, _ = decode_exactly(data, name)
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def decode_exactly(data: bytes, name: str) -> tuple[str, str]:
    """The text with its mark and line ends, and the codec that gives the same bytes again."""
    codec = encoding_of(data)
    if codec in ("utf-16", "utf-32"):  # These would write this machine's byte order.
        codec += "-le" if data[0] == 0xFF else "-be"
    if "\0" in decode_loosely(data):
        raise BadInputError(
            f"{name} is a binary file, not text.",
            "Check that it is the file you meant. If it is, save it as UTF-8.",
        )
    try:
        return data.decode(codec), codec
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInputError(
            f"{name} is not {codec.upper()} text: "
            f"line {line} has the byte 0x{data[error.start]:02x}.",
            "Save it as UTF-8.",
        ) from error


def decode_loosely(data: bytes) -> str:
    """For bytes that may be cut short or damaged: what cannot be read becomes U+FFFD."""
    return data.decode(encoding_of(data), "replace").lstrip("\ufeff")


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
    _check_density(text, name)
    try:
        return json.loads(text, **hooks)
    except json.JSONDecodeError as error:
        raise _invalid_json(name, error) from error
    except (RecursionError, ValueError) as error:
        raise BadInputError(
            f"{name} is nested too deeply, or holds an oversized number.",
            "Check that it is the file you meant.",
        ) from error


def _check_density(text: str, name: str) -> None:
    """Refuse, before parsing it, JSON that would take many times its own size in memory."""
    most = max(MAX_COLLECTIONS, len(text) // _CHARACTERS_PER_COLLECTION)
    if len(text) <= most or text.count("{") + text.count("[") <= most:
        return
    # Counted again, without the brackets inside strings.
    if re.match(rf"(?:{_UP_TO_A_BRACKET}){{{most + 1}}}+", text):
        raise BadInputError(
            f"{name} holds more than {most:,} lists and objects.", "Split it into smaller files."
        )


def is_deeper_than(limit: int, value: Any) -> bool:
    """Whether lists and dictionaries nest in more levels than that."""
    level = [value] if isinstance(value, (dict, list)) else []
    while level and limit:
        parts = (p for each in level for p in (each.values() if isinstance(each, dict) else each))
        level = [part for part in parts if isinstance(part, (dict, list))]
        limit -= 1
    return bool(level)


def _invalid_json(name: str, error: json.JSONDecodeError) -> BadInputError:
    # Python points at a trailing comma since 3.13, and before that at what follows it.
    before = error.doc[max(error.pos - 200, 0) : error.pos].rstrip()[-1:]
    rest = error.doc[error.pos : error.pos + 200]
    if rest.startswith(("//", "/*", "#")):
        fix = "Remove the comment: JSON has none."
    elif rest.startswith(("'", "“", "”")):
        fix = 'Put text in straight double quotes (").'
    elif re.match(r".?,\s*[]}]", before + rest):
        fix = "Remove the comma before the closing bracket."
    else:
        fix = fix_for_paste(error.doc) or "Correct that line."
    where = f"line {error.lineno}, column {error.colno}"
    return BadInputError(f"{name} is not valid JSON: {error.msg} at {where}.", fix)


def fix_for_paste(text: str) -> str | None:
    """For text that does not parse: what a paste or a merge may have left in it."""
    if text.startswith("<<<<<<< ") or "\n<<<<<<< " in text:
        return "Settle git's merge conflict in it."
    if text[:200].lstrip().startswith("```"):
        return "Remove the Markdown fence (```) around it."
    if (at := text.find("\xa0")) >= 0:
        line = text.count("\n", 0, at) + 1
        return f"Correct that line, and see whether the no-break space in line {line} is meant."
    return None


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
