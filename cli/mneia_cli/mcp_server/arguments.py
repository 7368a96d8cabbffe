"""The tools' arguments. Their schemas are sent with every request to a model, so they are small.

What an item may hold is checked where `checkpoint --items` checks it, not by these types: one
malformed item must not cost the others their place.
"""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema

from mneia_tui.memory.item import KINDS


def described(json_type: str, description: str) -> WithJsonSchema:
    return WithJsonSchema({"type": json_type, "description": description})


_TEXTS = {"type": "array", "items": {"type": "string"}}
ITEM_FIELDS: dict[str, dict[str, Any]] = {
    "kind": {"type": "string", "enum": list(KINDS)},
    "title": {"type": "string", "description": "One sentence that stands on its own."},
    "body": {"type": "string", "description": "Why, and what was tried."},
    "load_bearing": {"type": "boolean", "description": "Later work goes wrong if this is wrong."},
    "quote": {"type": "string", "description": "The exact words that settled it."},
    "supersedes": {"type": "string", "description": "The id of the item that it replaces."},
    "paths": _TEXTS | {"description": "Globs, if it holds only there."},
    "commands": _TEXTS | {"description": "If it holds only for these."},
    "on_branch": {"type": "string"},
    "expires": {"type": "string", "description": "YYYY-MM-DD"},
    "personal": {"type": "boolean", "description": "The user's habit in any project."},
}
_ITEM = {"type": "object", "properties": ITEM_FIELDS, "required": ["kind", "title"]}

# Models often send null for what they mean to leave out.
Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
Project = Annotated[Text, described("string", "Only if an error asks for it.")]

Kind = Annotated[str, WithJsonSchema(ITEM_FIELDS["kind"])]
Title = Annotated[str, WithJsonSchema(ITEM_FIELDS["title"])]
Body = Annotated[Text, WithJsonSchema(ITEM_FIELDS["body"])]
LoadBearing = Annotated[bool | None, WithJsonSchema(ITEM_FIELDS["load_bearing"])]
Quote = Annotated[Text, WithJsonSchema(ITEM_FIELDS["quote"])]
Supersedes = Annotated[Text, WithJsonSchema(ITEM_FIELDS["supersedes"])]
Paths = Annotated[Any, WithJsonSchema(ITEM_FIELDS["paths"])]
Commands = Annotated[Any, WithJsonSchema(ITEM_FIELDS["commands"])]
OnBranch = Annotated[Text, WithJsonSchema(ITEM_FIELDS["on_branch"])]
Expires = Annotated[Text, WithJsonSchema(ITEM_FIELDS["expires"])]
Personal = Annotated[bool | None, WithJsonSchema(ITEM_FIELDS["personal"])]
Items = Annotated[list[Any], WithJsonSchema({"type": "array", "items": _ITEM})]
