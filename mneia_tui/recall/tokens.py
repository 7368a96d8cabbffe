"""Estimating tokens without a tokenizer, on the high side: a budget must hold for any model."""

from __future__ import annotations

import re
from functools import lru_cache

_PIECE = re.compile(r"[A-Za-z0-9]+|[^ ]")
BYTES_PER_TOKEN = 4


def estimate(text: str, margin: float = 1.0) -> int:
    """Never less than a token for four bytes, so a budget in tokens also bounds the size."""
    total = sum(map(_tenths, text.split(" "))) / 10
    floor = len(text.encode(errors="replace")) / BYTES_PER_TOKEN
    return int(-(-max(total, floor) * margin // 1))


# Words repeat, and a brief is counted twice: line by line, then whole.
@lru_cache(maxsize=4096)
def _tenths(word: str) -> int:
    total = 0
    for piece in (word,) if word.isascii() and word.isalnum() else _PIECE.findall(word):
        length = len(piece)
        if not piece.isascii():
            total += 10 * (len(piece.encode(errors="replace")) - 1 or 1)
        elif piece.isalpha():
            total += 10 * -(-length // (2 if piece.isupper() else 4))
        elif piece.isdigit():
            total += 10 + 10 * -(-length // 2)
        else:
            total += max(9 * length, 10)
    return total
