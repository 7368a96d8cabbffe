"""A Markdown file as statements, each with the headings over it. Too heavy for a hook's usual path.

Only the layout is read. What a heading means is left to whoever reads the statement.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token

from mneia_tui.text.plaintext import shorten
from mneia_tui.text.words import UNDER

BLOCK_BEGIN, BLOCK_END = "<!-- mneia:begin", "<!-- mneia:end -->"
CODE_SPAN = r"`[^`\n]{1,300}`"
SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\bvs)[.!?] (?=[A-Z`])|。")

_LONG, _LONGEST_TITLE = 160, 300
_OPENING_MARKS = (BLOCK_BEGIN, "<mneia-")
_MARKS = (*_OPENING_MARKS, BLOCK_END, "</mneia-")
_HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
# People type these as bullets too. In Markdown, only "1." starts a list right after a sentence.
_TYPED_BULLET = re.compile(r"(?:•|\d{1,3}[.)])\s+")
# Markdown takes no other space after a bullet, and pasted text is full of them.
_ODD_SPACE = re.compile(r"[^\S \t\n]")
_CHECKBOX = re.compile(r"^\[[ xX]\]\s+")
_OWN_LINE = r"\[[0-9a-f]{8}\] (?:\((?:confirmed by|disputed|may be stale)[^)]{0,80}\) )?"
_MARKUP = rf"({CODE_SPAN})|\\([!-/:-@\[-`{{-~])|\*\*(?=\S)((?:[^*`\\]|`[^`*]*`){{1,300}}?)\*\*"
# A line shorter than this was ended by its writer, not wrapped.
_WRAPPED = 60
_LONGEST_HEADING = 120
# How deep each thing stands, after the six levels of headings. A list item adds its indent.
_BOLD_LINE, _PARAGRAPH, _IN_LIST = 7, 8, 9


@dataclass(slots=True)
class Statement:
    """A bullet or a paragraph, with its wrapped lines joined."""

    line: int
    role: str
    indent: int
    written: str
    # Written by mneia, in an export.
    is_own: bool
    # The headings and lead-ins over it, as in "Database › Never: ".
    above: str = ""

    @property
    def text(self) -> str:
        """Its own words, without markup."""
        return plain(re.sub(f"^{_OWN_LINE}", "", self.written) if self.is_own else self.written)


def plain(markdown: str) -> str:
    if "\\" not in markdown and "**" not in markdown:
        return markdown
    return re.sub(_MARKUP, lambda found: found[1] or found[2] or found[3], markdown)


def title_and_body(text: str) -> tuple[str, str]:
    """A long statement keeps its first sentence as the title."""
    if len(text) > _LONG and (end := SENTENCE_END.search(text, 20, _LONGEST_TITLE)):
        return text[: end.end()], text[end.end() :]
    return (text, "") if len(text) <= _LONGEST_TITLE else (shorten(text, _LONG), text)


def front_matter(text: str) -> dict[str, str]:
    """The top-level keys between the opening `---` lines, a list's members parted by commas.

    No YAML parser will do: Cursor itself writes `globs: *.go`, which is not valid YAML.
    """
    lines = text.split("\n")
    values: dict[str, list[str]] = {}
    value: list[str] = []
    for line in lines[: max(_front_matter_end(lines) - 1, 0)]:
        line = re.sub(r"(?:^|\s)# .*", "", line)
        if key := re.match(r"([\w-]+)\s*:\s*(?:[>|][+-]?\s*$)?", line):
            value = values[key[1]] = [line[key.end() :]]
        else:
            value.append(re.sub(r"^\s*- ", ", ", line))
    return {key: _unquoted(" ".join(parts)) for key, parts in values.items()}


def _unquoted(value: str) -> str:
    value = " ".join(value.split()).lstrip(", ")
    is_quoted = value.startswith(("'", '"')) and value.find(value[0], 1) == len(value) - 1
    return value[1:-1] if is_quoted else value


def statements(text: str) -> list[Statement]:
    """All but front matter, headings, code blocks, tables and comments."""
    found: list[Statement] = []
    # What the next block may stand under, the outermost first, each with its depth.
    outline: list[tuple[int, Statement]] = []
    for block in _blocks(text):
        depth = _depth(block, outline[-1] if outline else None)
        while outline and (outline[-1][0] >= depth or (outline[-1][1].is_own and not block.is_own)):
            outline.pop()
        if block.role in ("example", "command", "mark"):
            continue
        block.above = "".join(_as_heading(over.text) for _, over in outline)
        # A short lead-in says nothing without its list, and each line of the list repeats it.
        is_repeated = outline and found and outline[-1][1] is found[-1]
        if is_repeated and _is_label(found[-1]) and len(found[-1].text) <= _LONGEST_HEADING:
            found.pop()
        if depth >= _PARAGRAPH:
            found.append(block)
        outline.append((depth, block))
    return found


def _depth(block: Statement, last: tuple[int, Statement] | None) -> int:
    if block.role in _HEADING_LEVELS:
        return _HEADING_LEVELS[block.role]
    if block.role == "bullet" or block.indent:
        return _IN_LIST + block.indent
    if block.role != "text":
        return _PARAGRAPH
    if re.fullmatch(r"\*\*[^*.!?]{1,60}\*\*:?", block.written):
        return _BOLD_LINE
    follows_a_colon = last and last[0] == _PARAGRAPH and _leads_in(last[1].written)
    return _IN_LIST if follows_a_colon and not _leads_in(block.written) else _PARAGRAPH


def _is_label(block: Statement) -> bool:
    return _leads_in(block.written) or (block.role == "text" and block.text[-1] not in ".!?。")


def _as_heading(words: str) -> str:
    """Of a long lead-in, the end is nearest to what it introduces."""
    if len(words) > _LONGEST_HEADING:
        words = "…" + words[-_LONGEST_HEADING:].split(" ", 1)[-1]
    return f"{words} " if _leads_in(words) else f"{words}{UNDER}"


def _blocks(text: str) -> list[Statement]:
    """Headings, examples and statements, with wrapped lines joined."""
    blocks: list[tuple[Statement, list[str]]] = []
    source = text.split("\n")
    in_own_block = False
    last_number = 0
    for number, role, words in _lines(text):
        line = source[number - 1]
        indent = len(line) - len(line.lstrip())
        last, parts = blocks[-1] if blocks else (None, [""])
        is_prose = last is not None and last.role in ("text", "bullet")
        adjoins = is_prose and role == "text" and number == last_number + 1
        last_number = number
        is_item_body = in_own_block and line.lstrip().startswith(">")
        if role == "command" and is_prose and _leads_in(parts[-1]) and "`" not in words:
            parts.append(f"`{words}`")
        elif last and adjoins and not is_item_body and _continues(last, parts[-1], words, indent):
            parts.append(words)
        else:
            in_own_block = words.startswith(_OPENING_MARKS) if role == "mark" else in_own_block
            is_own = in_own_block or bool(re.match(_OWN_LINE, words))
            blocks.append((Statement(number, role, indent, "", is_own), [words]))
    return [replace(block, written=" ".join(" ".join(parts).split())) for block, parts in blocks]


def block_marks(text: str) -> list[tuple[int, bool]]:
    """The line of each of mneia's marks outside code, and whether it is the one that begins."""
    source = text.split("\n")
    marks = ((n, source[n - 1].strip()) for n, role, _ in _lines(text) if role == "mark")
    return [
        (number, line.startswith(BLOCK_BEGIN))
        for number, line in marks
        if line.startswith((BLOCK_BEGIN, BLOCK_END))
    ]


def _lines(text: str) -> Iterator[tuple[int, str, str]]:
    """Each line's number, role and words.

    A role is "h1" to "h6", "bullet" for a list item's first line, "example" for code or a table,
    "command" for code of one line, "mark" for an edge of what mneia wrote, or else "text".
    """
    source = _ODD_SPACE.sub(" ", text).split("\n")
    skipped = _front_matter_end(source)
    role = "text"
    for token in _PARSER.parse("\n".join(source[skipped:])):
        if token.type == "list_item_open":
            role = "bullet"
        elif token.type == "heading_open":
            role = token.tag
        elif token.nesting < 0:
            role = "text"
        elif token.map and token.type == "fence":
            code = token.content.strip()
            is_command = bool(code) and "\n" not in code and len(code) < 200
            yield skipped + token.map[0] + 1, "command" if is_command else "example", code
        elif token.map and token.content:
            lines = token.content.split("\n")
            # A row of dashes underlines one line, and not all that stand above it.
            leading = len(lines) - 1 if role in _HEADING_LEVELS else 0
            for index, line in enumerate(lines):
                own_role, words = _read(line.strip(), role if index == leading else "text", token)
                if words.strip("=-*_ "):
                    yield skipped + token.map[0] + index + 1, own_role, words


def _read(words: str, role: str, block: Token) -> tuple[str, str]:
    if words.startswith(_MARKS):
        return "mark", words
    if block.type == "html_block":
        words = words.partition("-->")[2].strip()
    if words.endswith("-->") and "<!--" in words:
        words = words[: words.rindex("<!--")].rstrip()
    if role in _HEADING_LEVELS:
        return role, words
    if words.startswith("|"):
        return "example", words
    if bullet := _TYPED_BULLET.match(words):
        role, words = "bullet", words[bullet.end() :]
    return role, _CHECKBOX.sub("", words)


def _comment_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Of HTML, only comments hide their text. A tag such as <rules> holds ordinary Markdown."""
    is_comment = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
    return is_comment and html_block(state, start, end, silent)


# Blocks only. Indented text is no code here, because people indent their prose freely.
_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).disable(["inline", "code", "reference"])
_PARSER.block.ruler.at("html_block", _comment_block, {"alt": ["paragraph", "blockquote"]})


def _leads_in(words: str) -> bool:
    return words.rstrip("*_").endswith((":", "："))


def _continues(block: Statement, previous: str, words: str, indent: int) -> bool:
    if _leads_in(previous):
        return False
    if block.role == "bullet":
        # The next list's lead-in may follow without a blank line.
        return bool(indent) or words[0].islower() or not _leads_in(words)
    return words[0].islower() or (len(previous) >= _WRAPPED and previous[-1] not in ".!?。")


def _front_matter_end(lines: list[str]) -> int:
    first = next((n for n, line in enumerate(lines) if line.strip()), 0)
    if lines[first].strip() != "---":
        return 0
    closing = (n for n in range(first + 1, min(len(lines), 100)) if lines[n].strip() == "---")
    return next(closing, -1) + 1
