"""The palette: every action, the themes and the readers, found by typing."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from textual.fuzzy import Matcher
from textual.widget import Widget

from mneia_tui.app.field import Field
from mneia_tui.app.keys import GROUPS, Keymap
from mneia_tui.app.lines import Row, Rows
from mneia_tui.app.overlays import Overlay
from mneia_tui.app.pane import Pane
from mneia_tui.capture import backfill
from mneia_tui.capture.extractors.routes import offers
from mneia_tui.errors import MneiaError
from mneia_tui.hooks import background
from mneia_tui.review import consent

_NOT_LISTED = {
    "palette",
    "use_model",
    "cheaper_model",
    "which",
    "fix_or_allow",
    *(action.id for action in GROUPS["Moving"]),
}


@dataclass(frozen=True, slots=True)
class Command:
    title: str
    run: Callable[[], object]
    about: str = ""
    key: str = ""


class Palette(Overlay):
    mode = "palette"

    def __init__(self, heading: str, commands: Iterable[Command], keys: Keymap) -> None:
        super().__init__(heading, (), keys)
        self._line = self.field = Field(f"Search for {heading.lower()}…")
        self._commands = self._found = list(commands)
        self._query = ""
        self._cursor = 0
        self._rows = Rows(self._row_at)

    def body(self) -> Sequence[Widget]:
        return self._line, self._rows

    def on_mount(self) -> None:
        self.set_focus(self._line)
        self._move(0)

    def on_text_area_changed(self) -> None:
        self._move(0)

    def on_rows_picked(self, picked: Rows.Picked) -> None:
        self._cursor = picked.index
        # As Enter, so that it takes its turn among the keys.
        self.app.simulate_key("enter")

    def action_down(self) -> None:
        self._move(1)

    def action_up(self) -> None:
        self._move(-1)

    async def action_run_command(self) -> None:
        self._move(0)
        if self._found:
            await self.action_close()
            if inspect.isawaitable(result := self._found[self._cursor].run()):
                await result

    async def action_cancel(self) -> None:
        await self.action_close()

    def _move(self, by: int) -> None:
        """Catch up with what was typed, then move the cursor."""
        if (query := self._line.text.strip()) != self._query:
            self._query, self._cursor, self._found = query, 0, self._matching(query)
        self._cursor = max(min(self._cursor + by, len(self._found) - 1), 0)
        self._rows.show(len(self._found), self._cursor)

    def _matching(self, query: str) -> list[Command]:
        if not query:
            return self._commands
        score = Matcher(query).match
        found = [command for command in self._commands if score(command.title)]
        return sorted(found, key=lambda command: -score(command.title))

    def _row_at(self, index: int) -> Row:
        command = self._found[index]
        return Row((f"{command.key:<6}", "accent"), command.title, flag=(command.about, "muted"))


async def open_palette(pane: Pane, tabs: Iterable[Command]) -> None:
    commands = [*_actions(pane), *tabs, *_settings(pane)]
    await pane.app.push_screen(Palette("Commands", commands, pane.host.keys))


def _actions(pane: Pane) -> Iterator[Command]:
    app = pane.host
    for group in GROUPS.values():
        for action in group:
            if action.works_in(pane.mode) and action.id not in _NOT_LISTED:
                run = partial(app.perform, action.id)
                yield Command(action.help, run, key=app.keys.display(action.id))


def _settings(pane: Pane) -> Iterator[Command]:
    app = pane.host
    themes = [Command(name, partial(setattr, app, "theme", name)) for name in app.available_themes]
    yield Command(
        "Theme",
        lambda: app.push_screen(Palette("Themes", themes, app.keys)),
        "Choose one; it is remembered",
    )
    with suppress(MneiaError):
        for offer in offers(None, {}):
            ask = partial(_offer, pane, offer.name)
            yield Command(f"Read sessions with {offer.name}", ask, "Says what is sent, and asks")
    yield Command(
        "Read sessions without a model",
        lambda: app.tell(consent.decline(), "good"),
        "Send nothing to any model",
    )


async def _offer(pane: Pane, name: str) -> None:
    root = pane.store.binding.root
    question = consent.Question(root, backfill.recent_sessions(pane.store))
    question.show(name)

    def accept() -> None:
        pane.host.tell(question.accept(pane.store), "good")
        background.start(root, "catch-up")

    # A key typed ahead of the offer is no consent. `ask` draws it before it returns.
    pane.host.drop_typed_ahead()
    await pane.ask(f"Let {question.offer.label} read your sessions?", question.page(), accept)
