"""The tools that read memory, record items and hand work over. Their docstrings go to the model."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from pydantic import BeforeValidator, WithJsonSchema

from mneia_cli.mcp_server.caller import Caller, calling
from mneia_tui.base import git
from mneia_tui.capture.inputs import parse_items
from mneia_tui.capture.outcome import Captured
from mneia_tui.errors import BadInputError, UsageError
from mneia_tui.hooks.background import sync_soon
from mneia_tui.memory.db import shelves
from mneia_tui.memory.item import INSTRUCTIONS, KINDS, Item, kind_label
from mneia_tui.memory.store import Store
from mneia_tui.recall import brief, handoff
from mneia_tui.recall.layout import inert
from mneia_tui.recall.lookup import find
from mneia_tui.recall.request import Request
from mneia_tui.review import phrases
from mneia_tui.text.plaintext import plural, shorten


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


_BODY_CHARACTERS = 1500
_LISTED = 30
_VOUCHED = {"person": "confirmed", "script": "confirmed by a script", "file": "shared file"}


def lines(items: Iterable[Item], *, bodies: bool = False) -> list[str]:
    found = []
    for item in items:
        kind = kind_label(item.kind)
        found.append(f"- [{item.short_id}] ({_standing(item)}) {kind}: {inert(item.title)}")
        if scope := phrases.scope(item):
            found[-1] += f" ({inert(shorten(scope, _BODY_CHARACTERS))})"
        if bodies and item.body:
            found.append(f"  > {inert(shorten(item.body, _BODY_CHARACTERS))}")
    return found


def report(store: Store, captured: Captured) -> str:
    page = []
    for heading, ids in (
        ("Recorded", captured.new),
        ("Already known", captured.merged),
        ("Not recorded, since it was turned down before", captured.gone),
    ):
        if ids:
            page += [f"{heading}: {plural(len(ids), 'item')}.", *lines(store.items(ids[:_LISTED]))]
    if any(item.conflicts_with for item in store.items(captured.new)):
        page.append("What a person confirmed stays in force until a person decides otherwise.")
    page += [f"Left out {inert(str(refusal))}" for refusal in captured.refused[:_LISTED]]
    page += map(inert, captured.warnings)
    return "\n".join([*(page or ["Nothing was recorded."]), waiting(store)])


def waiting(store: Store) -> str:
    count = shelves.count_waiting(store.db)
    if not count:
        return "Nothing waits for review."
    return f"{plural(count, 'item')} to review; the person can run `mneia` in a terminal."


def _standing(item: Item) -> str:
    if not item.is_live:
        return item.status
    marks = ["unreviewed"]
    if item.source == INSTRUCTIONS:
        marks = [f"instruction file {inert(item.file or '')}"]
    elif item.confirmed:
        marks = [_VOUCHED[item.confirmed.role]]
    marks += ["disputed"] if item.status == "disputed" else []
    marks += ["may be stale"] if item.doubt else []
    marks += [f"contradicts {other[: len(item.short_id)]}" for other in item.conflicts_with]
    return ", ".join(marks)


MAX_RESULTS = 50
MAX_ITEMS = 200


def mneia_rehydrate(
    context: Context[str | None],
    task: Annotated[Text, described("string", "What you are about to do.")],
    token_budget: Annotated[int | None, described("integer", "Default 2500.")] = None,
    project: Project = "",
) -> str:
    """Get this project's constraints, decisions and dead ends that bear on a task."""
    with calling(context, project) as caller:
        store, root = caller.store, caller.store.binding.root
        request = Request(
            caller.without_private(task),
            token_budget,
            branch=git.branch(root),
            files=git.changed_files(root),
            client=caller.client,
        )
        pack = brief.deliver(
            store.db,
            store.binding,
            request,
            caller.actor,
            client=caller.client,
            session=caller.session,
        )
        return brief.text_of(pack)


def mneia_search(
    context: Context[str | None],
    text: Annotated[str, described("string", "Words, or a question.")],
    limit: Annotated[int | None, described("integer", "Default 10.")] = None,
    project: Project = "",
) -> str:
    """Search this project's memory. The best match comes first."""
    with calling(context, project) as caller:
        if limit is not None and limit < 1:
            raise UsageError("The limit is below 1.", f"Give a number from 1 to {MAX_RESULTS}.")
        limit = min(limit or 10, MAX_RESULTS)
        found = caller.store.items(find(caller.store, text, 4 * limit))
        confirmed_only = Request().confirmed_only
        found = [i for i in found if i.confirmed or not (confirmed_only or i.guess)][:limit]
        return "\n".join(lines(found, bodies=True)) or "Nothing matches."


def mneia_assert(
    context: Context[str | None],
    kind: Kind,
    title: Title,
    body: Body = "",
    load_bearing: LoadBearing = None,
    quote: Quote = "",
    supersedes: Supersedes = "",
    paths: Paths = None,
    commands: Commands = None,
    on_branch: OnBranch = "",
    expires: Expires = "",
    personal: Personal = None,
    project: Project = "",
) -> str:
    """Record a correction, rule, decision or dead end that outlasts this task, for review."""
    item = {"kind": kind, "title": title, "body": body, "load_bearing": load_bearing}
    item |= {"paths": paths, "commands": commands, "on_branch": on_branch}
    item |= {"expires": expires, "personal": personal}
    with calling(context, project) as caller:
        return _record(caller, [item | {"quote": quote, "supersedes": supersedes}], None)


def mneia_checkpoint(
    context: Context[str | None],
    items: Items,
    summary: Annotated[Text, described("string", "What the task achieved.")] = "",
    project: Project = "",
) -> str:
    """At the end of a task, record what a later session must know. Leave out routine steps."""
    with calling(context, project) as caller:
        if len(items) > MAX_ITEMS:
            raise BadInputError(
                f"There are {len(items):,} items; the limit is {MAX_ITEMS}.",
                "Keep those that a later session needs.",
            )
        return _record(caller, items, summary)


def mneia_handoff_create(
    context: Context[str | None],
    next_action: Annotated[str, described("string", "What should be done next.")],
    to: Annotated[Text, described("string", "The person or client that it is for.")] = "",
    project: Project = "",
) -> str:
    """Hand unfinished work to another session, with the memory that goes with it."""
    with calling(context, project) as caller:
        made = handoff.create(
            caller.store,
            caller.actor,
            caller.without_private(next_action),
            to=to,
            client=caller.client,
            session=caller.session,
        )
        sync_soon(caller.store)
        return made.text


def mneia_handoff_receive(
    context: Context[str | None],
    id: Annotated[Text, described("string", "Default: the newest one waiting.")] = "",
    project: Project = "",
) -> str:
    """Take up a handoff, with what has changed since it was made."""
    with calling(context, project) as caller:
        return handoff.pick_up(
            caller.store, caller.actor, id or None, client=caller.client, session=caller.session
        ).text


def _record(caller: Caller, items: list[Any], summary: str | None) -> str:
    """With a summary, even an empty one, this is the end of a task."""
    from mneia_tui.capture.submission import submit

    hand_in = partial(
        submit,
        caller.store,
        parse_items(items),
        caller.actor,
        client=caller.client,
        session=caller.session,
        trigger="manual" if summary is None else "task_boundary",
        summary=summary or "",
        whole=summary is not None,
    )
    try:
        captured = hand_in(transcript=caller.transcript)
    except BadInputError:
        captured = hand_in()  # An unreadable transcript costs the quotes their check, no more.
    return report(caller.store, captured)
