"""Items that an agent or a script hands in: a JSON array, or one JSON object a line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice

from mneia_tui.base import files
from mneia_tui.errors import BadInputError
from mneia_tui.memory.item import WORDING_FIELDS, Candidate, Evidence, Refusal, Wording
from mneia_tui.memory.scope import MAX_READ, clean, parse_kind
from mneia_tui.text.plaintext import one_line, shorten
from mneia_tui.text.redaction import redact

MAX_ITEMS = 200_000

_SHAPE = 'An item looks like {"kind": "decision", "title": "Use SQLite"}.'
_TEXT = WORDING_FIELDS["title"]
_KEYS = {**WORDING_FIELDS, "quote": _TEXT, "supersedes": _TEXT}
_TYPE_NAMES = {str: "text", bool: "true or false", list: "a list of texts"}
_MAX_WARNINGS = 20
# Someone chose to hand these in, which is surer than any rule of thumb.
_CONFIDENCE = 0.8


@dataclass(slots=True)
class Inputs:
    candidates: list[Candidate] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    # One for each key that means nothing to mneia. Its item is kept without it.
    warnings: list[str] = field(default_factory=list)


def parse_item(fields: object) -> Candidate:
    if not isinstance(fields, dict):
        raise BadInputError("It is not a JSON object.", _SHAPE)
    for name, spec in _KEYS.items():
        value = fields.get(name)
        if spec.json_type is list and isinstance(value, str):
            example = "src/billing/**" if name == "paths" else "npm install"
            raise BadInputError(f'Its "{name}" is text.', f'Give a list, such as ["{example}"].')
        if value is None and name in ("kind", "title"):
            raise BadInputError(f'It has no "{name}".', _SHAPE)
        if value is not None and not spec.accepts(value):
            raise BadInputError(f'Its "{name}" is not {_TYPE_NAMES[spec.json_type]}.', _SHAPE)
    wording = clean(
        Wording.from_json(fields | {"kind": parse_kind(fields["kind"]), "guard": False})
    )
    quote = (fields.get("quote") or "").strip()[:MAX_READ]
    return wording.as_candidate(
        evidence=(Evidence(redact(quote)),) if quote else (),
        supersedes=fields.get("supersedes") or None,
        confidence=_CONFIDENCE,
    )


def parse_items(values: Iterable[object]) -> Inputs:
    """Keep the well-formed items and name the others. With none to keep, that is an error."""
    return _sort_out((f"item {number}", value) for number, value in enumerate(values, 1))


def parse_text(text: str, name: str) -> Inputs:
    start = text.lstrip()[:1]
    if not start:
        raise BadInputError(f"{name} is empty.", _SHAPE)
    try:
        document = files.parse_json(text, name)
    except BadInputError:
        # A broken array, or an object spread over lines, is one error and not one for each line.
        lines = [] if start == "[" else list(islice(_parse_lines(text), MAX_ITEMS + 1))
        if not any(isinstance(value, dict) for _, value in lines):
            raise
        return _sort_out(lines)
    return parse_document(document)


def parse_document(document: object) -> Inputs:
    """A list of items, an object with `items`, or one item."""
    if isinstance(document, dict) and isinstance(document.get("items"), list):
        document = document["items"]
    return parse_items(document if isinstance(document, list) else [document])


def _parse_lines(text: str) -> Iterator[tuple[str, object]]:
    number, counted = 1, 0
    for line in re.finditer(r"\S.*", text):
        number, counted = number + text.count("\n", counted, line.start()), line.end()
        try:
            value = files.parse_json(line[0], "It")
        except BadInputError as error:
            is_aside = line[0].startswith(("```", "//", "#"))
            value = BadInputError("It is not valid JSON.", error.fix if is_aside else _SHAPE)
        yield f"line {number}", value


def _sort_out(placed: Iterable[tuple[str, object]]) -> Inputs:
    values = list(islice(placed, MAX_ITEMS + 1))
    if len(values) > MAX_ITEMS:
        raise BadInputError(f"There are more than {MAX_ITEMS:,} items.", "Split the file.")
    inputs = Inputs()
    for place, value in values:
        try:
            if isinstance(value, BadInputError):
                raise value
            inputs.candidates.append(parse_item(value))
        except BadInputError as error:
            inputs.refused.append(Refusal(place + _named(value), redact(error.message), error.fix))
    if inputs.refused and not inputs.candidates:
        first, others = inputs.refused[0], len(inputs.refused) - 1
        more = f" The other {others:,} are malformed too." if others else ""
        raise BadInputError(f"Cannot read {first.place}: {first.message}{more}", first.fix)
    inputs.warnings = _unknown_keys(values)
    if guarded := [p for p, value in values if isinstance(value, dict) and value.get("guard")]:
        inputs.warnings.append(
            f'Ignored "guard" in {guarded[0]}. Only a person sets one: `mneia edit ID --guard`.'
        )
    return inputs


def _unknown_keys(values: Iterable[tuple[str, object]]) -> list[str]:
    places: dict[str, list[str]] = {}
    for place, value in values:
        for key in value if isinstance(value, dict) else ():
            if key not in _KEYS:
                places.setdefault(str(key)[:200], []).append(place)
    warnings = []
    for key, found in islice(places.items(), _MAX_WARNINGS):
        more = f" and {len(found) - 1:,} more" if found[1:] else ""
        near = get_close_matches(key.lower(), _KEYS, 1)
        fix = f'Did you mean "{near[0]}"?' if near else f"The keys are: {', '.join(_KEYS)}."
        name = shorten(one_line(redact(key)), 40)
        warnings.append(f'Ignored the unknown key "{name}" in {found[0]}{more}. {fix}')
    return warnings


def _named(value: object) -> str:
    title = value.get("title") if isinstance(value, dict) else None
    if not (isinstance(title, str) and title.strip()):
        return ""
    return f' ("{shorten(one_line(redact(title[:2000])), 60)}")'
