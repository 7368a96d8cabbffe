"""How a brief reads. Every item is one line that starts with its id, inside a frame."""

from __future__ import annotations

import json
import re
from functools import lru_cache

from mneia_tui.memory.journal import SHORT_ID
from mneia_tui.text.plaintext import one_line, plural, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

_PIECE = re.compile(r"[A-Za-z0-9]+|[^ ]")
BYTES_PER_TOKEN = 4


def estimate_tokens(text: str, margin: float = 1.0) -> int:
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


OPEN, CLOSE = "<mneia-brief>\n", "</mneia-brief>"
# The starts of the tags that an agent takes for a frame, and the characters that look like `<`.
_TAGS = ("mneia-", "system-reminder", "hook-context")
_OPENERS = "<\uff1c\ufe64\u02c2\u1438\u2329\u3008\u27e8\u276c\u276e\u2770\u227a"
HEADINGS = {
    "rule": "## Constraints: you must follow these\n",
    "confirmed": "## Confirmed\n",
    "replaced": "## Replaced: do not propose again\n",
    "instruction": "## From instruction files that you have not loaded\n",
    "unreviewed": "## Unreviewed: check before relying on these\n",
}
ASK = """\
When the person corrects you, or a lasting decision, constraint, dead_end or open_question is \
settled, record it: mneia_assert(kind="constraint", title="One sentence that stands alone", \
quote="their exact words"). Without that tool, run:
mneia checkpoint --items - <<'END'
{"kind": "constraint", "title": "...", "quote": "..."}
END
"""
# By occasion: what a reminder starts with. It stands for the headings, which would be half of it.
LEADS = {
    "tool": "For this call. Follow these, but check any that is unreviewed:\n",
    "prompt": "For this prompt. Follow these, but check any that is unreviewed:\n",
    "guard": "This call did not run. The person asked to hold it once, so that you read this "
    "first. Follow it and cite its [id]. If the call is still right, make it again and it will "
    "go through.\n",
    "ask": "The person is asked about each call like this one, because of these items:\n",
    "refusal": "This call did not run, and none like it will. Do not work around that. Read this, "
    "and ask the person: they can make the call themselves, or lift their guard.\n",
    "withdrawn": "These no longer hold. Stop following them:\n",
    "fix": "The person found that recent work here broke these rules of theirs, and asks you to "
    "put that right first. Below each rule is what broke it:\n",
    "changes": "New or reworded since your brief. These take the place of the same [id]:\n",
}
_SCOPE_CHARACTERS = 80
_SEVERAL = 3
# A constraint's body is given whole or not at all. Any other is a pointer to `mneia show`.
_BODY_CHARACTERS = 600


def introduction(project: str) -> str:
    return (
        f"Memory of {project} from earlier sessions. A person confirmed each "
        "item unless it is marked. Cite the [id] of an item that you rely on.\n"
    )


def omission(count: int, *, terse: bool) -> str:
    if not count:
        return ""
    how = "" if terse else "; search with mneia_search or `mneia search`"
    return f"{plural(count, 'item')} left out{how}.\n"


def section_of(row: sqlite3.Row) -> str:
    shelf: str = row["shelf"]
    return shelf if shelf in HEADINGS else "unreviewed"


def title_line(row: sqlite3.Row, *, with_scope: bool = True) -> str:
    kind = f"{row['kind'].replace('_', ' ')}: "
    if row["shelf"] in ("rule", "replaced") or row["kind"] == "fact":
        kind = ""
    elif row["shelf"] == "instruction" and row["kind"] in ("constraint", "decision"):
        kind = ""  # It was only guessed, and the line reads right without it.
    marks = _marks(row)
    # The marks stand before the item's own words, where those cannot pose as them.
    marks = f"({marks}) " if marks else ""
    by = " (an agent's note)" if row["extractor"] == "agent" and row["vouched"] is None else ""
    scope = _scope(row) if with_scope else ""
    return f"- [{row['id'][:SHORT_ID]}] {marks}{kind}{inert(row['title'])}{scope}{by}\n"


def common_mark(rows: list[sqlite3.Row]) -> str:
    """Who confirmed them, if several items would each say the same. Their heading says it once."""
    if len(rows) < _SEVERAL or len(marks := set(map(_marks, rows))) > 1:
        return ""
    mark = marks.pop()
    return mark if mark.startswith("confirmed by") else ""


def body_line(row: sqlite3.Row) -> str:
    if not row["body"] or row["shelf"] == "replaced":
        return ""
    body = row["body"] if row["shelf"] == "rule" else shorten(row["body"], _BODY_CHARACTERS)
    return f"  > {inert(body)}\n"


def inert(text: str) -> str:
    """One visible line that cannot open or close a frame."""
    line = one_line(text)
    if not any(opener in line for opener in _OPENERS):
        return line
    return re.sub(
        f"[{_OPENERS}]([^{_OPENERS}]*)",
        lambda found: f"‹{found[1]}" if _reads_as_a_tag(found[1]) else found[0],
        line,
    )


def _reads_as_a_tag(text: str) -> bool:
    """What cannot be seen is skipped, and a letter of another script may stand for any letter."""
    import unicodedata

    plain = re.sub("[_\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKD", text).lower())
    # The two Hangul fillers are letters, but blank.
    letters = re.sub(r"[^\w-]|[\u115f\u1160]", "", plain)
    for tag in _TAGS:
        start = letters[: len(tag)]
        is_alike = len(start) == len(tag) and all(
            ours == theirs or not (theirs.isascii() or ours == "-")
            for ours, theirs in zip(tag, start, strict=True)
        )
        # Without a Latin letter or a closing bracket, it is just a word of another language.
        if is_alike and (re.search("[a-z]", start) or ">" in plain):
            return True
    return False


def _scope(row: sqlite3.Row) -> str:
    """Where it holds, so that the agent does not apply it everywhere. `mneia show` has it whole."""
    word, names = ("for", row["commands"]) if row["commands"] else ("in", row["paths"])
    names = json.loads(names or "[]")
    if not names or any(name in row["title"] for name in names):
        return ""
    more = ", …" if names[1:] else ""
    return f" ({word} {inert(shorten(names[0], _SCOPE_CHARACTERS))}{more})"


def _marks(row: sqlite3.Row) -> str:
    if row["shelf"] == "replaced":
        return ""
    if row["shelf"] == "instruction":
        return inert(shorten(row["confirmed_by"], 80))
    marks = []
    if row["vouched"] is None:
        marks.append("unreviewed")
    elif row["vouched"] == "script":
        marks.append("confirmed by a script")
    elif row["vouched"] == "file":
        by = inert(row["confirmed_by"])
        marks.append(f"shared file: confirmed by {by}" if by else "shared file")
    elif row["from_team"]:
        marks.append(f"confirmed by {inert(shorten(row['confirmed_by'], 40))}")
    if row["status"] == "disputed":
        marks.append("disputed")
    if row["doubt"] in ("stale", "aged"):
        marks.append("may be stale")
    return ", ".join(marks)
