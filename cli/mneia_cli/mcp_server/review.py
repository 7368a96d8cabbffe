"""`mneia_review`. The agent can put a card to the person; only the person's answer decides it."""

from typing import Annotated, Any, Literal

from mcp.server.mcpserver import AcceptedElicitation, Context, Elicit, ElicitationResult, Resolve
from pydantic import BaseModel, Field, create_model

from mneia_cli.mcp_server import wording
from mneia_cli.mcp_server.arguments import Project, Text, described
from mneia_cli.mcp_server.caller import calling
from mneia_tui.errors import RefusedError
from mneia_tui.jobs.background import sync_soon
from mneia_tui.memory.actor import Actor, user_name
from mneia_tui.memory.item import Item, Wording, kind_label
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Ruling
from mneia_tui.review.actions import CARD_ACTIONS, Action
from mneia_tui.review.card import Card
from mneia_tui.review.session import Review
from mneia_tui.text.plaintext import one_line, shorten

_LISTED = 20
_SPEAKERS = {"user": "You said", "assistant": "The assistant said"}


# No answer has a default, so a form that is accepted untouched decides nothing.
class Answer(BaseModel):
    verdict: str


def _offered(question: str) -> dict[str, Action]:
    return {a.label: a for a in CARD_ACTIONS if a.in_form and a.is_shown_in(question)}


def _form(question: str) -> type[Answer]:
    labels: Any = Literal[tuple(_offered(question))]
    return create_model("Verdict", __base__=Answer, verdict=(labels, Field(title="Verdict")))


_FORMS = {question: _form(question) for question in ("candidate", "stale", "conflict")}


def _card(context: Context[str | None], id: str, project: str) -> Card | None:
    """The card to put, if this client can ask. A dispute between people is left to the app."""
    with calling(context, project) as caller:
        ids = [caller.store.get(id).id] if id else caller.store.queue(_LISTED)
        ways = context.client_capabilities.elicitation if context.client_capabilities else None
        if ways is None or (ways.form is None and ways.url is not None):
            return None
        cards = filter(None, (Card.load(caller.store, item_id) for item_id in ids))
        return next((c for c in cards if c.question in _FORMS and not c.item.sides), None)


def _ask(card: Annotated[Card | None, Resolve(_card)]) -> Elicit[Answer] | None:
    return Elicit(_question(card), _FORMS[card.question]) if card else None


def mneia_review(
    context: Context[str | None],
    card: Annotated[Card | None, Resolve(_card)],
    answer: Annotated[ElicitationResult[Answer], Resolve(_ask)],
    id: Annotated[Text, described("string", "The item to put. Default: the first.")] = "",
    project: Project = "",
) -> str:
    """List the items that wait for the person, and ask them about one if this client can."""
    with calling(context, project) as caller:
        store, page = caller.store, []
        if card and isinstance(answer, AcceptedElicitation):
            page.append(_decide(store, card, answer.data.verdict))
        elif card:
            page.append("The person gave no verdict, so nothing was decided. Do not ask again.")
        queue = wording.lines(store.items(store.queue(_LISTED)))
        return "\n".join([*page, wording.waiting(store), *queue])


def _decide(store: Store, shown: Card, verdict: str) -> str:
    review = Review(store, Actor(user_name(store.binding.root), "elicitation"), limit=1)
    review.resume_at(shown)
    call = _offered(shown.question)[verdict].call
    assert call
    try:
        ruling = call(review)
    except RefusedError as error:
        return error.message
    assert isinstance(ruling, Ruling)
    sync_soon(store)
    said = f'The person chose "{verdict}": [{ruling.item.short_id}] is {ruling.outcome}.'
    return one_line(f"{said} {review.warning}")


def _question(card: Card) -> str:
    """It holds no "minutes ago": the SDK asks again when the words change before the answer."""
    page = [line for old in card.rivals for line in _side("Old", old.wording)]
    label = "New" if card.rivals else kind_label(card.item.kind).capitalize()
    page += [*_side(label, card.item.wording), *_source(card.item), one_line(card.why)]
    return "\n".join(page)


def _side(label: str, words: Wording) -> list[str]:
    return [f"{label}: {one_line(words.title)}", *([one_line(words.body)] if words.body else [])]


def _source(item: Item) -> list[str]:
    found = next((evidence for evidence in item.evidence if evidence.verified), None)
    if found is None:
        return ["No quote for this was found in a transcript."]
    who = _SPEAKERS.get(found.speaker or "", "The transcript says")
    return [f"{who}: “{shorten(one_line(found.quote), 400)}”"]
