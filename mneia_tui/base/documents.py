"""Reading a YAML or JSON document as plain JSON values, within limits of size, depth and aliases.

YAML is read by its 1.2 core schema, so `no`, `2026-01-05` and `1:30` stay text. No tag runs code.
"""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Iterator
from typing import Any

import yaml

from mneia_tui.base import files
from mneia_tui.errors import BadInputError

MAX_DEPTH = 64
MAX_MEMBERS = 1_000_000
# What aliases may repeat in all, as printed. A few lines could otherwise stand for gigabytes.
MAX_ALIASED = 5_000_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAGS = re.compile(r"!|tag:yaml\.org,2002:(?:str|int|float|bool|null|seq|map)")
_CONSTANTS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_FLOAT = re.compile(r"[-+]?(?:[0-9]{1,100}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")


def load(path: str | os.PathLike[str], limit: int = files.DEFAULT_LIMIT) -> Any:
    return parse(files.read_text(path, limit), str(path))


def parse(text: str, name: str) -> Any:
    """The one document in `text`. A key that is given twice is an error."""
    if not text.strip():
        raise BadInputError(f"{name} is empty.", "Check that it is the file you meant.")
    is_json = name.lower().endswith(".json")
    if is_json or text.lstrip()[0] in "{[":
        try:
            return _parse_json(text, name)
        except BadInputError as error:
            # Wrong syntax for JSON may still be right for YAML, as in `{a: 1}`.
            if is_json or not isinstance(error.__cause__, json.JSONDecodeError):
                raise
    try:
        return _Yaml(text, name).document()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" {files.place_in(text, mark.line + 1, mark.column + 1)}" if mark else ""
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise BadInputError(
            f"{name} is not valid YAML: {problem}{where}.",
            "Correct that line. Indent with spaces, and quote text that holds `: ` or `#`.",
        ) from error


def yaml_nodes(text: str, name: str) -> yaml.Node | None:
    """The tree, with every value as it was written. It may raise `yaml.YAMLError`."""
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise _too_deep(name)
    node: yaml.Node | None = yaml.compose(text, _LOADER)
    return node


def _parse_json(text: str, name: str) -> Any:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(made := dict(pairs)) < len(pairs):
            raise _twice(name, next(key for key, _ in pairs if made.pop(key, made) is made))
        return made

    def finite(spelled: str) -> float:
        if not math.isfinite(number := float(spelled)):
            raise BadInputError(f"{name} holds a number that is not finite.", "Write it as text.")
        return number

    hooks = {"object_pairs_hook": mapping, "parse_float": finite, "parse_constant": finite}
    return _within_depth(files.parse_json(text, name, **hooks), name)


def _within_depth(document: Any, name: str) -> Any:
    if files.is_deeper_than(MAX_DEPTH, document):
        raise _too_deep(name)
    return document


class _Yaml:
    """Values from the events of PyYAML's parser, so that a limit is met as soon as it is passed.

    `yaml.load` checks nothing before it has the whole tree, and costs several times as much.
    """

    def __init__(self, text: str, name: str) -> None:
        self._events: Iterator[Any] = yaml.parse(text, _LOADER)
        self._name = name
        self._anchors: dict[str, Any] = {}
        self._aliased = 0

    def document(self) -> Any:
        starts = (e for e in self._events if isinstance(e, yaml.DocumentStartEvent))
        values = (self._value(next(self._events), 0) for _ in starts)
        found = (value for value in values if value is not None)
        document = next(found, None)
        if next(found, None) is not None:
            raise BadInputError(
                f"{self._name} holds more than one YAML document.", "Keep one in each file."
            )
        return _within_depth(document, self._name) if self._aliased else document

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._repeat(event)
        if event.tag and not _TAGS.fullmatch(event.tag):
            raise BadInputError(
                f"{self._place(event)} has the YAML tag {event.tag[:60]}.",
                "Remove the tag, or quote the text.",
            )
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif depth == MAX_DEPTH:
            raise _too_deep(self._name)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(member, depth + 1) for member in self._members()]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key in self._members():
            if not isinstance(key, yaml.ScalarEvent):
                raise BadInputError(
                    f"{self._place(key)} has a key that is not text.",
                    "Quote text that starts with `{` or `[`.",
                )
            if key.value in own:
                raise _twice(self._place(key), key.value)
            own[key.value] = self._value(next(self._events), depth)
        merged = own.get("<<", ())
        bases = merged if isinstance(merged, list) else [merged]
        if not all(isinstance(base, dict) for base in bases):
            return own
        own.pop("<<")
        return {key: value for base in (*reversed(bases), own) for key, value in base.items()}

    def _members(self) -> Iterator[Any]:
        for _ in range(MAX_MEMBERS + 1):
            if isinstance(event := next(self._events), yaml.CollectionEndEvent):
                return
            yield event
        raise BadInputError(
            f"{self._name} has a list or mapping of more than {MAX_MEMBERS:,} members.",
            "Split it into smaller files.",
        )

    def _repeat(self, alias: Any) -> Any:
        if alias.anchor not in self._anchors:
            raise BadInputError(
                f"{self._place(alias)} has the alias *{alias.anchor[:40]}, "
                "which nothing before it defines.",
                "Define it first, or quote text that starts with `*`.",
            )
        value = _within_depth(self._anchors[alias.anchor], self._name)
        self._aliased += len(repr(value))
        if self._aliased > MAX_ALIASED:
            raise BadInputError(
                f"The aliases of {self._name} repeat more than {MAX_ALIASED:,} characters.",
                "Use fewer aliases.",
            )
        return value

    def _place(self, event: Any) -> str:
        return f"Line {event.start_mark.line + 1} of {self._name}"


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value
    if event.tag in ("!", "tag:yaml.org,2002:str") or (event.style and not event.tag):
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else _CONSTANTS.get(text, text)


def _twice(place: str, key: str) -> BadInputError:
    return BadInputError(f"{place} gives the key {key[:60]!r} twice.", "Keep one of the two.")


def _too_deep(name: str) -> BadInputError:
    return BadInputError(
        f"{name} is nested more than {MAX_DEPTH} levels deep.",
        "Check that it is the file you meant.",
    )
