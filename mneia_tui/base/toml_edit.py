"""Editing one table of a TOML file in place, such as the settings. The rest stays as it is.

tomlkit cannot promise that: with a table, it removes the comment that stands above the next one.
"""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import tomli_w

from mneia_tui.base import files, home, settings
from mneia_tui.errors import RefusedError

Keys = tuple[str, ...]

_TOKEN = re.compile(
    r'"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{3,5}'
    r"|'''(?:[^']|'(?!''))*+'{3,5}"
    r'|"(?:[^"\\]|\\.)*+"'
    r"|'[^']*+'"
    r"|#[^\r\n]*+"
    r"|[][{}=\n]"
    r"""|[^][{}="'#\s]++"""
)


class InlineParentError(Exception):
    """The table belongs inside an inline table, which TOML lets nothing extend."""

    def __init__(self, line: int) -> None:
        self.line = line


@dataclass(frozen=True)
class _Statement:
    """A header, an assignment, a comment or a blank line, with its line end."""

    source: str
    table: Keys
    keys: Keys = ()
    """From the top of the file. Empty for a comment or a blank line."""
    value: slice | None = None

    def is_in(self, table: Keys) -> bool:
        return self.keys[: len(table)] == table


def loads(text: str) -> dict[str, Any]:
    """Like `tomllib.loads`, but `nan` stays text, so that two readings compare as equal."""
    return files.parse_toml(text, parse_float=lambda word: word if "nan" in word else float(word))


def set_table(text: str, table: Keys, wanted: dict[str, Any], mark: str = "") -> str:
    """Give a table these values: where they stand, or else at the end, below the comment `mark`."""
    current: Any = loads(text)
    for key in table:
        current = current.get(key, {})
    # Compared as spelled, because 1 == 1.0 == True.
    changed = {key: value for key, value in wanted.items() if repr(current.get(key)) != repr(value)}
    gone = [(*table, key) for key in current if key not in wanted]
    if not (changed or gone):
        return text
    statements = [each for each in _statements(text) if not any(map(each.is_in, gone))]
    _refuse_inline_parent(statements, table)
    inside = [i for i, each in enumerate(statements) if each.is_in(table)]
    # A sub-table's lines are no place for the table's own keys.
    own = [i for i in inside if len(statements[i].table) <= len(table)]
    if not own:
        rest = "".join(each.source for each in statements)
        return _append_block(rest, table, changed, mark) if changed else rest
    for index in own:
        each = statements[index]
        if each.value and each.keys == table:
            statements[index] = _with_value(each, wanted)
            changed.clear()
        elif each.value and each.keys[:-1] == table and each.keys[-1] in changed:
            statements[index] = _with_value(each, changed.pop(each.keys[-1]))
    statements[own[-1]] = _followed_by(statements[own[-1]], table, changed, files.newline_of(text))
    return "".join(each.source for each in statements)


def remove_table(text: str, table: Keys, mark: str) -> str:
    """Take out a table, however it is spelled. This undoes `set_table`'s block exactly."""
    statements = list(_statements(text))
    _refuse_inline_parent(statements, table)
    kept: list[str] = []
    for each in statements:
        if not each.is_in(table):
            kept.append(each.source)
            continue
        if each.value is None and kept and kept[-1].strip() == mark:
            kept.pop()
        if each.value is None and kept and not kept[-1].strip():
            kept.pop()
        if not each.source.endswith("\n") and kept:
            kept[-1] = kept[-1].removesuffix("\n").removesuffix("\r")
    return "".join(source for source in kept if source.strip() != mark)


def _refuse_inline_parent(statements: list[_Statement], table: Keys) -> None:
    line = 1
    for each in statements:
        if each.value and each.keys == table[:-1]:
            raise InlineParentError(line)
        line += each.source.count("\n")


def _append_block(text: str, table: Keys, values: dict[str, Any], mark: str) -> str:
    for key in reversed(table):
        values = {key: values}
    newline = files.newline_of(text)
    block = f"{mark}\n{tomli_w.dumps(values)}".lstrip().replace("\n", newline)
    if not text:
        return block
    if text.endswith("\n"):
        return text + newline + block
    return text + newline * 2 + block.removesuffix(newline)


def _with_value(statement: _Statement, value: Any) -> _Statement:
    assert statement.value
    source = statement.source
    head, tail = source[: statement.value.start], source[statement.value.stop :]
    return replace(statement, source=head + _inline(value) + tail)


def _followed_by(last: _Statement, table: Keys, values: dict[str, Any], newline: str) -> _Statement:
    prefix = "".join(f"{key}." for key in table[len(last.table) :])
    lines = [prefix + _assignment(key, value) for key, value in values.items()]
    if last.source.endswith("\n"):
        return replace(last, source=last.source + "".join(line + newline for line in lines))
    return replace(last, source=newline.join([last.source, *lines]))


def _assignment(key: str, value: Any) -> str:
    return tomli_w.dumps({key: 0}).removesuffix("0\n") + _inline(value)


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_assignment(key, each) for key, each in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")


def _statements(text: str) -> Iterator[_Statement]:
    """Split text that is known to parse."""
    table: Keys = ()
    for source, tokens in _logical_lines(text):
        if not tokens:
            yield _Statement(source, table)
        elif source[tokens[0]] == "[":
            table = _keys_of(source)
            yield _Statement(source, table, table)
        else:
            equals = next(index for index, token in enumerate(tokens) if source[token] == "=")
            keys = _keys_of(source[: tokens[equals].stop] + "0")
            value = slice(tokens[equals + 1].start, tokens[-1].stop)
            yield _Statement(source, table, table + keys, value)


def _logical_lines(text: str) -> Iterator[tuple[str, list[slice]]]:
    start = depth = 0
    tokens: list[slice] = []
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "\n" and not depth:
            yield text[start : token.end()], tokens
            start, tokens = token.end(), []
        elif token[0][0] not in "#\n":
            tokens.append(slice(token.start() - start, token.end() - start))
    if start < len(text):
        yield text[start:], tokens


def _keys_of(statement: str) -> Keys:
    keys: list[str] = []
    value: Any = tomllib.loads(statement)
    while isinstance(value, dict) and value:
        key, value = next(iter(value.items()))
        keys.append(key)
    return tuple(keys)


def change_setting(table: str, key: str, value: Any) -> None:
    """Set `key` in `[table]`, or remove it if `value` is None."""
    data = settings.load()
    old = data.get(table, {})
    saved = files.read_bytes(settings.path()) if os.path.exists(settings.path()) else b""
    text = files.decode(saved, settings.path())
    if isinstance(old, dict):
        wanted = {name: v for name, v in (old | {key: value}).items() if v is not None}
        spliced = set_table(text, (table,), wanted)
        with suppress(tomllib.TOMLDecodeError):
            if {table: {}} | tomllib.loads(spliced) == data | {table: wanted}:
                home.folder()
                spliced = spliced.replace("\n", "\r\n") if b"\r\n" in saved else spliced
                return files.write_atomically(settings.path(), spliced.encode())
    raise RefusedError(
        f"`{table}` is written in {settings.path()} in a form that mneia does not rewrite.",
        f"Change `{key}` there by hand.",
    )
