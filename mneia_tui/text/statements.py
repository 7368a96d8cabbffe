"""What an instruction file says, one statement at a time. Too heavy for a hook's usual path."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token

from mneia_tui.text import headings
from mneia_tui.text.plaintext import shorten

BLOCK_BEGIN, BLOCK_END = "<!-- mneia:begin", "<!-- mneia:end -->"
CODE_SPAN = r"`[^`\n]{1,300}`"
SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\bvs)[.!?] (?=[A-Z`])|。")

_LONG, _LONGEST_TITLE, _LONGEST_REMEDY = 160, 300, 2000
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
# The end of a lead-in whose list says what to do in place of what it forbids.
_BEFORE_REMEDY = re.compile(r"(?i)\S.{8,}\binstead\b[^.]{0,30}:[*_]*$")
# A client loads these for the folder that they stand in.
FOLDER_FILES = (
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    ".cursorrules",
)
_CLIENT_FOLDERS = (".claude", ".cursor", ".github")
# One glob of a list. A comma inside braces parts nothing.
_GLOB = re.compile(r"""(?:\{[^{}]{0,200}\}|[^,"'])+""")


@dataclass(slots=True)
class Statement:
    """A bullet or a paragraph, with its wrapped lines joined."""

    line: int
    written: str
    heading: str
    above: tuple[str, ...]
    """The headings and lead-ins that it stands under, outermost first."""
    is_own: bool
    """Written by mneia, in an export."""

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


def title_and_body(text: str) -> tuple[str, str]:
    """A long statement keeps its first sentence as the title."""
    if text.endswith(":"):  # What it leads into is read apart.
        ends = [end.end() for end in SENTENCE_END.finditer(text)]
        text = text[: max(ends, default=-1)].rstrip()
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


def paths_of(name: str, keys: Mapping[str, str]) -> tuple[str, ...]:
    """The files that an instruction file is for, by its place and its front matter.

    `name` is its path from the repository's root. With no paths, it is for every file.
    """
    *folders, file = name.split("/")
    if own := [folders.index(folder) for folder in _CLIENT_FOLDERS if folder in folders]:
        del folders[min(own) :]
    elif file not in FOLDER_FILES:
        folders = []
    base = re.sub(r"[\[\]?]", r"\\\g<0>", "/".join(folders))
    listed = keys.get("globs") or keys.get("paths") or keys.get("applyTo") or ""
    if listed.startswith("[") and listed.endswith("]"):
        listed = listed[1:-1]
    globs = [glob.strip() for glob in _GLOB.findall(listed) if glob.strip() not in ("", "null")]
    if is_always_applied(keys) or not globs or {"*", "**", "**/*"} & set(globs):
        return (f"{base}/**",) if base else ()
    return tuple(_under(base, glob) for glob in globs)


def occasion_of(name: str, keys: Mapping[str, str]) -> str:
    """What a Cursor rule is for, if it is loaded only when the task calls for it."""
    is_rule = "alwaysApply" in keys or (name.endswith(".mdc") and "description" in keys)
    if not is_rule or is_always_applied(keys) or keys.get("globs", "").strip("[] "):
        return ""
    return keys.get("description") or posixpath.splitext(posixpath.basename(name))[0]


def is_always_applied(keys: Mapping[str, str]) -> bool:
    return keys.get("alwaysApply", "").lower() == "true"


def _under(base: str, glob: str) -> str:
    if not base:
        return glob
    negation, glob = "!" * glob.startswith("!"), glob.removeprefix("!")
    depth = "" if "/" in glob.rstrip("/") else "**/"
    return f"{negation}{base}/{depth}{glob.removeprefix('./').lstrip('/')}"


def statements(text: str) -> list[Statement]:
    """All but front matter, headings, code blocks, tables and comments."""
    found: list[Statement] = []
    parts: list[list[str]] = []
    source = text.split("\n")
    outline = headings.Outline()
    heading = previous = ""
    in_own_block = in_bullet = awaits = False
    last = 0
    for number, role, words in _lines(text):
        line = source[number - 1]
        is_item_body = in_own_block and line.lstrip().startswith(">")
        # A list's lead-in may follow the list before it without a blank line.
        ends_list = in_bullet and line.lstrip("*")[:1].isupper() and _leads_in(words)
        if role != "text" or number > last + 1 or is_item_body or ends_list:
            previous = ""
        last = number
        if role in ("example", "command"):
            outline.example()
            if role == "command" and awaits and "`" not in words:
                parts[-1].append(f"`{words}`")
        elif role == "mark":
            in_own_block = words.startswith(_OPENING_MARKS)
        elif role in _HEADING_LEVELS:
            heading = words
            outline.heading(heading, _HEADING_LEVELS[role])
        elif _continues(previous, words, in_bullet):
            parts[-1].append(words)
            previous = words
            if _leads_in(words) and not in_bullet:
                outline.line(" ".join(parts[-1]), None)
        else:
            in_bullet = role == "bullet"
            indent = len(line) - len(line.lstrip()) if in_bullet else None
            above = tuple(map(plain, outline.line(words, indent, adjoins=bool(previous))))
            is_own = in_own_block or bool(re.match(_OWN_LINE, words))
            found.append(Statement(number, words, heading, above, is_own))
            parts.append([words])
            previous = words
        awaits = role in ("text", "bullet") and _leads_in(words)
    for statement, lines in zip(found, parts, strict=True):
        statement.written = " ".join(" ".join(lines).split())
    return _with_remedies(found)


def _with_remedies(found: list[Statement]) -> list[Statement]:
    """Join "Never do this. Instead:" and its list, since neither half stands alone."""
    kept: list[Statement] = []
    ban = ""
    for statement in found:
        has_room = bool(ban) and len(kept[-1].written) < _LONGEST_REMEDY
        if has_room and any(ban.endswith(lead) for lead in statement.above):
            joint = " " if kept[-1].written.rstrip("*_").endswith((":", ".")) else "; "
            kept[-1].written += joint + statement.written
        else:
            kept.append(statement)
            ban = statement.bare if _BEFORE_REMEDY.match(statement.written) else ""
    return kept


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
    return words.rstrip("*_").endswith(":")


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
