"""Reading a settings file, and editing JSON with comments so that all else stays as it is."""

from __future__ import annotations

import difflib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mneia_tui.base import files, toml_edit
from mneia_tui.base.files import newline_of
from mneia_tui.errors import BadInputError
from mneia_tui.text.plaintext import one_line

JSON_LIMIT = 32 * files.MIB  # ~/.claude.json grows with every project.
TOML_LIMIT = files.MIB  # tomllib reads about a hundredth as fast as json.
DEPTH_LIMIT = 100
TOO_DEEP = f"it is nested more than {DEPTH_LIMIT} levels deep"
BY_HAND = "Make the change by hand, as docs/clients.md describes."
_CORRECT_LINE = "Correct that line."
_NEWLINE = re.compile(r"\r\n?|\n")


class Malformed(Exception):
    """Text that cannot be edited safely. Whoever knows the file's name reports it."""

    def __init__(self, reason: str, line: int | None = None, fix: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line
        self.fix = fix or (_CORRECT_LINE if line else "Correct the file.")

    def in_file(self, path: Path) -> BadInputError:
        place = f"{path}, line {self.line}" if self.line else str(path)
        return BadInputError(f"{place}: {one_line(self.reason)}.", self.fix)


def read(path: Path) -> bytes | None:
    """A file's bytes, or None where there is no file."""
    try:
        size = os.stat(path).st_size
    except FileNotFoundError:
        return None
    except OSError as error:
        raise files.unreadable(path, error) from error
    if not path.is_file():
        raise BadInputError(f"{path} is not an ordinary file.", "Move it out of the way.")
    limit = TOML_LIMIT if path.suffix == ".toml" else JSON_LIMIT
    if size > limit:
        raise BadInputError(
            f"{path} is larger than the limit of {limit // files.MIB} MiB.", BY_HAND
        )
    return files.read_bytes(path, limit)


def line_at(text: str, offset: int) -> int:
    return len(_NEWLINE.findall(text, 0, offset)) + 1


def parse_toml(text: str) -> dict[str, Any]:
    try:
        data = toml_edit.loads(text)
    except ValueError as error:
        raise Malformed(f"it is not valid TOML: {error}", fix=_CORRECT_LINE) from error
    refuse_deep(data)
    return data


def refuse_deep(settings: dict[str, Any]) -> None:
    if files.is_deeper_than(DEPTH_LIMIT, settings):
        raise Malformed(TOO_DEEP)


Route = tuple[str | int, ...]

# One match runs up to the next comment, so a large file with none costs a single call.
_UP_TO_COMMENT = re.compile(
    r'(?P<code>(?:[^"/]++|"(?:[^"\\\r\n]++|\\.)*+"?|/(?![/*]))*+)'
    r"(?:(?P<comment>//[^\r\n]*+|/\*(?:[^*]++|\*(?!/))*+\*/)|[\s\S]*+)"
)
_NOT_LINE_END = re.compile(r"[^\r\n]")
_STRING_OR_CONSTANT = re.compile(r'"(?:[^"\\]|\\.)*+"|(NaN|Infinity)')
_SPACE = re.compile(r"[ \t\r\n]*+")
_BLANKS = re.compile(r"[ \t]*+")
_LINE_END = re.compile(r"[\r\n]")
_DECODER = json.JSONDecoder()
_REMOVED = object()
_EDIT_LIMIT = 100  # Each one reads the whole text again.


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def parse_json(text: str) -> dict[str, Any]:
    """Read an object. A file with nothing but space and comments is an empty one."""
    code = _without_comments(text)
    if _SPACE.fullmatch(code):
        return {}

    def refuse_constant(name: str) -> None:
        at = next(found.start() for found in _STRING_OR_CONSTANT.finditer(code) if found[1])
        raise Malformed(f"{name} is not a JSON value", line_at(text, at))

    try:
        data = json.loads(code, parse_constant=refuse_constant)
    except json.JSONDecodeError as error:
        raise _explain(error, code) from error
    except RecursionError as error:
        raise Malformed(TOO_DEEP) from error
    except ValueError as error:
        raise Malformed("it holds an oversized number") from error
    if not isinstance(data, dict):
        raise Malformed("settings must be an object, in { }", line_at(text, _skip(code, 0)))
    refuse_deep(data)
    return data


def _explain(error: json.JSONDecodeError, code: str) -> Malformed:
    before = code[: error.pos].rstrip()
    if before.endswith(",") and code[error.pos : error.pos + 1] in ("}", "]"):
        return Malformed("nothing follows this comma", line_at(code, len(before)))
    reason = error.msg.removesuffix(" at").removesuffix(" starting")
    found = f" at {code[error.pos]!r}" if error.pos < len(code) else ""
    return Malformed(reason[0].lower() + reason[1:] + found, line_at(code, error.pos))


def rewrite(text: str, wanted: dict[str, Any]) -> str:
    """Make the smallest edits after which the text reads as `wanted`. No comment is lost."""
    edits = list(_edits(parse_json(text), wanted, ()))
    if len(edits) > _EDIT_LIMIT:
        raise Malformed(f"it would take more than {_EDIT_LIMIT} edits", fix=BY_HAND)
    if edits and _SPACE.fullmatch(_without_comments(text)):
        newline = newline_of(text)
        text += (newline if text and text[-1] not in "\r\n" else "") + "{}" + newline
    for route, value in edits:
        text = _Source(text).edit(route, value)
    return text


def source_of(text: str, route: Route) -> str:
    start, end = _Source(text).span(route)
    return text[start:end]


def respace(text: str, route: Route, earlier: str) -> str:
    """Put back a value's earlier source, if the two differ in white space alone."""
    start, end = _Source(text).span(route)
    same = "".join(text[start:end].split()) == "".join(earlier.split())
    return text[:start] + earlier + text[end:] if same else text


def has_comments(text: str) -> bool:
    return _without_comments(text) != text


def _edits(old: Any, new: Any, route: Route) -> Iterator[tuple[Route, Any]]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        yield from (((*route, key), _REMOVED) for key in reversed(old) if key not in new)
        for key, value in new.items():
            yield from _edits(old.get(key, _REMOVED), value, (*route, key))
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_edits(old, new, route)
    else:
        yield route, new


def _list_edits(old: list[Any], new: list[Any], route: Route) -> Iterator[tuple[Route, Any]]:
    """Remove the items that went, so that their neighbours are not rewritten into each other."""
    kept = list(old)
    matcher = difflib.SequenceMatcher(None, [*map(repr, old)], [*map(repr, new)], False)
    for _, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        for index in reversed(range(start + new_end - new_start, end)):
            del kept[index]
            yield (*route, index), _REMOVED
    for index, value in enumerate(new):
        yield from _edits(kept[index] if index < len(kept) else _REMOVED, value, (*route, index))


def _without_comments(text: str) -> str:
    """Blank the comments, so that `json` reads the rest at the same offsets and lines."""
    return _UP_TO_COMMENT.sub(_blanked, text)


def _blanked(found: re.Match[str]) -> str:
    comment = found["comment"]
    return found["code"] + _NOT_LINE_END.sub(" ", comment) if comment else found[0]


def _skip(code: str, at: int, space: re.Pattern[str] = _SPACE) -> int:
    found = space.match(code, at)
    return found.end() if found else at


class _Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self.code = _without_comments(text)
        self.newline = newline_of(text)
        first_indent = re.search(r'[\r\n]([ \t]++)"', self.code)
        self.step = first_indent[1] if first_indent else "  "

    def span(self, route: Route) -> tuple[int, int]:
        start = _skip(self.code, 0)
        end = len(self.code.rstrip())
        for key in route:
            members = self._members(start)
            _, _, start, end = members[self._indexes(members, key)[0]]
        return start, end

    def edit(self, route: Route, value: Any) -> str:
        start, end = self.span(route[:-1])
        members = self._members(start)
        found = self._indexes(members, route[-1])
        if not found:
            return self._append(start, end - 1, members, route[-1], value)
        if value is _REMOVED:
            return self._remove(members, found[0])
        member = members[found[0]]
        indent = self._indent(member.start)
        comments = self._comments(member.value, member.end, indent)
        rendered = (comments and comments + self.newline + indent) + self._render(value, indent)
        return self.text[: member.value] + rendered + self.text[member.end :]

    def _members(self, opening: int) -> list[_Member]:
        members: list[_Member] = []
        at = _skip(self.code, opening + 1)
        while self.code[at] not in "}]":
            key, value = len(members), at
            if self.code[opening] == "{":
                key, after_key = _DECODER.raw_decode(self.code, at)
                value = _skip(self.code, _skip(self.code, after_key) + 1)
            end = _DECODER.raw_decode(self.code, value)[1]
            members.append(_Member(key, at, value, end))
            at = _skip(self.code, end)
            if self.code[at] == ",":
                at = _skip(self.code, at + 1)
        return members

    def _indexes(self, members: list[_Member], key: str | int) -> list[int]:
        found = [index for index, member in enumerate(members) if member.key == key]
        if len(found) > 1:
            line = line_at(self.text, members[found[1]].start)
            raise Malformed(f'"{key}" appears twice, and the second hides the first', line)
        return found

    def _append(
        self, opening: int, closing: int, members: list[_Member], key: str | int, value: Any
    ) -> str:
        text = self.text
        label = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
        after = members[-1].end if members else opening + 1
        # A comment stays on the line of the member that it follows.
        line_end = _LINE_END.search(text, after + len(text[after:closing].rstrip()), closing)
        if members and not line_end:
            return f"{text[:after]}, {label}{json.dumps(value, ensure_ascii=False)}{text[after:]}"
        outer = self._indent(opening)
        indent = self._indent(members[-1].start) if members else outer + self.step
        added = self.newline + indent + label + self._render(value, indent)
        if not line_end:
            return text[:closing] + added + self.newline + outer + text[closing:]
        at = line_end.start()
        return text[:after] + ("," if members else "") + text[after:at] + added + text[at:]

    def _remove(self, members: list[_Member], index: int) -> str:
        _, start, _, end = members[index]
        head, tail = self.text[:start], self.text[end:]
        if index + 1 < len(members):
            comma = _skip(self.code, end) - end
            tail = tail[:comma] + tail[comma + 1 :]
        elif index:
            comma = _skip(self.code, members[index - 1].end)
            head = head[:comma] + head[comma + 1 :]
        bare_head, bare_tail = head.rstrip(" \t"), tail.lstrip(" \t")
        starts_line, ends_line = bare_head[-1] in "\r\n", bare_tail[0] in "\r\n"
        comments = self._comments(start, end, self._indent(start))
        if starts_line and not ends_line and not comments:
            return head + bare_tail
        if starts_line:
            bare_head = bare_head[: -2 if bare_head.endswith("\r\n") else -1]
        return bare_head + comments + (self.newline if comments and not ends_line else "") + tail

    def _comments(self, start: int, end: int, indent: str) -> str:
        found = (each["comment"] for each in _UP_TO_COMMENT.finditer(self.text, start, end))
        return "".join(self.newline + indent + comment for comment in found if comment)

    def _indent(self, at: int) -> str:
        start = max(self.text.rfind("\n", 0, at), self.text.rfind("\r", 0, at)) + 1
        return self.text[start : _skip(self.text, start, _BLANKS)]

    def _render(self, value: Any, indent: str) -> str:
        rendered = json.dumps(value, ensure_ascii=False, indent=self.step)
        return rendered.replace("\n", self.newline + indent)
