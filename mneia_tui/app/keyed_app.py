"""An app that routes every key itself.

Textual passes keys down to the focused widget through queues, so in a burst they overtake each
other and land in the wrong place. Here each key is dealt with completely, by the mode that the
one before it left, before the next is looked at.
"""

from __future__ import annotations

import inspect
import sqlite3
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol, TypeVar

from textual import events
from textual.app import App
from textual.message import Message
from textual.theme import BUILTIN_THEMES

from mneia_tui.app.escape import keep_escape_in_bursts
from mneia_tui.app.keys import ACTIONS, Keymap
from mneia_tui.app.widgets.bars import KeyLine, Notice
from mneia_tui.base import settings
from mneia_tui.errors import BadInputError, MneiaError, RefusedError, StoreError
from mneia_tui.memory.db import database
from mneia_tui.review.actions import Action
from mneia_tui.review.page import Tone

if TYPE_CHECKING:
    from mneia_tui.app.widgets.field import Field

_Result = TypeVar("_Result")


class Front(Protocol):
    """Whatever has the keyboard. Its `action_ID` methods carry out the table's actions."""

    @property
    def mode(self) -> str: ...

    @property
    def field(self) -> Field | None: ...


class KeyedApp(App[_Result], inherit_bindings=False):
    CSS_PATH = "mneia.tcss"
    AUTO_FOCUS = None
    TITLE = "mneia"

    def __init__(self) -> None:
        super().__init__()
        keep_escape_in_bursts()
        self.animation_level = "none"
        self.notice = Notice()
        self.key_line = KeyLine()
        self.keys = Keymap()
        # The key that is being dealt with, or the last one.
        self.last_key = events.Key("", None)
        self._deaf_before = 0.0
        try:
            chosen = settings.load()
            self.keys = Keymap(chosen.get("keys"))
            self.theme = parse_theme(chosen.get("app", {})) or self.theme
        except MneiaError as error:
            self.tell(str(error), "bad")

    @property
    def front(self) -> Front | None:
        """None while one of Textual's own screens, such as the palette, has the keyboard."""
        raise NotImplementedError

    def redraw(self) -> None:
        if self.front:
            self.key_line.show(self.keys.shown(self.front.mode))

    def tell(self, text: str, tone: Tone = "muted") -> None:
        self.notice.show(text, tone)

    async def on_event(self, event: events.Event) -> None:
        is_input = isinstance(event, events.Key | events.Paste) and not event.is_forwarded
        if not is_input or (front := self.front) is None:
            return await super().on_event(event)
        if event.time < self._deaf_before:
            return None
        if isinstance(event, events.Paste):
            # Outside a field, pasted text must never be taken for verdicts.
            return front.field.type(event.text) if front.field else None
        if isinstance(event, events.Key):
            await self._route(event, front)
        return None

    async def perform(self, action_id: str) -> None:
        self.tell("")
        try:
            result = self.handler(ACTIONS[action_id])()
            if inspect.isawaitable(result):
                await result
        except (MneiaError, sqlite3.Error) as error:
            self.report(error)
        self.redraw()

    def handler(self, action: Action) -> Callable[[], object]:
        name = f"action_{action.id}"
        return getattr(self.front, name, None) or getattr(self, name)

    def report(self, error: MneiaError | sqlite3.Error) -> None:
        error = database.explain(error) if isinstance(error, sqlite3.Error) else error
        self.tell(str(error), "bad")
        if isinstance(error, StoreError | RefusedError):
            # Keys typed ahead were meant for the next card, and this one is still on show.
            self._deaf_before = Message().time

    async def _route(self, event: events.Key, front: Front) -> None:
        self.last_key = event
        is_text = event.is_printable and not event.key.startswith(("alt+", "ctrl+", "super+"))
        character = event.character if is_text else None
        if event.key in ("ctrl+c", "ctrl+q"):
            await self.perform("cancel" if front.mode in ("edit", "line") else "quit")
        elif action := self.keys.find(front.mode, event.key, character):
            await self.perform(action.id)
        elif front.field and character:
            front.field.type(character)
        elif front.field:
            await front.field.press(event.key)
        elif event.key == "ctrl+z":
            self.action_suspend_process()


def parse_theme(table: object) -> str | None:
    theme = table.get("theme") if isinstance(table, dict) else ""
    if theme is None or (isinstance(theme, str) and theme in BUILTIN_THEMES):
        return theme
    raise BadInputError(
        f"app.theme in {settings.path()} is not a theme.",
        f"Use one of: {', '.join(BUILTIN_THEMES)}.",
    )
