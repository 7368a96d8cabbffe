"""Estimating tokens without a tokenizer, on the high side: a budget must hold for any model."""

from __future__ import annotations

import re

_PIECE = re.compile(r"[A-Za-z0-9]+|[^ ]")
BYTES_PER_TOKEN = 4


def estimate(text: str, margin: float = 1.0) -> int:
    """Never less than a token for four bytes, so a budget in tokens also bounds the size."""
    total = 0.0
    for piece in _PIECE.findall(text):
        length = len(piece)
        if not piece.isascii():
            total += len(piece.encode(errors="replace")) - 1 or 1
        elif piece.isalpha():
            total += -(-length // (2 if piece.isupper() else 4))
        elif piece.isdigit():
            total += 1 + -(-length // 2)
        else:
            total += max(0.9 * length, 1)
    floor = len(text.encode(errors="replace")) / BYTES_PER_TOKEN
    return int(-(-max(total, floor) * margin // 1))
