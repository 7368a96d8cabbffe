"""`mneia_review`. The agent can put a card to the person; only the person's answer decides it."""

from typing import Annotated, Literal

from mcp.server.mcpserver import AcceptedElicitation, Context, Elicit, ElicitationResult, Resolve
from pydantic import BaseModel, Field

from mneia_cli.mcp_server import wording
from mneia_cli.mcp_server.arguments import Project, Text, described
from mneia_cli.mcp_server.caller import calling
from mneia_tui.jobs.background import sync_soon
from mneia_tui.memory.actor import Actor, user_name
from mneia_tui.memory.item import Item, Wording, kind_label
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Choice, Ruling, Verdicts
from mneia_tui.recall.overflow import overflow_warning
from mneia_tui.review.card import Card
from mneia_tui.text.plaintext import one_line, shorten

_LISTED = 20
_CHOICES: dict[str, Choice] = {"keep old": "old", "take new": "new", "keep both": "both"}
_SPEAKERS = {"user": "You said", "assistant": "The assistant said"}


# No answer has a default, so a form that is accepted untouched decides nothing.
class Answer(BaseModel):
    verdict: str


class Verdict(Answer):
    verdict: Literal["confirm", "reject", "skip"] = Field(title="Verdict")


class StaleVerdict(Answer):
    verdict: Literal["still true", "retire", "skip"] = Field(title="Verdict")


class ConflictVerdict(Answer):
    verdict: Literal["keep old", "take new", "keep both", "skip"] = Field(title="Verdict")


_FORMS = {"candidate": Verdict, "stale": StaleVerdict, "conflict": ConflictVerdict}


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
    verdicts = Verdicts(store, Actor(user_name(store.binding.root), "elicitation"))
    with store.transaction():
        fresh = Card.load(store, shown.item.id)
        if fresh is None or fresh.question != shown.question or not fresh.asks_the_same_as(shown):
            return "The item changed while it was on show, so nothing was decided."
        ruling = _rule(verdicts, shown.item.id, verdict)
    sync_soon(store)
    said = f'The person chose "{verdict}": [{ruling.item.short_id}] is {ruling.outcome}.'
    return one_line(f"{said} {overflow_warning(store, ruling)}")


def _rule(verdicts: Verdicts, item_id: str, verdict: str) -> Ruling:
    if verdict in _CHOICES:
        return verdicts.choose(item_id, _CHOICES[verdict])
    if verdict in ("confirm", "still true"):
        return verdicts.confirm(item_id)
    if verdict == "skip":
        return verdicts.skip(item_id)
    return verdicts.retire(item_id) if verdict == "retire" else verdicts.reject(item_id)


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
