"""Words without their endings, so that "caches" meets "caching"."""

from __future__ import annotations

from functools import lru_cache

from snowballstemmer.english_stemmer import EnglishStemmer


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """The stem of a lower-case English word."""
    # A stemmer holds its word while it works, so threads cannot share one.
    return str(EnglishStemmer().stemWord(word))
