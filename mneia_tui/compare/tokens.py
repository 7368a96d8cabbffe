"""Text as a row of words, each with a key that its other spellings and inflections share."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from mneia_tui.text.stems import stem

# Chinese and Japanese have no spaces: their grammar is matched, and the rest is characters.
_CJK = "\u3041-\u30fa\u30fc\u3400-\u9fff"

# Grammar is given the key of its English counterpart, or none if it is only politeness. Japanese
# denies at the end of a clause, so its negation has a key of its own.
LATE_NOT = "-nai"
_CJK_GRAMMAR = {
    phrase: key
    for key, phrases in {
        "not": "不要 不能 不得 不可以 不可 不准 不许 不允许 不应该 不应 不再 不需要 不必 无需 "
        "请勿 切勿 严禁 避免 绝不 没有 不 别 勿 別再 不允許 嚴禁",
        LATE_NOT: "禁止 しないでください してはいけない してはならない してはいけません しないこと "
        "しません しない ないでください ないこと ません ない 不要です",
        "instead": "而不是 而非",
        "use": "使用 采用 改用 採用 使う 使い 使わ 使っ 用",
        "only": "只能 只 仅 僅 のみ だけ",
        "enable": "启用 开启 啟用 有効",
        "disable": "禁用 关闭 關閉 無効",
        "": "请 請 必须 必須 一定要 一定 务必 应该 始终 总是 永远 我们 的 了 设置为 设为 改为 改成 "
        "必ず 常に 絶対に してください ください しなければならない しなければなりません "
        "なければならない すること します する です ます こと",
    }.items()
    for phrase in phrases.split()
}
# Words that only look as if they held grammar.
_CJK_WORDS = (
    "不同 不断 不仅 不过 不足 不变 区别 级别 类别 识别 特别 分别 别名 性别 个别 请求 請求 申请 邀请"
)
_CJK_WORDS += " 用户 用戶 用例 应用 调用 引用 费用 作用 通用 只读 目的 少ない 毫秒 分钟 小时 時間"
_CJK_NUMERALS = dict(zip("一二三四五六七八九十两", [*range(1, 11), 2], strict=True))
_CJK_PIECE = re.compile(
    "|".join(sorted([*_CJK_GRAMMAR, *_CJK_WORDS.split()], key=len, reverse=True))
    + "|[\u30a1-\u30fa\u30fc]+|."
)
_CJK_COUNTERS = "次回个個秒分天小周倍位条件"

_WORD = re.compile(
    rf"(?P<cjk>[{_CJK}]+)"
    rf"|(?P<word>(?:(?<![\w.-])(?:--?|[.~/@$]))?[^\W{_CJK}]+"
    rf"(?:(?:[./'@-]|::|(?<=\d)[:,](?=\d))[^\W{_CJK}]+)*(?:\+\+|[#%+])?)"
    r"|(?P<mark>[;,:()?—–。、]|[.!](?=\s|$)|\s-{1,2}\s)"
    r"|(?P<sign>[<>=!]=?=?|(?<=\w )\*(?![\w*./])|[^\w\s`\"'“”‘’*.「」/-])"
)
_AMOUNT = re.compile(r"(-?\d{1,15}(?:\.\d{1,9})?)-?([a-z]{1,12}|%)?")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_NAME = re.compile(r".[A-Z]|[./_@#+]|::|^-|\d")
_CONTRACTION = re.compile(r"\b(can|won|shan|[a-z]{2,6}n)'t\b|\b(cannot|dont|doesnt)\b", re.I)
_TENSE = re.compile(r"(?<=(.))\1?(?:ed|e|y|ied)?$")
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
# Stemming would turn each of these into another word: "exception" is not "except".
_WHOLE_WORDS = (
    "https rails windows redis exception optional production development migration expression "
    "publication relation container locale setting useful stateful acceptable absolutely strictly "
    "internal general important"
)
_UNSTEMMED = {form: word for word in _WHOLE_WORDS.split() for form in (word, f"{word}s")}
# The rules name these keys, so they are spelt out: "only", and not the stem "onli".
_NAMED = (
    "only always because before inside choose leave replace remove enable disable expire lazy every"
)
_SPELT_OUT = {stem(word): word for word in _NAMED.split()}
_MARKS = {",": ",", "、": ",", ":": ":"}


class Word(NamedTuple):
    key: str
    text: str
    # "value" has the key "number|dimension". A "name" looks like a product, a path or code.
    # A "verb" is in its base form already.
    sort: str = "plain"
    # Between backticks, where every letter counts.
    quoted: bool = False


def key_of(word: str) -> str:
    word = _SPELLINGS.get(word, word)
    if word in _UNSTEMMED or not (word.isascii() and word.isalpha()):
        return _UNSTEMMED.get(word, word)
    root = stem(word)
    return _SPELT_OUT.get(root, root)


def keys_of(words: str) -> frozenset[str]:
    return frozenset(map(key_of, words.split()))


def base_form(verb: str) -> str:
    """A verb less its tense. Its key would also make one of "author" and "authorize"."""
    return _TENSE.sub("", _SPELLINGS.get(verb, verb))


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
            for key, shown in _split_cjk(match[0]):
                yield Word(key, shown, "value" if key.endswith("|") else "plain")
        elif match.lastgroup == "word":
            yield from _cached_word(match[0], opening, quoted)
        elif match.lastgroup == "mark":
            yield Word(_MARKS.get(match[0], ";"), "", "mark", quoted)
        else:
            yield Word(match[0], match[0])
        opening = match.lastgroup == "mark"


@lru_cache(maxsize=20_000)
def _cached_word(text: str, opening: bool, quoted: bool) -> tuple[Word, ...]:
    return tuple(_read_word(text, opening, quoted))


def _read_word(text: str, opening: bool, quoted: bool) -> Iterator[Word]:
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
            for word in _read_word(part, opening, False):
                yield word._replace(key=f"-{word.key}") if word.key in _PARTICLES else word
    else:
        shouted = text.isupper() and len(text) > 4
        named = (
            quoted or (not shouted and _NAME.search(text)) or (text[0].isupper() and not opening)
        )
        # The flag -d is not the flag -D.
        key = text if text.startswith("-") else key_of(lower)
        yield Word(key, text, "name" if named else "plain", quoted)


# Inside a hyphenated word these are no grammar: "sign-in", "no-op", "read-only".
_PARTICLES = keys_of("in on to of by for at no not only all from with a")


def _value(number: str, unit: tuple[str, int], text: str) -> Word:
    return Word(f"{(Decimal(number) * unit[1]).normalize():f}|{unit[0]}", text, "value")


def _split_cjk(run: str) -> Iterator[tuple[str, str]]:
    """Yield (key, text) for each piece of a run of CJK letters."""
    for match in _CJK_PIECE.finditer(run):
        piece, following = match[0], run[match.end() : match.end() + 1]
        if piece in _CJK_NUMERALS and following and following in _CJK_COUNTERS:
            yield f"{_CJK_NUMERALS[piece]}|", piece
        elif key := _CJK_GRAMMAR.get(piece, piece):
            yield key, piece


def is_particle(key: str) -> bool:
    """Whether a piece is glue, which shows no difference of topic."""
    return len(key) == 1 and ("\u3041" <= key <= "\u309f" or key in "在里中是为為要把将对都应到")
