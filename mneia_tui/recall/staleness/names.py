"""The words of an item that may name a file, a folder or a symbol. The repository says which do."""

from __future__ import annotations

import re

MAX_NAMES = 12

_TOKEN = re.compile(r"`([^`\n]{1,200})`|([^\s`'\"“”‘’,;<>{}*，。、；：]+)")
_PATH = re.compile(r"[^:|?*]*(?:/|\.\w{1,12}$)[^:|?*]*|[A-Z]\w+file")
_LOCATION = re.compile(r"(?::\d+(?:[:-]\d+)?|#L\d+(?:-L?\d+)?)$")
_IDENTIFIER = re.compile(r"[A-Za-z_]\w{2,80}", re.ASCII)
_COMPOUND = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]")
_MAX_TOKEN = 200


def names_in(text: str) -> list[str]:
    """Paths as they were written, and symbols with `()` after them."""
    found = []
    for quoted, bare in _TOKEN.findall(text):
        if len(bare) > _MAX_TOKEN or "://" in (quoted or bare):
            continue
        for token in dict.fromkeys([quoted, *quoted.split()] if quoted else [bare]):
            found += _read(token, is_code=token == quoted)
    return list(dict.fromkeys(found))[:MAX_NAMES]


def is_symbol(name: str) -> bool:
    return name.endswith("()")


def _read(token: str, *, is_code: bool) -> list[str]:
    token = token.rpartition("](")[2].lstrip("([@").replace("\\", "/")
    token = re.sub(r"(?<=\w)\([^/]*$", "()", token)
    is_code = is_code or token.endswith("()")
    token = _LOCATION.sub("", token.rstrip("()].:!?").removeprefix("./"))
    names = []
    for part in filter(None, re.split(r"::?|#", token)):
        if _PATH.fullmatch(part) and not part.startswith(("/", "~", "../")):
            names.append(part)
        if "/" not in part:
            names += _symbols(part, is_code=is_code or part != token)
    return names


def _symbols(dotted: str, *, is_code: bool) -> list[str]:
    """Of `billing.retry_policy` the last part; a plain word only where it is written as code."""
    owner, _, last = dotted.rpartition(".")
    stands_out = _COMPOUND.search(last) or (is_code and (not owner or len(last) > 4))
    return [f"{last}()"] if stands_out and _IDENTIFIER.fullmatch(last) else []
