"""Reading rows straight from the pages of an SQLite file that SQLite itself refuses.

One bad header, schema or branch page hides every row beneath it from SQL, though the rows are
intact. SQLite's own recovery extension is not in Python's module. The layout is described in
https://www.sqlite.org/fileformat2.html.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from pathlib import Path

_DEFAULT_PAGE_SIZE = 4096
_TABLE_LEAF = 0x0D
_NUMBER_BYTES = (0, 1, 2, 3, 4, 6, 8, 8)
_LOG_HEADER, _FRAME_HEADER = 32, 24

Value = int | str | bytes | None
Pages = dict[int, memoryview]


def rows(database: Path, log: Path) -> Iterator[tuple[int, list[Value]]]:
    """The rowid and columns of every readable row, of whichever table."""
    data = memoryview(database.read_bytes())
    size = int.from_bytes(data[16:18])
    size = size if size >= 512 and size.bit_count() == 1 else _DEFAULT_PAGE_SIZE
    pages = {1 + start // size: data[start : start + size] for start in range(0, len(data), size)}
    pages |= _committed(memoryview(log.read_bytes()), size) if log.exists() else {}
    for page in pages.values():
        if page[0] != _TABLE_LEAF:
            continue
        for cell in range(min(int.from_bytes(page[3:5]), size // 4)):
            try:
                yield _cell(pages, page, int.from_bytes(page[8 + 2 * cell : 10 + 2 * cell]), size)
            except (ValueError, LookupError):
                continue


def _committed(log: memoryview, size: int) -> Pages:
    """The pages in a write-ahead log, as of its last commit."""
    committed: Pages = {}
    pending: Pages = {}
    step = _FRAME_HEADER + size
    for start in range(_LOG_HEADER, len(log) - step + 1, step):
        number, commits, salt = struct.unpack_from(">II8s", log, start)
        if salt != log[16:24]:
            break  # Left over from before the log started again.
        pending[number] = log[start + _FRAME_HEADER : start + step]
        if commits:
            committed |= pending
            pending.clear()
    return committed


def _cell(pages: Pages, page: memoryview, at: int, size: int) -> tuple[int, list[Value]]:
    length, at = _varint(page, at)
    rowid, at = _varint(page, at)
    if length > len(pages) * size:
        raise ValueError("longer than the file")
    local = length
    if length > size - 35:
        least = (size - 12) * 32 // 255 - 23
        local = least + (length - least) % (size - 4)
        local = local if local <= size - 35 else least
    payload = bytearray(page[at : at + local])
    following = page[at + local : at + local + 4]
    for _ in range(-(-(length - local) // (size - 4))):
        overflow = pages[int.from_bytes(following)]
        payload += overflow[4:]
        following = overflow[:4]
    return rowid, _record(memoryview(payload)[:length])


def _record(payload: memoryview) -> list[Value]:
    header_end, at = _varint(payload, 0)
    values: list[Value] = []
    start = header_end
    while at < header_end:
        kind, at = _varint(payload, at)
        length = _NUMBER_BYTES[kind] if kind < 8 else max(kind - 12, 0) // 2
        field = bytes(payload[start : start + length])
        start += length
        if kind >= 13 and kind % 2:
            values.append(field.decode())
        elif kind in (0, 8, 9):
            values.append(kind - 8 if kind else None)
        else:
            values.append(int.from_bytes(field, signed=True) if kind < 7 else field)
    if start != len(payload):
        raise ValueError("its columns do not add up")
    return values


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for offset in range(8):
        value = value << 7 | data[at + offset] & 0x7F
        if data[at + offset] < 0x80:
            return value, at + offset + 1
    return value << 8 | data[at + 8], at + 9
