"""Cards as a client's own forms, one after another. Only the person's answer decides one."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from anyio.to_thread import run_sync
from mcp.server.mcpserver import Context
from mcp.types import ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult

from mneia_cli.mcp_server.caller import calling
from mneia_tui.errors import MneiaError
from mneia_tui.jobs import in_passing
from mneia_tui.memory.actor import Actor, user_name
from mneia_tui.memory.item import Evidence, Item, kind_label
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Ruling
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
        reasons = [card.why] if card.question == "stale" else _quotes(item)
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
