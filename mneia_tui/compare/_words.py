"""Text as a row of words, each with a key that its other spellings and inflections share."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from mneia_tui.compare import _cjk

_WORD = re.compile(
    rf"(?P<cjk>[{_cjk.LETTERS}]+)"
    rf"|(?P<word>(?:(?<![\w.-])(?:--?|[.~/@$]))?[^\W{_cjk.LETTERS}]+"
    rf"(?:(?:[./'@-]|::|(?<=\d)[:,](?=\d))[^\W{_cjk.LETTERS}]+)*(?:\+\+|[#%+])?)"
    r"|(?P<mark>[;,:()?—–。、]|[.!](?=\s|$)|\s-{1,2}\s)"
    r"|(?P<sign>[<>=!]=?=?|[^\w\s`\"'“”‘’*.「」/-])"
)
_AMOUNT = re.compile(r"(-?\d{1,15}(?:\.\d{1,9})?)-?([a-z]{1,12}|%)?")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_NAME = re.compile(r".[A-Z]|[./_@#+]|::|^-|\d")
_CONTRACTION = re.compile(r"\b(can|won|shan|[a-z]{2,6}n)'t\b|\b(cannot|dont|doesnt)\b", re.I)
_VERB_OF = {"can": "can", "won": "will", "shan": "shall", "cannot": "can"}

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: str(number) for number, word in enumerate(_SMALL.split())}
_NUMBERS |= {"fifteen": "15", "twenty": "20", "thirty": "30", "sixty": "60", "ninety": "90"}
_COUNTS = {"once": "1", "twice": "2"}

# A unit's dimension and size, so that "1 minute" is "60 s".
_UNITS = {
    spelling: (dimension, size)
    for dimension, size, spellings in (
        ("ms", 1, "ms millisecond milliseconds 毫秒"),
        ("ms", 1000, "s sec secs second seconds 秒"),
        ("ms", 60_000, "min mins minute minutes 分钟 分"),
        ("ms", 3_600_000, "h hr hrs hour hours 小时 時間"),
        ("ms", 86_400_000, "d day days 天"),
        ("ms", 604_800_000, "week weeks 周"),
        ("ms", 2_630_016_000, "month months"),
        ("ms", 31_560_192_000, "year years"),
        ("bytes", 1, "byte bytes"),
        ("bytes", 10**3, "kb"),
        ("bytes", 10**6, "mb"),
        ("bytes", 10**9, "gb"),
        ("bytes", 2**10, "kib"),
        ("bytes", 2**20, "mib"),
        ("bytes", 2**30, "gib"),
        ("%", 1, "% percent"),
        ("px", 1, "px pixel pixels"),
        ("", 1000, "k"),
        ("", 1, "times"),
    )
    for spelling in spellings.split()
}

_PERIODS = {"hourly": "hour", "daily": "day", "nightly": "day", "weekly": "week"}
_PERIODS |= {"monthly": "month", "yearly": "year", "annually": "year"}
_MONTHS = "January February March April June July August September October November December"


def _table(rows: str) -> dict[str, str]:
    return {word: row.split()[0] for row in rows.split(",") for word in row.split()}


# Other names for the very same thing.
ALIASES = _table(
    "postgres postgresql,kubernetes k8s,database db,javascript js,typescript ts,production prod,"
    "repository repo,config configuration,dependencies deps,docs documentation,color colour,"
    "maximum max,minimum min,node node.js nodejs,mongodb mongo"
)
_SPELLINGS = ALIASES | _table(
    "write written wrote,keep kept,run ran,send sent,build built,make made,go went goes,"
    "choose chose chosen,throw thrown threw,hide hidden,break broke broken,hold held,"
    "take took taken,give gave given,leave left,forbid forbidden,do does did done doing,"
    "use uses used using,try tried tries,add added adding,have has had having,"
    "be is are was were been being am,database dbs,repository repos,environment env,"
    "directory dir folder folders,async asynchronous asynchronously,index indices,"
    "sync synchronous synchronously,auth authentication,manual manually,local locally,"
    "automatic automatically,development dev,sensitive sensitively,insensitive insensitively"
)
# Stemming would turn each of these into another word.
_WHOLE = frozenset(
    ("https", "news", "rails", "windows", "less", "this", "redis", "uses", "bing", "note")
)


class Word(NamedTuple):
    key: str
    text: str
    # "value" has the key "number|dimension". A "name" looks like a product, a path or code.
    sort: str = "plain"
    # Between backticks, where every letter counts.
    quoted: bool = False


def stem(word: str) -> str:
    word = _SPELLINGS.get(word, word)
    if len(word) < 4 or word in _WHOLE or not (word.isascii() and word.isalpha()):
        return word
    if word.endswith(("ies", "ied")) and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for ending in ("ing", "ed"):
        root = word.removesuffix(ending)
        if root != word and len(root) > 2 and root[-1] != "e" and set(root) & set("aeiouy"):
            word = root
            break
    if len(word) > 3 and word[-1] == word[-2] and word[-1] not in "sfz":
        return word[:-1]
    return word[:-1] if word.endswith("e") and len(word) > 3 and word != "note" else word


def stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


def words_of(text: str) -> list[Word]:
    words: list[Word] = []
    for word in _split(_CONTRACTION.sub(_expand, _plain(text))):
        if words and (joined := _measure(words[-1], word)):
            words.pop()
            word = joined
        if words and words[-1].key in ("every", "per", "each") and word.key.endswith("|ms"):
            word = Word(f"{word.key}-apart", f"{words.pop().text} {word.text}", "value")
        words.append(word)
    return words


def _measure(before: Word, word: Word) -> Word | None:
    """Join a unit to its amount: "30 seconds", "an hour", "per minute"."""
    if not (unit := _unit(word.text)):
        return None
    text = f"{before.text} {word.text}"
    if before.key.endswith("|"):
        return _value(before.key[:-1], unit, text)
    if unit[0] != "ms" or word.text.endswith("s"):
        return None
    if before.key in ("every", "per", "each"):
        return _value("1", ("ms-apart", unit[1]), text)
    return _value("1", unit, text) if before.key in ("a", "an") and word.text != "second" else None


def _unit(text: str) -> tuple[str, int] | None:
    # A megabit is no megabyte.
    return None if text in ("Kb", "Mb", "Gb") else _UNITS.get(text.lower())


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("’", "'").replace("\n", "; ")


def _expand(match: re.Match[str]) -> str:
    verb = (match[1] or match[2]).lower()
    return f"{_VERB_OF.get(verb) or verb.removesuffix('t')[:-1]} not"


def _split(text: str) -> Iterator[Word]:
    opening, quoted, seen = True, False, 0
    for match in _WORD.finditer(text):
        quoted ^= text.count("`", seen, match.start()) % 2 == 1
        seen = match.start()
        if match.lastgroup == "cjk":
            for key, shown in _cjk.split(match[0]):
                yield Word(key, shown, "value" if key.endswith("|") else "plain")
        elif match.lastgroup == "word":
            yield from _read(match[0], opening, quoted)
        elif match.lastgroup == "mark":
            yield Word("," if match[0] in ",、" else ":" if match[0] == ":" else ";", "", "mark")
        else:
            yield Word(match[0], match[0])
        opening = match.lastgroup == "mark"


def _read(text: str, opening: bool, quoted: bool) -> Iterator[Word]:
    lower = text.lower().removesuffix("'s").removesuffix("'re").removesuffix("'ll")
    amount = _AMOUNT.fullmatch(_THOUSANDS.sub("", _NUMBERS.get(lower, _COUNTS.get(lower, lower))))
    if amount and not amount[2]:
        # Kept as written: Python 3.10 is not Python 3.1.
        yield Word(f"{amount[1]}|", text, "value")
    elif amount and (unit := _unit(text[-len(amount[2]) :])):
        yield _value(amount[1], unit, text)
    elif lower in _PERIODS:
        yield _value("1", ("ms-apart", _UNITS[_PERIODS[lower]][1]), text)
    elif lower == "immediately":
        yield Word("0|ms", text, "value")
    elif text in _MONTHS.split():
        yield Word(f"{lower}|month", text, "value")
    elif re.fullmatch(r"\$?\d[\d.:,-]*[x+]?|v\d[\d.]*|[\d.]+e-?\d+", lower):
        yield Word(f"{lower.removeprefix('v')}|#", text, "value")
    elif "-" in lower[1:] and not quoted and re.fullmatch(r"(?:\d+-)?[a-z]+(?:-[a-z]+)*", lower):
        for part in text.split("-"):
            for word in _read(part, opening, False):
                yield word._replace(key=f"-{word.key}") if word.key in _PARTICLES else word
    else:
        shouted = text.isupper() and len(text) > 4
        named = (
            quoted or (not shouted and _NAME.search(text)) or (text[0].isupper() and not opening)
        )
        yield Word(stem(lower), text, "name" if named else "plain", quoted)


# Inside a hyphenated word these are no grammar: "sign-in", "no-op", "read-only".
_PARTICLES = stems("in on to of by for at no not only all from with a")


def _value(number: str, unit: tuple[str, int], text: str) -> Word:
    return Word(f"{(Decimal(number) * unit[1]).normalize():f}|{unit[0]}", text, "value")
