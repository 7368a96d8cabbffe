"""The two ways to the review: the agent's `mneia_review`, and the person's `/mneia`."""

import json
from typing import Annotated

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import InputRequiredResult

from mneia_cli.mcp_server import forms, wording
from mneia_cli.mcp_server.arguments import Project, Text, described
from mneia_cli.mcp_server.caller import calling
from mneia_cli.mcp_server.forms import Sitting
from mneia_tui import clients
from mneia_tui.base import clock
from mneia_tui.capture import progress
from mneia_tui.clients import Client
from mneia_tui.lifecycle import command, notices, stop
from mneia_tui.lifecycle.events import Event
from mneia_tui.memory import entry_types
from mneia_tui.memory.db import item_counts, journal_rows
from mneia_tui.memory.store import Store
from mneia_tui.review import phrases
from mneia_tui.text.plaintext import one_line

_LISTED = 20
# A client may give up on a call that asks too many times. The SDK's does after ten.
_MOST_FORMS = 8
# How long a form waits for the task's cards to be written.
_READING_SECONDS = 90
_POLL_SECONDS = 0.1


async def mneia_review(
    context: Context[str | None],
    id: Annotated[Text, described("string", "The item to put. Default: the first.")] = "",
    project: Project = "",
) -> str | InputRequiredResult:
    """List the cards that wait for the person, and ask them about one if this client can."""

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
            context,
            lambda: _open(context, record, session),
            lambda sitting: _sum_up(context, sitting, client, session),
        )
    except ToolError as error:
        line = str(error)
    return json.dumps(command.refusal(record, line)) if isinstance(line, str) else line


def _open(context: Context[str | None], client: Client, session: str) -> Sitting:
    """This task's cards, or else the earlier ones: in a popup if possible, or else as forms."""
    with calling(context, "") as caller:
        store = caller.store
        read = stop.read_now if client.mcp_environment == "inherited" else stop.wait_for_reader
        transcript = read(store.binding, client.name, session)

        def own() -> list[str]:
            return item_counts.waiting_from(store.db, session)

        def is_reading() -> bool:
            return bool(transcript) and progress.is_reading(store.binding, transcript)

        # The app opens at once and shows the reading. Later, it would take keys meant for a prompt.
        is_about_task = is_reading() or own()
        if is_about_task or store.queue(1):
            seq = journal_rows.last_seq(store.db)
            popup = command.open_popup(store.binding, session if is_about_task else None, wait=True)
            if popup == "open":
                return Sitting([], warnings=[command.IS_OPEN])
            if popup == "closed":
                return Sitting([], outcomes=_decided_in_the_app(store, seq))
        clock.wait_until(lambda: not is_reading() or own(), _READING_SECONDS, _POLL_SECONDS)
        ids = own()
        if is_earlier := not (ids or is_reading()):
            ids = store.queue(_LISTED)
        cards = forms.cards_to_put(context, store, ids[:_LISTED])[:_MOST_FORMS]
        sitting = Sitting(cards, is_earlier=is_earlier)
        if ids and not sitting.cards:
            sitting.warnings.append("Run `mneia` in a terminal.")
        return sitting


def _decided_in_the_app(store: Store, after: int) -> list[str]:
    entries = [e for e in journal_rows.after(store.db, after) if e.actor.via == "app"]
    undone = {entry.data["entry"] for entry in entries if entry.type == entry_types.UNDONE}
    verdicts = (e for e in entries if e.type in entry_types.STANCES and e.id not in undone)
    last = {entry.item: entry for entry in verdicts}.values()
    return [entry_types.of(entry).label for entry in last if entry.data["status"] != "pending"]


def _sum_up(context: Context[str | None], sitting: Sitting, client: str, session: str) -> str:
    if command.IS_OPEN in sitting.warnings:
        return command.IS_OPEN
    with calling(context, "") as caller:
        waiting = item_counts.waiting(caller.store.db)
        unread = notices.of_reading(caller.store.binding, client, session)
    said = [phrases.summary(sitting.outcomes, waiting), *sitting.warnings, *unread]
    if waiting and not sitting.outcomes:
        said.insert(0, "Nothing was decided.")
    return one_line(" ".join(said))
