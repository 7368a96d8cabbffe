"""The review's verdicts as commands. Without a terminal they are recorded as a script's."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated, Literal

import typer

from mneia_cli import listing, options, output
from mneia_cli.options import AsJson
from mneia_tui.errors import UsageError
from mneia_tui.hooks import in_passing
from mneia_tui.memory import actor, trust
from mneia_tui.memory.item import KIND_NAMES, Item, Wording
from mneia_tui.memory.scope import clean, parse_kind
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Ruling, Verdicts, halves_at, merge_items, split_item
from mneia_tui.review import phrases
from mneia_tui.review.follow_up import follow_up
from mneia_tui.review.page import as_text

Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Ids, or unique starts of ids.")]
Reason = Annotated[str, typer.Option(help="Why, for the item's history.")]

Paths = Annotated[
    list[str] | None,
    typer.Option("--path", help='Holds for files that match this glob. Repeat it; "" clears.'),
]
Commands = Annotated[
    list[str] | None,
    typer.Option("--command", help='Holds for commands that start so. Repeat it; "" clears.'),
]
OnBranch = Annotated[str | None, typer.Option(help='Holds on this branch only; "" clears.')]
Expires = Annotated[str | None, typer.Option(help='Its last day, as 2027-01-31; "" clears.')]
Personal = Annotated[bool | None, typer.Option(help="Holds in all your projects; never shared.")]
Guard = Annotated[
    bool | None, typer.Option(help="Hold matching calls until the agent has read the item.")
]
Ask = Annotated[bool | None, typer.Option(help="A guard that puts each matching call to you.")]

_KIND_HELP = f"One of: {KIND_NAMES}."


def register(app: typer.Typer) -> None:
    for command in (confirm, reject, edit, undo, add, merge, split, retire, forget):
        app.command(rich_help_panel=options.VERDICTS)(command)


def confirm(
    ids: Ids,
    keep: Annotated[
        Literal["old", "new", "both", "neither"] | None,
        typer.Option(help="Which side of a conflict holds."),
    ] = None,
    fix: Annotated[
        bool, typer.Option("--fix", help="For a broken rule: have the agent put it right.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Vouch for items.

    Example: mneia confirm 4f2a 9c1d
    """

    def decide(verdicts: Verdicts, item_id: str) -> Ruling:
        if fix or verdicts.store.get(item_id).is_broken:
            return verdicts.settle_breach(item_id, fix=fix)
        return verdicts.choose(item_id, keep) if keep else verdicts.confirm(item_id)

    _each(ids, decide, as_json)


def reject(ids: Ids, reason: Reason = "", as_json: AsJson = False) -> None:
    """Turn items down. They come back only if you say them afresh.

    Example: mneia reject 4f2a --reason "only true of the old API"
    """
    _each(ids, lambda verdicts, item_id: verdicts.reject(item_id, reason), as_json)


def retire(ids: Ids, reason: Reason = "", as_json: AsJson = False) -> None:
    """Say that items no longer hold. They leave the brief and keep their history.

    Example: mneia retire 4f2a
    """
    _each(ids, lambda verdicts, item_id: verdicts.retire(item_id, reason), as_json)


def forget(ids: Ids, as_json: AsJson = False) -> None:
    """Erase items' words from the store, its briefs and its backups. There is no undo.

    Example: mneia forget 4f2a
    """
    _each(ids, Verdicts.forget, as_json)


def edit(
    item_id: Annotated[str, typer.Argument(metavar="ID")],
    title: Annotated[str | None, typer.Option(help="The new title.")] = None,
    body: Annotated[str | None, typer.Option(help="The new body.")] = None,
    kind: Annotated[str | None, typer.Option(help=_KIND_HELP)] = None,
    load_bearing: Annotated[
        bool | None, typer.Option(help="Whether later work goes wrong if it is wrong.")
    ] = None,
    paths: Paths = None,
    commands: Commands = None,
    on_branch: OnBranch = None,
    expires: Expires = None,
    personal: Personal = None,
    guard: Guard = None,
    ask: Ask = None,
    as_json: AsJson = False,
) -> None:
    """Reword an item and confirm it. With no option, opens it in $EDITOR.

    Example: mneia edit 4f2a --title "Store money as integer cents"
    """
    with _verdicts() as verdicts:
        old = verdicts.store.get(item_id).wording
        given: dict[str, object] = {"title": title, "body": body, "load_bearing": load_bearing}
        given |= {"paths": paths or None, "commands": commands or None, "on_branch": on_branch}
        given |= {"expires": expires, "personal": personal, "guard": ask or guard, "ask": ask}
        given["kind"] = None if kind is None else parse_kind(kind)
        changes = {name: value for name, value in given.items() if value is not None}
        new = Wording.from_json(old.to_json() | changes)
        if not changes:
            if as_json or not output.has_terminal():
                raise UsageError("There is nothing to change.", "Give --title, --body or --kind.")
            from mneia_cli.prompt import reword_in_editor

            new = reword_in_editor(old)
        if new.guard and not old.guard:
            _preview_guard(verdicts, new)
        _report(verdicts, [verdicts.edit(item_id, new)], as_json)


def merge(ids: Ids, as_json: AsJson = False) -> None:
    """Make several items one. The first takes over the others' evidence; one undo parts them.

    Example: mneia merge 4f2a 9c1d
    """
    with _verdicts() as verdicts:
        ruling = merge_items(verdicts, ids[0], ids[1:])
        _report(verdicts, [ruling, *(Ruling("retired", item) for item in ruling.others)], as_json)


def split(
    item_id: Annotated[str, typer.Argument(metavar="ID")],
    at: Annotated[
        str | None,
        typer.Option(metavar="WORDS", help="The second item's first words. Default: a clause's."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make two items of one. Both keep its evidence; one undo joins them.

    Example: mneia split 4f2a --at "never log"
    """
    with _verdicts() as verdicts:
        wording = verdicts.store.get(item_id).wording
        ruling = split_item(verdicts, item_id, halves_at(wording, at or ""))
        _report(verdicts, [ruling, Ruling("added", ruling.others[0])], as_json)


def undo(as_json: AsJson = False) -> None:
    """Take back the last verdict, whenever it was given.

    Example: mneia undo
    """
    with _verdicts() as verdicts:
        _report(verdicts, [verdicts.undo()], as_json)


def add(
    title: Annotated[str, typer.Argument(help="One sentence that stands alone.")],
    kind: Annotated[str, typer.Option(help=_KIND_HELP)],
    body: Annotated[str, typer.Option(help="Detail, such as the reason.")] = "",
    load_bearing: Annotated[
        bool, typer.Option("--load-bearing", help="Later work goes wrong if it is wrong.")
    ] = False,
    paths: Paths = None,
    commands: Commands = None,
    on_branch: OnBranch = None,
    expires: Expires = None,
    personal: Personal = None,
    guard: Guard = None,
    ask: Ask = None,
    as_json: AsJson = False,
) -> None:
    """Record and confirm one item.

    Example: mneia add "Never log card numbers" --kind constraint
    """
    from mneia_tui.capture import direct

    with _verdicts() as verdicts:
        wording = Wording(
            parse_kind(kind),
            title,
            body,
            load_bearing,
            paths=tuple(paths or ()),
            commands=tuple(commands or ()),
            on_branch=on_branch,
            expires=expires,
            personal=bool(personal),
            guard=bool(guard or ask),
            ask=bool(ask),
        )
        if wording.guard:
            _preview_guard(verdicts, wording)
        _report(verdicts, [direct.add(verdicts.store, verdicts.actor, wording)], as_json)


@contextmanager
def _verdicts() -> Iterator[Verdicts]:
    with Store.open() as store:
        yield Verdicts(store, actor.at_keyboard(store.binding.root, "command"))
        in_passing.after_deciding(store)


def _preview_guard(verdicts: Verdicts, wording: Wording) -> None:
    from mneia_tui.review.guard_preview import would_catch

    trust.check_guard(verdicts.actor, wording := clean(wording))
    if caught := would_catch(verdicts.store, wording):
        output.warn(as_text(caught))


def _each(ids: Sequence[str], verdict: Callable[[Verdicts, str], Ruling], as_json: bool) -> None:
    """One mistyped id leaves all the items as they were."""
    with _verdicts() as verdicts:
        with verdicts.as_one_step():
            whole_ids = dict.fromkeys(verdicts.store.get(prefix).id for prefix in ids)
            rulings = [verdict(verdicts, item_id) for item_id in whole_ids]
        verdicts.store.scrub_if_due()
        _report(verdicts, rulings, as_json)


def _report(verdicts: Verdicts, rulings: Sequence[Ruling], as_json: bool) -> None:
    said = [f"{ruling.item.short_id}  {phrases.outcome(ruling, 400)}" for ruling in rulings]
    notes = follow_up(verdicts.store, rulings)
    for ruling in rulings:
        notes += [
            f"It contradicts {rival.short_id}, which stands until a person chooses: {rival.title}"
            for rival in verdicts.store.items(ruling.item.conflicts_with)
            if ruling.outcome in ("referred", "edited", "confirmed")
        ]
        if ruling.outcome == "forgotten":
            twins = verdicts.store.titled(ruling.item.title)
            notes += [f"{twin.short_id} has had the same title, and is kept." for twin in twins]
    notes += [phrases.scope(r.item) for r in rulings[:1] if r.outcome in ("confirmed", "edited")]
    if not verdicts.actor.is_person:
        if any(ruling.outcome == "referred" and ruling.item.confirmed for ruling in rulings):
            notes.append("A person confirmed it, so it stands until a person agrees.")
        elif any(ruling.outcome in ("confirmed", "edited") for ruling in rulings):
            notes.append("Recorded as a script's verdict, since no person is at this terminal.")
    notes = list(dict.fromkeys(filter(None, notes)))
    data = listing.to_json(map(_as_left, rulings))
    data |= {"outcomes": [ruling.outcome for ruling in rulings], "notes": notes}
    output.emit(as_json, data, "\n".join(said + notes))


def _as_left(ruling: Ruling) -> Item:
    """A forgotten item's words must not live on in a script's log."""
    if ruling.outcome != "forgotten":
        return ruling.item
    blank = Wording(ruling.item.kind, "", load_bearing=ruling.item.load_bearing)
    return replace(ruling.item, **blank.wording_fields(), evidence=(), reason="", status="retired")
