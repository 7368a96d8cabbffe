"""Source text of any language: the names an item uses, their definitions, and what survives."""

from __future__ import annotations

import difflib
import re
import zlib
from itertools import pairwise

from mneia_tui.text.plaintext import shorten
from mneia_tui.text.redaction import redact

# With less than this share of its wording left, code has substantially changed.
ENOUGH_LEFT = 0.5
_SKETCH = 128
_DIFF_LINES = 12
_DIFF_INPUT_LINES = 1500
_LONGEST_DEFINITION = 400

_MODIFIER = (
    r"(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|internal|static|final"
    r"|abstract|async|unsafe|override|open|sealed|data|inline|extern|readonly)"
)
_DEFINITIONS = (
    re.compile(
        rf"\s*(?:{_MODIFIER}\s+)*(?:def|defp|class|function\*?|fn|fun|func(?:\s*\([^)]*\))?"
        r"|interface|type|struct|enum|trait|module|record|#define)\s+(?:self\.)?(\w+)"
    ),
    # At the top level only: further in, these are local variables.
    re.compile(rf"(?:{_MODIFIER}\s+)*(?:const|let|var|val|static)\s+(\w+)\s*[:=]"),
    re.compile(r"(\w+)\s*(?::[^=]+)?=(?!=)"),
    # A function or a method in the manner of C, Java or TypeScript.
    re.compile(rf"\s*(?:{_MODIFIER}\s+)+(?:[\w<>\[\],.?]+\s+){{0,3}}(\w+)\s*[(=]"),
    re.compile(r"\s*(?:[\w<>*&:]+\s+){0,3}[*&]?(\w+)\s*\([^;()]*\)(?:\s*:[^;={]*)?\s*\{\s*$"),
)
_NOT_CODE = (".md", ".mdc", ".rst", ".txt", ".adoc", ".json", ".jsonl", ".lock", ".snap")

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


def is_code(path: str) -> bool:
    return not path.lower().endswith(_NOT_CODE)


def defined_by(line: str) -> str | None:
    found = (pattern.match(line[:_LONGEST_DEFINITION]) for pattern in _DEFINITIONS)
    return next((match[1] for match in found if match), None)


def definition(text: str, symbol: str) -> str | None:
    """Each line that defines the symbol, with the lines that are indented under it."""
    kept = []
    depth = None
    for line in text.splitlines():
        words = line.lstrip()
        indent = len(line) - len(words)
        if depth is not None and (not words or indent > depth or words[0] in ")]{}"):
            kept.append(line)
        elif symbol in line and defined_by(line) == symbol:
            depth = indent
            kept.append(line)
        else:
            depth = None
    return "\n".join(kept).rstrip() if kept else None


def sketch(text: str) -> str:
    """A sample of the text's pairs of words, as hashes: no code is kept."""
    return "".join(f"{pair:08x}" for pair in sorted(_pairs(text))[:_SKETCH])


def share_left(sketched: str, text: str) -> float:
    """How much of the sketched text is in this one. Layout, quotes and additions do not count."""
    sample = {int(sketched[at : at + 8], 16) for at in range(0, len(sketched), 8)}
    return len(sample & _pairs(text)) / len(sample) if sample else 1.0


def diff(old: str, new: str) -> str:
    """The first lines that went and the first that came."""
    # Masked before it is cut, since half a secret is no longer recognised.
    before, after = (
        [line.rstrip() for line in redact(text).splitlines()[:_DIFF_INPUT_LINES] if line.strip()]
        for text in (old, new)
    )
    changed = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
    went, came = ([line for line in changed if line[0] == sign] for sign in "-+")
    shown = went[: max(_DIFF_LINES // 2, _DIFF_LINES - len(came))]
    shown += came[: _DIFF_LINES - len(shown)]
    more = len(went) + len(came) - len(shown)
    lines = [shorten(f"{line[0]} {line[1:]}", 100) for line in shown]
    return "\n".join([*lines, f"… and {more:,} more"] if more else lines)


def _pairs(text: str) -> set[int]:
    words = re.findall(r"\w+", text.lower())
    return {zlib.crc32(f"{a} {b}".encode(errors="replace")) for a, b in pairwise(words)}
