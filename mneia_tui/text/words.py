"""The words of a text: as search terms, and as a fingerprint of the whole."""

from __future__ import annotations

import re
from functools import lru_cache

# In the title of a file's line, this follows each heading: "Database › Never drop a table".
UNDER = " › "

_STOP_WORDS = frozenset(
    """a about an and any are as at be been but by can could did do does for from had has have he
    her his how i if in into is it its me my of on or our s she should so t than that the their
    them then there these they this those to us was we were what when where which who whom why
    will with would you your""".split()  # noqa: SIM905 - a list literal would fill a screen
)
_UNSPACED = (
    range(0x0E00, 0x0F00),  # Thai and Lao
    range(0x3040, 0x3100),  # Kana
    range(0x3400, 0xA000),  # Han
    range(0xAC00, 0xD7B0),  # Hangul, whose particles are joined to the word
    range(0xF900, 0xFB00),
    range(0x20000, 0x32400),
)
# SQLite stems English. These scripts are stemmed here, each as its commonest language.
_STEMMED = {
    "greek": range(0x0370, 0x0400),
    "russian": range(0x0400, 0x0500),
    "armenian": range(0x0530, 0x0590),
    "arabic": range(0x0600, 0x0700),
    "hindi": range(0x0900, 0x0980),
    "tamil": range(0x0B80, 0x0C00),
}

# Left as text: `re` compiles them on first use, and a hook with no task never gets there.
_WORD = r"[^\W_]+(?:\+\+|#(?!\w))?"
# `\w` leaves out the vowel signs of Arabic, Hindi and Tamil.
_WORD_WITH_VOWEL_SIGNS = r"(?:[^\W_]|[\u064b-\u0652\u0900-\u0963\u0b82-\u0bcd])+(?:\+\+|#(?!\w))?"
_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_TOKEN = r"`+|[\w$%\\/.:=+-]+|[^`\w$%\\/.:=+-]+"
# Words that mean something else in another case, even outside backticks.
_CASE_MATTERS = (
    r"(?a)^--?[A-Za-z]|[$%\\][A-Za-z]"  # -D, $PATH, %Y, \d
    r"|_|\w=|\w::|/[A-Za-z]|(?:^|\w\w)\.[A-Za-z]"  # HTTP_PROXY, src/App, README.md
    r"|^[a-z]{2,}[A-Z]"  # userId
    r"|(?i:^[\d.]*-?(?:[kmgt]i?b(?:ps)?|m[wv]?)\.?$)"  # Mb, 500m, mW
)


def terms(text: str, *, for_index: bool = False) -> list[str]:
    """The terms of `unstemmed_terms`, stemmed where SQLite cannot do it."""
    written = unstemmed_terms(text, for_index=for_index)
    if text.isascii():
        return written
    if not for_index:
        return [stemmed(term) for term in written]
    # The index has the whole word too, so that a word still being typed finds it.
    return written + [stem for term in written if (stem := stemmed(term)) != term]


def unstemmed_terms(text: str, *, for_index: bool = False) -> list[str]:
    """Words, the parts of identifiers, and pairs of characters from scripts without spaces."""
    pattern = _WORD
    if not text.isascii():
        import unicodedata

        text, pattern = unicodedata.normalize("NFKC", text), _WORD_WITH_VOWEL_SIGNS
    found = []
    for word in re.findall(pattern, text):
        if word[-1] in "+#":
            word = word.replace("++", "plusplus").replace("#", "sharp")
        if not word.isascii():
            found += _split_scripts(word.lower(), for_index)
            continue
        found.append(word.lower())
        if not word[1:].islower() and len(parts := re.split(_HUMP, word)) > 1:
            found += [part.lower() for part in parts]
    return found


def stemmed(term: str) -> str:
    for language, letters in _STEMMED.items():
        if ord(term[-1]) in letters:
            return stem(term, language)
    return term


@lru_cache(maxsize=20_000)
def stem(word: str, language: str = "english") -> str:
    """The stem of a lower-case word."""
    # Most hooks stem nothing. Without PyStemmer, this loads every language in Python.
    import snowballstemmer

    # A stemmer holds its word while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer(language).stemWord(word)) or word


def query_terms(text: str) -> list[str]:
    """The distinct terms worth searching for. Text made only of stop words keeps them."""
    distinct = list(dict.fromkeys(terms(text)))
    return [term for term in distinct if term not in _STOP_WORDS] or distinct


def subject_terms(text: str) -> list[str]:
    """The distinct terms that may say what a text is about: no stop words, no bare numbers."""
    distinct = dict.fromkeys(terms(text))
    return [term for term in distinct if term not in _STOP_WORDS and not term.isdigit()]


def fingerprint(title: str) -> str:
    """Equal for exact repeats: spacing, backticks, the last stop and case in prose may differ."""
    if title.partition(" ")[0].isalpha() and title[1:].islower() and title.isascii():
        return caseless_fingerprint(title)  # The usual case: only the first letter is a capital.
    kept = (piece if matters else piece.casefold() for piece, matters in cased_pieces(title))
    return _trimmed("".join(kept))


def without_headings(title: str) -> str:
    return title.rpartition(UNDER)[2]


def caseless_fingerprint(title: str) -> str:
    """The fingerprint with its case folded, at a small part of its cost."""
    return _trimmed(_normalised(title).replace("`", "").casefold())


def _trimmed(text: str) -> str:
    """Without the last stop. One that stands alone is part of a command, as in `git add .`."""
    spaced = " ".join(text.split())
    return spaced if spaced.endswith((" .", "/.")) else spaced.rstrip(".!。")


def _normalised(text: str) -> str:
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFKC", text).replace("’", "'")


def cased_pieces(text: str) -> list[tuple[str, bool]]:
    """The text without backticks, in pieces, each with whether its case is part of its meaning."""
    looks_like_code = re.compile(_CASE_MATTERS).search
    pieces, quoted = [], False
    for piece in re.findall(_TOKEN, _normalised(text)):
        if piece[0] == "`":
            quoted = not quoted
        else:
            pieces.append((piece, quoted or bool(looks_like_code(piece))))
    return pieces


def _split_scripts(word: str, with_single_characters: bool) -> list[str]:
    from itertools import groupby

    found = []
    for unspaced, group in groupby(word, lambda c: any(ord(c) in span for span in _UNSPACED)):
        run = "".join(group)
        if unspaced and len(run) > 1:
            found += [run[i : i + 2] for i in range(len(run) - 1)]
            found += run if with_single_characters else ()
        else:
            found.append(run)
    return found
