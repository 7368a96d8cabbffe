"""How text becomes search terms, the same for an item and for a question."""

from __future__ import annotations

import re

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

# Left as text: `re` compiles them on first use, and a hook with no task never gets there.
_WORD = r"[^\W_]+(?:\+\+|#(?!\w))?"
_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"


def terms(text: str, *, for_index: bool = False) -> list[str]:
    """Words, the parts of identifiers, and pairs of characters from scripts without spaces."""
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFKC", text)
    found = []
    for word in re.findall(_WORD, text):
        if word[-1] in "+#":
            word = word.replace("++", "plusplus").replace("#", "sharp")
        if not word.isascii():
            found += _split_scripts(word.lower(), for_index)
            continue
        found.append(word.lower())
        if not word[1:].islower() and len(parts := re.split(_HUMP, word)) > 1:
            found += [part.lower() for part in parts]
    return found


def query_terms(text: str) -> list[str]:
    """The distinct terms worth searching for. Text made only of stop words keeps them."""
    distinct = list(dict.fromkeys(terms(text)))
    return [term for term in distinct if term not in _STOP_WORDS] or distinct


def fingerprint(title: str) -> str:
    """Equal for exact repeats: only case, spacing, backticks and the final stop may differ."""
    if not title.isascii():
        import unicodedata

        title = unicodedata.normalize("NFKC", title).replace("’", "'")
    return " ".join(title.replace("`", "").casefold().split()).rstrip(".!。")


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
