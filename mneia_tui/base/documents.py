"""Reading a YAML or JSON document as plain JSON values, within limits of depth and aliases.

YAML is read by its 1.2 core schema, so `no`, `2026-01-05` and `1:30` stay text. No tag runs code.
"""

from __future__ import annotations

import json
import math
import os
import re
from collections import Counter
from typing import Any, ClassVar

import yaml
from yaml.constructor import ConstructorError, SafeConstructor

from mneia_tui.base import files
from mneia_tui.errors import BadInputError

MAX_DEPTH = 64
# What aliases may repeat in all. A few lines could otherwise stand for gigabytes.
MAX_ALIASED = 5_000_000

_TAG = "tag:yaml.org,2002:"
_PLAIN = {
    "null": "|~|null|Null|NULL",
    "merge": "<<",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "[-+]?[0-9]{1,100}",
    "float": r"[-+]?(?:[0-9]{1,100}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?",
}
_YAML_FIX = "Correct that line. Indent with spaces, and quote text that holds `: `, `#` or `*`."
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def _resolvers(*names: str) -> dict[None, list[tuple[str, re.Pattern[str]]]]:
    return {None: [(_TAG + name, re.compile(rf"(?:{_PLAIN[name]})\Z")) for name in names]}


class _Loader(_SafeLoader):  # type: ignore[misc]
    yaml_implicit_resolvers = _resolvers(*_PLAIN)
    yaml_constructors: ClassVar[dict[str | None, Any]] = {
        tag: SafeConstructor.yaml_constructors[tag]
        for tag in (None, *(_TAG + name for name in ("null", "bool", "float", "str", "seq", "map")))
    } | {f"{_TAG}int": lambda _, node: int(node.value)}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise ConstructorError(None, None, "a key that is not text", key.start_mark)
            if key.value in seen:
                raise ConstructorError(None, None, "a key is given twice", key.start_mark)
            seen.add(key.value)
        self.flatten_mapping(node)
        return {key.value: self.construct_object(value, deep) for key, value in node.value}


class _TextLoader(_Loader):
    yaml_implicit_resolvers = _resolvers("null")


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
    return parse_yaml(text, name)


def parse_yaml(text: str, name: str, *, as_text: bool = False) -> Any:
    """With `as_text`, a number or `true` stays as it was written."""
    try:
        _check_size(text, name)
        every = yaml.load_all(text, _TextLoader if as_text else _Loader)
        first, *others = [document for document in every if document is not None] or [None]
    except (yaml.YAMLError, ValueError, LookupError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" {files.place_in(text, mark.line + 1, mark.column + 1)}" if mark else ""
        problem = getattr(error, "problem", None) or getattr(error, "reason", "a misused tag")
        raise BadInputError(f"{name} is not valid YAML{where}: {problem}.", _YAML_FIX) from error
    if others:
        raise BadInputError(f"{name} holds more than one YAML document.", "Keep one in each file.")
    return _within_depth(first, name)


def _check_size(text: str, name: str) -> None:
    """Before anything is built: the loader has no limits, and deep nesting crashes it."""
    size = aliased = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, _SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            size += 1
            sizes[anchor] = size - start
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in sizes:
                mark: Any = event.start_mark
                raise ConstructorError(None, None, "an undefined alias", mark)
            size, aliased = size + sizes[event.anchor], aliased + sizes[event.anchor]
        if len(opened) > MAX_DEPTH:
            raise _too_deep(name)
        if aliased > MAX_ALIASED:
            raise BadInputError(
                f"The aliases of {name} repeat more than {MAX_ALIASED:,} characters.",
                "Use fewer aliases.",
            )


def _parse_json(text: str, name: str) -> Any:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(made := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise BadInputError(f"{name} gives the key {key[:60]!r} twice.", "Keep one of the two.")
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


def _too_deep(name: str) -> BadInputError:
    return BadInputError(
        f"{name} is nested more than {MAX_DEPTH} levels deep.",
        "Check that it is the file you meant.",
    )
