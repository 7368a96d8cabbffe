"""What an instruction file says, one statement at a time. Light enough for a hook."""

from __future__ import annotations

import re

from mneia_tui.text import headings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

BLOCK_BEGIN, BLOCK_END = "<!-- mneia:begin", "<!-- mneia:end -->"
CODE_SPAN = r"`[^`\n]{1,300}`"

# Left as text: `re` compiles them on first use, and many projects have no such file.
_BULLET = r"(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?"
_OWN_LINE = r"\[[0-9a-f]{8}\] (?:\((?:confirmed by|disputed|may be stale)[^)]{0,80}\) )?"
_MARKUP = rf"({CODE_SPAN})|\\([!-/:-@\[-`{{-~])|\*\*(?=\S)((?:[^*`\\]|`[^`*]*`){{1,300}}?)\*\*"
# A line shorter than this was ended by its writer, not wrapped.
_WRAPPED = 60


class Statement:
    """A bullet or a paragraph, with its wrapped lines joined."""

    __slots__ = ("above", "heading", "is_own", "line", "written")

    def __init__(
        self, line: int, written: str, heading: str, above: tuple[str, ...], is_own: bool
    ) -> None:
        self.line = line
        self.written = written
        self.heading = heading
        # The headings and lead-ins that it stands under, outermost first.
        self.above = tuple(map(plain, above))
        # Written by mneia, in an export.
        self.is_own = is_own or (written[:1] == "[" and bool(re.match(_OWN_LINE, written)))

    @property
    def bare(self) -> str:
        """Its own words, without markup."""
        return plain(re.sub(f"^{_OWN_LINE}", "", self.written) if self.is_own else self.written)

    @property
    def text(self) -> str:
        """With each heading or lead-in that turns its meaning round, or limits it."""
        return self.bare if self.is_own else headings.qualified(self.bare, self.above)


def plain(markdown: str) -> str:
    if "\\" not in markdown and "**" not in markdown:
        return markdown
    return re.sub(_MARKUP, lambda found: found[1] or found[2] or found[3], markdown)


def front_matter(text: str) -> dict[str, str]:
    """The top-level keys between the opening `---` lines. Cursor's are often not valid YAML."""
    lines = text.split("\n")
    pairs = (line.partition(":") for line in lines[: _front_matter_end(lines)])
    return {key.rstrip(): value.strip() for key, colon, value in pairs if colon}


def statements(text: str) -> list[Statement]:
    """All but front matter, headings, code blocks, tables and comments."""
    found: list[Statement] = []
    parts: list[list[str]] = []
    outline = headings.Outline()
    heading = previous = ""
    is_own = in_bullet = False
    written = text.split("\n")
    for number, line in prose_lines(text):
        words = line.strip()
        if written[number - 1].lstrip().startswith(("```", "~~~", "|")):
            outline.example()
        elif in_bullet and words.rstrip("*_").endswith(":") and line.lstrip("*")[:1].isupper():
            previous = ""  # The next list's lead-in, with no blank line before it.
        if words.startswith((BLOCK_BEGIN, BLOCK_END, "<mneia-", "</mneia-")):
            is_own, words = words.startswith((BLOCK_BEGIN, "<mneia-")), ""
        elif words.startswith("#") and words.lstrip("#")[:1] in (" ", ""):
            heading = words.strip("# ")
            outline.heading(heading, len(words) - len(words.lstrip("#")))
            words = ""
        elif words and not words.strip("=-*_ "):
            if previous and not in_bullet:  # It underlines a heading.
                heading = " ".join(parts.pop())
                outline.heading(heading, 1 if words[0] == "=" else 2)
                found.pop()
            words = ""
        is_body = is_own and words.startswith(">")
        words = "" if words.startswith("|") else words.lstrip("> ")
        bullet = re.match(_BULLET, words)
        if words and not (bullet or is_body) and _continues(previous, words, in_bullet):
            parts[-1].append(words)
            if words.rstrip("*_").endswith(":") and not in_bullet:  # A wrapped lead-in.
                outline.line(" ".join(parts[-1]), None)
        elif words:
            parts.append([words[bullet.end() :] if bullet else words])
            indent = len(line) - len(line.lstrip()) if bullet else None
            above = outline.line(parts[-1][0], indent, adjoins=bool(previous))
            found.append(Statement(number, parts[-1][0], heading, above, is_own))
            in_bullet = bool(bullet)
        previous = words
    for statement, lines in zip(found, parts, strict=True):
        statement.written = " ".join(" ".join(lines).split())
    return found


def prose_lines(text: str) -> Iterator[tuple[int, str]]:
    """Numbered lines, with code blocks and comments (but for mneia's marks) made blank."""
    lines = text.split("\n")
    start = _front_matter_end(lines)
    fence, in_comment = "", False
    for number, line in enumerate(lines[start:], start + 1):
        words = line.strip()
        if fence:
            fence, line = "" if words.startswith(fence) and not words.strip("`~") else fence, ""
        elif words.startswith((BLOCK_BEGIN, BLOCK_END)):
            in_comment = False
        elif in_comment or words.startswith("<!--"):
            in_comment, line = "-->" not in words, words.partition("-->")[2]
        elif words.startswith(("```", "~~~")) and "`" not in words.lstrip("`"):
            fence, line = words[: len(words) - len(words.lstrip(words[0]))], ""
        elif words.endswith("-->") and "<!--" in words:
            line = line[: line.rindex("<!--")]
        yield number, line


def _continues(previous: str, words: str, in_bullet: bool) -> bool:
    if not previous or previous.endswith(":"):
        return False
    if in_bullet or words[0].islower():
        return True
    return len(previous) >= _WRAPPED and previous[-1] not in ".!?。"


def _front_matter_end(lines: list[str]) -> int:
    first = next((n for n, line in enumerate(lines) if line.strip()), 0)
    if lines[first].strip() != "---":
        return 0
    closing = (n for n in range(first + 1, min(len(lines), 100)) if lines[n].strip() == "---")
    return next(closing, -1) + 1
