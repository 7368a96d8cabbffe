"""The two ways to the review: the agent's `mneia_review`, and the person's `/mneia`."""

import json
from collections import Counter
from typing import Annotated

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import InputRequiredResult

from mneia_cli.mcp_server import forms, wording
from mneia_cli.mcp_server.arguments import Project, Text, described
from mneia_cli.mcp_server.caller import calling
from mneia_cli.mcp_server.forms import Sitting
from mneia_tui import clients
from mneia_tui.capture import unread
from mneia_tui.jobs import background
from mneia_tui.lifecycle import command
from mneia_tui.lifecycle.events import Event
from mneia_tui.memory.db import item_counts
from mneia_tui.memory.item import Item
from mneia_tui.memory.store import Store
from mneia_tui.text.plaintext import one_line, plural

_LISTED = 20
# A client may give up on a call that asks too many times. The SDK's does after ten.
_MOST_FORMS = 8
# The summary of a popup covers this many cards beyond the task's.
_WATCHED = 200


async def mneia_review(
    context: Context[str | None],
    id: Annotated[Text, described("string", "The item to put. Default: the first.")] = "",
    project: Project = "",
) -> str | InputRequiredResult:
    """List the items that wait for the person, and ask them about one if this client can."""

    def begin() -> Sitting:
        with calling(context, project) as caller:
            ids = [caller.store.get(id).id] if id else caller.store.queue(_LISTED)
            return Sitting(forms.cards_to_put(context, caller.store, ids)[:1], project)

    def end(sitting: Sitting) -> str:
        decided = zip(sitting.cards, sitting.outcomes, strict=False)
        page = [f"The person decided: [{card.item.short_id}] is {to}." for card, to in decided]
        page += map(one_line, sitting.warnings)
        if sitting.cards and not page:
            page.append("The person gave no verdict, so nothing was decided. Do not ask again.")
        with calling(context, project) as caller:
            queue = wording.lines(caller.store.items(caller.store.queue(_LISTED)))
            return "\n".join([*page, wording.waiting(caller.store), *queue])

    return await forms.put(context, begin, end)


async def mneia_command(
    context: Context[str | None], client: str, session: str, prompt: str, origin: str = ""
) -> str | InputRequiredResult:
    """For mneia's own hook. Never call it."""
    record = clients.find(client)
    if record is None or not command.is_typed(record, prompt):
        return ""
    try:
        with calling(context, "") as caller:
            event = Event(record, {"session_id": session}, origin)
            if event.is_answered_elsewhere(caller.store.binding, "command"):
                return ""
        line = await forms.put(
            context, lambda: _open(context, session), lambda sitting: _sum_up(context, sitting)
        )
    except ToolError as error:
        line = str(error)
    return json.dumps(command.refusal(record, line)) if isinstance(line, str) else line


def _open(context: Context[str | None], session: str) -> Sitting:
    """This task's cards, or else the earlier ones: in a popup if possible, or else as forms."""
    with calling(context, "") as caller:
        store = caller.store
        own = item_counts.waiting_from(store.db, session)
        ids = own or store.queue(_LISTED)
        before = store.items(dict.fromkeys([*ids, *store.queue(_WATCHED)]))
        popup = ids and command.open_popup(store.binding, session if own else None, wait=True)
        if popup == "open":
            return Sitting([], warnings=[command.IS_OPEN])
        if popup == "closed":
            return Sitting([], outcomes=[*filter(None, (_outcome(store, i) for i in before))])
        sitting = Sitting(forms.cards_to_put(context, store, ids[:_LISTED])[:_MOST_FORMS])
        if ids and not sitting.cards:
            sitting.warnings.append("Run `mneia` in a terminal.")
        if not own and unread.unread(store):
            background.start(store.binding.root, "catch-up")
            sitting.warnings.append("The last turns are being read: more cards may follow.")
        return sitting


def _outcome(store: Store, before: Item) -> str:
    """What became of a card while the app was open."""
    now = store.lookup(before.id)
    if now is None or not now.is_live:
        return now.status if now else "forgotten"
    if now.wording != before.wording:
        return "edited"
    return "confirmed" if now.confirmed != before.confirmed else ""


def _sum_up(context: Context[str | None], sitting: Sitting) -> str:
    if command.IS_OPEN in sitting.warnings:
        return command.IS_OPEN
    done = ", ".join(f"{count:,} {name}" for name, count in Counter(sitting.outcomes).items())
    with calling(context, "") as caller:
        waiting = item_counts.waiting(caller.store.db)
    rest = f"{plural(waiting, 'card')} waiting." if waiting else "Nothing waiting."
    if done or waiting:
        rest = f"{done or 'Nothing was decided'}. {rest}"
    return one_line(" ".join([rest, *sitting.warnings]))
