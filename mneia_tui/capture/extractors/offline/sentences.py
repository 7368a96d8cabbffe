"""Cut a turn into the sentences that its speaker wrote, leaving out code, logs and quotations."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from mneia_tui.capture.extractors.offline.vocabulary import Topic, lowered, topic
from mneia_tui.capture.transcripts.turn import Turn
from mneia_tui.text.headings import Outline

_MAX_QUOTE = 400
# What lies past these limits is a dump, not conversation.
_MAX_TURN = 20_000
_MAX_LINE = 4_000
_MAX_SENTENCE = 600
_SHORT_LIST = 70

# Code is moved to private-use characters of the same length, so that no pattern sees inside it.
_HIDE = {code: 0x10FF00 + code for code in range(32, 127)}
_SHOW = {hidden: code for code, hidden in _HIDE.items()}
CODE = "\U0010ff20-\U0010ff7e"

_SPAN = re.compile(r"`[^`\n]{1,300}`")
_QUOTED = re.compile(r'"[^"\n]{1,200}"|“[^”\n]{1,200}”')
_MARKER = re.compile(r" *(?:(#{1,6}) +|[-*•+] +(?:\[.\] )?)?(?:\**Q?\d{1,2}[.):]\** +)?")
_BOLD_LINE = re.compile(r"\*\*[^*.!?]{1,60}\*\*:?")
_RUNS_ON = re.compile(r" {0,4}[a-z`(]")
_END = re.compile(r"""[.!?]{1,3}[*"”)]{0,3}(?= )|[。！？]|(?<=[a-z])\.\.(?=[a-z])""")
_ABBREVIATIONS = ("e.g.", "i.e.", "vs.", "etc.", "cf.", "approx.", "incl.", "...")
_MACHINE = re.compile(
    r"""\s*(?:[$❯›➜✗✖×⚠│]|//|/\*|@@|\{|\}|</?\w[\w-]*[ >]|\[?\d{2,4}[-:/]\d\d[-:/]\d
    |\[(?i:error|warn|info|debug|fatal|fail)|(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|FAIL(?:ED)?)\b
    |E\ {2}|npm\ (?i:err|warn)|Traceback|File\ "|at\ \S+\ \(|---\ FAIL
    |(?:error|Error|warning|fatal|panic|hint)(?:\[\w+\]|\ \w+\d)?:
    |[\w.]{0,80}(?:Error|Exception|Warning):
    |(?:DETAIL|HINT|CONTEXT):|(?:\w{1,20}:)?[\w./\\-]{1,200}[:(]\d+(?:[:,]\d+)?\)?:|\d+:\d+\ )""",
    re.X,
)
_SHOWS_OUTPUT = re.compile(
    r"(?i)\b(?:error|errors|log|logs|output|trace|traceback|says|said|prints|got|get|getting"
    r"|fails with|failed with|comment|comments|feedback|message)\b[^:]{0,30}:\\?$"
    r"|^here(?:'?s| is| are) the (?:\w+ )?(?:errors?|logs?|output|trace|traceback)\W*$"
)


@dataclass(slots=True, eq=False)
class Sentence:
    turn: Turn
    start: int
    end: int
    # For matching: lower case, with code and quoted words hidden.
    low: str
    # Where its line starts.
    line: int = 0
    listed: bool = False
    heading: bool = False
    # The heading or lead-in that it stands under, in lower case.
    under: str = ""
    # In a person's turn, every heading and lead-in over it, as written.
    above: tuple[str, ...] = ()
    # The short list that it leads into, on one line.
    items: str = ""

    @property
    def words(self) -> Topic:
        return topic(self.text)

    @property
    def text(self) -> str:
        return self.turn.text[self.start : self.end]

    @property
    def with_list(self) -> str:
        return f"{self.text} {self.items}" if self.items else self.text

    @property
    def is_prose(self) -> bool:
        return not self.heading and len(self.low) <= _MAX_SENTENCE

    @property
    def asks(self) -> bool:
        return self.low.rstrip("*) ").endswith(("?", "？"))


def hide_code(text: str) -> str:
    return _SPAN.sub(_hidden, text) if "`" in text else text


def hide_quoted(text: str) -> str:
    return _QUOTED.sub(_hidden, text) if '"' in text or "“" in text else text


def reveal(text: str) -> str:
    return text if text.isascii() else text.translate(_SHOW)


def _hidden(match: re.Match[str]) -> str:
    return match[0].translate(_HIDE)


def sentences(turn: Turn) -> list[Sentence]:
    lines = list(_prose_lines(turn.text[:_MAX_TURN]))
    if turn.role == "user":
        lines = _without_output(lines)
    lines = _unwrapped(lines)
    found: list[Sentence] = []
    section, lead_in = "", ""
    outline, last_end = Outline(), 0
    for offset, line in lines:
        marker = _MARKER.match(line)
        assert marker  # every part of the pattern is optional
        listed = bool(marker[0].strip()) and not marker[1]
        heading = bool(marker[1]) or (not listed and bool(_BOLD_LINE.fullmatch(line)))
        under = lead_in or section
        above: tuple[str, ...] = ()
        if turn.role == "user":
            words = turn.text[offset + marker.end() : offset + len(line)]
            if turn.text[last_end:offset].strip():
                outline.example()
            if marker[1]:
                outline.heading(words, len(marker[1]))
            else:
                indent = len(line) - len(line.lstrip()) if listed else None
                above = outline.line(
                    words, indent, adjoins=turn.text.count("\n", last_end, offset) < 2
                )
            last_end = offset + len(line)
        hidden = hide_quoted(hide_code(line))
        for start, end in _spans(hidden, marker.end()):
            low = lowered(hidden[start:end])
            start, end = offset + start, offset + end
            found.append(Sentence(turn, start, end, low, offset, listed, heading, under, above))
        if found and heading:
            section, lead_in = found[-1].low, ""
        elif found and not listed:
            lead_in = found[-1].low if found[-1].low.endswith(":") else ""
    for place, sentence in enumerate(found):
        if sentence.low.endswith((":", "：")) and not sentence.listed:
            sentence.items = _short_list(found[place + 1 : place + 6])
    return found


def _short_list(following: list[Sentence]) -> str:
    items = "; ".join(s.text.rstrip(".") for s in takewhile(lambda s: s.listed, following))
    return items if len(items) <= _SHORT_LIST else ""


def _prose_lines(text: str) -> Iterator[tuple[int, str]]:
    offset, fence = 0, ""
    for line in text.split("\n"):
        bare = line.strip()
        if fence:
            if bare.startswith(fence) and not bare.strip(fence[0]):
                fence = ""
        elif bare.startswith(("```", "~~~")) and bare.count("```") < 2:
            fence = bare[: len(bare) - len(bare.lstrip(bare[0]))]
        elif bare and bare[0] not in ">|" and len(line) <= _MAX_LINE and bare.strip("-=*_ "):
            yield offset, line.rstrip()
        offset += len(line) + 1


def _without_output(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Drop what a program printed: marked lines, those between them, and an announced block."""
    marked = [n for n, (_, line) in enumerate(lines) if _MACHINE.match(line)]
    dropped = set(range(marked[0], marked[-1] + 1) if len(marked) > 2 else marked)
    for n, (offset, line) in enumerate(lines[1:], 1):
        before_offset, before = lines[n - 1]
        adjoins = offset <= before_offset + len(before) + 2
        indented = line.startswith(("    ", "\t")) and line.lstrip()[0] not in "-*•"
        if indented or _SHOWS_OUTPUT.search(before[-60:]) or (adjoins and n - 1 in dropped):
            dropped.add(n)
    return [line for n, line in enumerate(lines) if n not in dropped]


def _unwrapped(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Join lines that were broken in the middle of a sentence to fit a margin."""
    joined: list[tuple[int, str]] = []
    width = 0
    for offset, line in lines:
        start, before = joined[-1] if joined else (0, "")
        gap = offset - start - len(before)
        wrapped = gap <= 2 and 55 <= width <= 125 and before[-1] not in ".:!?" and before[0] != "#"
        if wrapped and _RUNS_ON.match(line) and len(before) < _MAX_LINE:
            joined[-1] = start, f"{before}{' ' * gap}{line}"
        else:
            joined.append((offset, line))
        width = len(line)
    return joined


def _spans(line: str, start: int) -> Iterator[tuple[int, int]]:
    for stop in _END.finditer(line, start):
        piece = line[start : stop.end()]
        if piece.endswith(_ABBREVIATIONS) or piece.count("(") > piece.count(")"):
            continue
        yield start + len(piece) - len(piece.lstrip()), stop.end()
        start = stop.end()
    if rest := line[start:].lstrip():
        yield len(line) - len(rest), len(line)


def excerpt(sentence: Sentence, around: list[Sentence]) -> str:
    """The sentence with as many of its neighbours as make a quote that reads on its own."""
    start, end = sentence.start, min(sentence.end, sentence.start + _MAX_QUOTE)
    introduces = sentence.heading or sentence.low.endswith((":", "："))
    for other in around:
        belongs = other.line == sentence.line or (introduces and not other.heading)
        if other.start > sentence.start:
            if not belongs or other.end - start > _MAX_QUOTE:
                break
            end = other.end
    for other in reversed(around):
        if other.line == sentence.line and other.start < start and end - other.start <= _MAX_QUOTE:
            start = other.start
    return sentence.turn.text[start:end]
