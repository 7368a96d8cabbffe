"""Words without their endings, so that "caches" meets "caching". Light enough for a hook."""

from __future__ import annotations

from functools import lru_cache

# With PyStemmer installed this is compiled code. Without it, it loads every language in Python.
import snowballstemmer


@lru_cache(maxsize=20_000)
def stem(word: str, language: str = "english") -> str:
    """The stem of a lower-case word."""
    # A stemmer holds its word while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer(language).stemWord(word)) or word
