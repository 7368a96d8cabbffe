"""The two ways to the review: the agent's `mneia_review`, and the person's `/mneia`."""

from __future__ import annotations

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from anyio.to_thread import run_sync
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult

from mneia_cli.mcp_server import tools
from mneia_cli.mcp_server.caller import calling
from mneia_cli.mcp_server.tools import Project, Text, described
from mneia_tui import clients
from mneia_tui.base import clock
from mneia_tui.capture import progress
from mneia_tui.clients import Client
from mneia_tui.errors import MneiaError
from mneia_tui.hooks import in_passing, notices, stop
from mneia_tui.hooks.event import Event
from mneia_tui.memory.actor import Actor, user_name
from mneia_tui.memory.db import journal_rows, shelves
from mneia_tui.memory.entries import STANCES, UNDONE, of
from mneia_tui.memory.item import Evidence, Item, kind_label
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Ruling
from mneia_tui.review import phrases
from mneia_tui.review.actions import CARD_ACTIONS, Action
from mneia_tui.review.card import Card
from mneia_tui.review.session import Review
from mneia_tui.text.plaintext import one_line, shorten

# The first choice, because Codex selects that one and a stray Enter submits it.
_LATER = "later"
_SPEAKERS = {"user": "You said", "assistant": "The assistant said"}
# From this version on, a call ends with its question, and the client calls again with the answer.
_ASKS_IN_ROUNDS = "2026-07-28"


@dataclass
class Sitting:
    cards: list[Card]
    project: str = ""
    # The task left no cards, so these come from other ones.
    is_earlier: bool = False
    position: int = 0
    # What became of each card that was decided, such as "confirmed".
    outcomes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


_unanswered: dict[str, Sitting] = {}


def cards_to_put(context: Context[str | None], store: Store, ids: list[str]) -> list[Card]:
    """Empty if this client cannot ask. A dispute between people is left to the app."""
    ways = context.client_capabilities.elicitation if context.client_capabilities else None
    if ways is None or (ways.form is None and ways.url is not None):
        return []
    cards = filter(None, (Card.load(store, item_id) for item_id in ids))
    return [card for card in cards if card.question != "decided" and not card.item.sides]


async def put(
    context: Context[str | None], begin: Callable[[], Sitting], end: Callable[[Sitting], str]
) -> str | InputRequiredResult:
    """Ask about each card until the person leaves. `begin` and `end` may use the store."""
    if sitting := _unanswered.pop(context.request_state or "", None):
        answer = (context.input_responses or {}).get("card")
        await run_sync(_take, context, sitting, answer)
    else:
        sitting = await run_sync(begin)
    while sitting.position < len(sitting.cards):
        message, schema = _message(sitting.cards[sitting.position]), _schema(sitting)
        if (context.protocol_version or "") >= _ASKS_IN_ROUNDS:
            _unanswered[state := secrets.token_hex()] = sitting
            form = ElicitRequestFormParams(message=message, requested_schema=schema)
            questions: dict[str, Any] = {"card": ElicitRequest(params=form)}
            return InputRequiredResult(input_requests=questions, request_state=state)
        answer = await context.session.elicit_form(message, schema, context.request_id)
        await run_sync(_take, context, sitting, answer)
    return await run_sync(end, sitting)


def _offered(card: Card) -> dict[str, Action]:
    return {a.label: a for a in CARD_ACTIONS if a.in_form and a.is_shown_in(card.question)}


def _schema(sitting: Sitting) -> dict[str, Any]:
    card = sitting.cards[sitting.position]
    choices = [_LATER, *(label for label in _offered(card) if label != "skip")]
    noun = "Earlier card" if sitting.is_earlier else "Card"
    heading = f"{noun} {sitting.position + 1} of {len(sitting.cards)}"
    # Claude Code keeps the choices folded until a key is pressed.
    verdict = {"type": "string", "title": heading, "description": " · ".join(choices)}
    fields: dict[str, Any] = {"verdict": verdict | {"enum": choices}}
    if card.question == "candidate":
        # Codex puts fields in the order of their names, and the verdict must come first.
        fields["wording"] = {
            "type": "string",
            "title": "Title",
            "description": "Enter keeps it. Type to reword what you confirm.",
            "default": card.item.title,
        }
    return {"type": "object", "properties": fields, "required": ["verdict"]}


def _take(context: Context[str | None], sitting: Sitting, answer: object) -> None:
    if not isinstance(answer, ElicitResult) or answer.action != "accept":
        sitting.position = len(sitting.cards)
        return
    shown, fields = sitting.cards[sitting.position], answer.content or {}
    sitting.position += 1
    action = _offered(shown).get(str(fields.get("verdict")))
    if action is None or action.call is None:
        return
    title = one_line(str(fields.get("wording") or ""))
    with calling(context, sitting.project) as caller:
        store = caller.store
        review = Review(store, Actor(user_name(store.binding.root), "elicitation"), limit=1)
        review.resume_at(shown)
        try:
            if action.label == "confirm" and title not in ("", one_line(shown.item.title)):
                ruling: object = review.edit(replace(shown.item.wording, title=title))
            else:
                ruling = action.call(review)
        except MneiaError as error:
            sitting.warnings.append(error.message)
            return
        assert isinstance(ruling, Ruling)
        sitting.outcomes.append(ruling.outcome)
        sitting.warnings += filter(None, [review.warning])
        in_passing.after_deciding(store)


def _message(card: Card) -> str:
    """Claude Code may show only the first three lines, so those must be enough to decide on."""
    item = card.item
    if card.rivals:
        old = "; ".join(rival.title for rival in card.rivals)
        page = [f"Old: {old}", f"New: {item.title}", *_quotes(item), item.body]
        page += [f"Old, in full: {rival.body}" for rival in card.rivals if rival.body]
    else:
        reasons = [card.why] if card.question in ("stale", "broken") else _quotes(item)
        reasons += item.doubt.detail.splitlines() if item.doubt and item.is_broken else []
        page = [f"{kind_label(item.kind).capitalize()}: {item.title}", item.body, *reasons]
    return "\n".join(one_line(line) for line in page if line)


def _quotes(item: Item) -> list[str]:
    """Two, because the person's may be only a "yes" to the other."""
    found = [_quote(evidence) for evidence in item.evidence if evidence.verified]
    return found[:2] or ["No quote for this was found in a transcript."]


def _quote(evidence: Evidence) -> str:
    who = _SPEAKERS.get(evidence.speaker or "", "The transcript says")
    if evidence.shared_by and evidence.speaker == "user":
        who = f"{evidence.shared_by} said"
    return f"{who}: “{shorten(one_line(evidence.quote), 400)}”"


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
            return Sitting(cards_to_put(context, caller.store, ids)[:1], project)

    def end(sitting: Sitting) -> str:
        decided = zip(sitting.cards, sitting.outcomes, strict=False)
        page = [f"The person decided: [{card.item.short_id}] is {to}." for card, to in decided]
        page += map(one_line, sitting.warnings)
        if sitting.cards and not page:
            page.append("The person gave no verdict, so nothing was decided. Do not ask again.")
        with calling(context, project) as caller:
            queue = tools.lines(caller.store.items(caller.store.queue(_LISTED)))
            return "\n".join([*page, tools.waiting(caller.store), *queue])

    return await put(context, begin, end)


async def mneia_command(
    context: Context[str | None], client: str, session: str, prompt: str, origin: str = ""
) -> str | InputRequiredResult:
    """For mneia's own hook. Never call it."""
    record = clients.find(client)
    if record is None or (words := stop.typed_words(record, prompt)) is None:
        return ""
    try:
        with calling(context, "") as caller:
            event = Event(record, {"session_id": session}, origin)
            if event.is_answered_elsewhere(caller.store.binding, "command"):
                return ""
        line = await put(
            context,
            lambda: _open(context, record, session, words),
            lambda sitting: _sum_up(context, sitting, client, session),
        )
    except ToolError as error:
        line = str(error)
    return json.dumps(stop.refusal(record, line)) if isinstance(line, str) else line


def _open(context: Context[str | None], client: Client, session: str, words: str) -> Sitting:
    """This task's cards, or else the earlier ones: in a popup if possible, or else as forms."""
    with calling(context, "") as caller:
        store = caller.store
        if known := stop.take_words(store.binding, client.name, session, words):
            return Sitting([], warnings=[known])
        read = stop.read_now if client.mcp_environment == "inherited" else stop.wait_for_reader
        transcript = read(store.binding, client.name, session)

        def own() -> list[str]:
            return shelves.waiting_from(store.db, session)

        def is_reading() -> bool:
            return bool(transcript) and progress.is_reading(store.binding, transcript)

        # The app opens at once and shows the reading. Later, it would take keys meant for a prompt.
        is_about_task = is_reading() or own()
        if is_about_task or store.queue(1):
            seq = journal_rows.last_seq(store.db)
            popup = stop.open_popup(store.binding, session if is_about_task else None, wait=True)
            if popup == "open":
                return Sitting([], warnings=[stop.IS_OPEN])
            if popup == "closed":
                return Sitting([], outcomes=_decided_in_the_app(store, seq))
        clock.wait_until(lambda: not is_reading() or own(), _READING_SECONDS, _POLL_SECONDS)
        ids = own()
        if is_earlier := not (ids or is_reading()):
            ids = store.queue(_LISTED)
        cards = cards_to_put(context, store, ids[:_LISTED])[:_MOST_FORMS]
        sitting = Sitting(cards, is_earlier=is_earlier)
        if ids and not sitting.cards:
            sitting.warnings.append("Run `mneia` in a terminal.")
        return sitting


def _decided_in_the_app(store: Store, after: int) -> list[str]:
    entries = [e for e in journal_rows.after(store.db, after) if e.actor.via == "app"]
    undone = {entry.data["entry"] for entry in entries if entry.type == UNDONE}
    verdicts = (e for e in entries if e.type in STANCES and e.id not in undone)
    last = {entry.item: entry for entry in verdicts}.values()
    return [of(entry).label for entry in last if entry.data["status"] != "pending"]


def _sum_up(context: Context[str | None], sitting: Sitting, client: str, session: str) -> str:
    if stop.IS_OPEN in sitting.warnings:
        return stop.IS_OPEN
    with calling(context, "") as caller:
        waiting = shelves.count_waiting(caller.store.db)
        unread = notices.of_reading(caller.store.binding, client, session)
    said = [phrases.summary(sitting.outcomes, waiting), *sitting.warnings, *unread]
    if waiting and not sitting.outcomes:
        said.insert(0, "Nothing was decided.")
    return one_line(" ".join(said))
