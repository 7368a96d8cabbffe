"""The command palette: what applies here, the tabs, the themes and the model routes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from textual.app import SystemCommand

from mneia_tui.app.keys import GROUPS
from mneia_tui.app.main import TABS, MneiaApp
from mneia_tui.capture import backfill
from mneia_tui.capture.extractors.routes import Offer, offers
from mneia_tui.errors import MneiaError
from mneia_tui.jobs import background
from mneia_tui.review import consent
from mneia_tui.review.page import BLANK, paragraph


def commands(app: MneiaApp) -> Iterator[SystemCommand]:
    for name, group in GROUPS.items():
        for action in group if name != "Moving" else ():
            if action.works_in(app.pane.mode) and action.id not in (
                "palette",
                "use_model",
                "which",
            ):
                keys = f"Key: {app.keys.display(action.id)}"
                yield SystemCommand(action.help, keys, partial(app.perform, action.id))
    for name in TABS:
        if name != app.pane.NAME:
            yield SystemCommand(f"Go to {name}", "Open that tab", partial(app.show_tab, name))
    yield SystemCommand("Theme", "Choose one; it is remembered", app.action_change_theme)
    with suppress(MneiaError):
        for offer in offers():
            title = f"Extract with {offer.name}"
            yield SystemCommand(title, "Says what is sent, and asks", partial(_offer, app, offer))
    offline = partial(_choose, app, consent.decline)
    yield SystemCommand("Extract offline", "Send nothing to any model", offline)


async def _offer(app: MneiaApp, offer: Offer) -> None:
    estimate = consent.estimate(backfill.recent_sessions(app.store))
    page = [paragraph(offer.sends), BLANK, paragraph(f"{estimate} {offer.cost}")]
    accept = partial(_choose, app, partial(_accept, app, offer))
    await app.pane.ask(f"Let {offer.label} read your sessions?", page, accept)


def _accept(app: MneiaApp, offer: Offer) -> str:
    said = consent.accept(offer, app.store)
    background.start(app.store.binding.root, "catch-up")
    return said


def _choose(app: MneiaApp, choice: Callable[[], str]) -> None:
    try:
        app.tell(choice(), "good")
    except MneiaError as error:
        app.report(error)
