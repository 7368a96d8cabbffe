"""An app that routes every key itself, and its themes."""

from __future__ import annotations

import inspect
import sqlite3
import sys
import unicodedata
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol, TypeVar

from textual import events
from textual.app import App
from textual.driver import Driver
from textual.message import Message
from textual.theme import BUILTIN_THEMES, Theme

from mneia_tui.app.bars import KeyLine, Notice
from mneia_tui.app.keys import ACTIONS, Keymap
from mneia_tui.base import settings
from mneia_tui.errors import BadInputError, MneiaError, RefusedError, StoreError
from mneia_tui.memory.db import database
from mneia_tui.review.actions import Action
from mneia_tui.review.page import Tone

if TYPE_CHECKING:
    from mneia_tui.app.field import Field

DARK = Theme(
    "mneia-dark",
    primary="#6f9bff",
    secondary="#2fc1bd",
    accent="#b888ff",
    warning="#f2a93b",
    error="#f25f70",
    success="#55c97a",
    foreground="#dfe3ee",
    background="#12141c",
    surface="#1b1e2a",
    panel="#242939",
)
LIGHT = Theme(
    "mneia-light",
    primary="#2f6bff",
    secondary="#00a8a8",
    accent="#a04dff",
    warning="#e88400",
    error="#f0344f",
    success="#17a84b",
    foreground="#1f2433",
    background="#fbfaf7",
    surface="#efede7",
    panel="#e4e2dc",
    dark=False,
)
THEME_NAMES = (DARK.name, LIGHT.name, *BUILTIN_THEMES)


_Result = TypeVar("_Result")
# By the first word of a letter's name in Unicode. Any other script goes by that word.
_LAYOUTS = {
    "CYRILLIC": "Russian or another Cyrillic layout",
    "CJK": "a Chinese or Japanese input method",
    "HIRAGANA": "a Japanese input method",
    "KATAKANA": "a Japanese input method",
    "HANGUL": "a Korean layout",
    "FULLWIDTH": "full-width input",
}


class Front(Protocol):
    """Whatever has the keyboard. Its `action_ID` methods carry out the table's actions."""

    @property
    def mode(self) -> str: ...

    @property
    def field(self) -> Field | None: ...


class KeyedApp(App[_Result], inherit_bindings=False):
    CSS_PATH = "mneia.tcss"
    AUTO_FOCUS = None
    ENABLE_COMMAND_PALETTE = False
    TITLE = "mneia"

    def __init__(self) -> None:
        super().__init__()
        self.animation_level = "none"
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        # Assigning to `theme` would parse every style sheet twice before the first frame.
        self.set_reactive(KeyedApp.theme, DARK.name)
        self.stylesheet.set_variables(self.get_css_variables())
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

    def get_driver_class(self) -> type[Driver]:
        if sys.platform == "win32":
            return super().get_driver_class()
        # It needs termios, which Windows lacks.
        from mneia_tui.app.terminal import TerminalDriver

        return TerminalDriver

    @property
    def front(self) -> Front:
        raise NotImplementedError

    def redraw(self) -> None:
        self.key_line.show(self.keys.shown(self.front.mode))

    def tell(self, text: str, tone: Tone = "muted") -> None:
        self.notice.show(text, tone)

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif event.time < self._deaf_before or not self.screen_stack:
            return
        elif isinstance(event, events.Key):
            await self._route(event)
        elif field := self.front.field:
            field.type(event.text)
        else:
            self.tell(
                _layout_hint(event.text) or "Pasted or composed text decides nothing.", "warn"
            )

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
        method: Callable[[], object] = getattr(self.front, name, None) or getattr(self, name)
        return method

    def report(self, error: MneiaError | sqlite3.Error) -> None:
        error = database.explain(error) if isinstance(error, sqlite3.Error) else error
        self.tell(str(error), "bad")
        if isinstance(error, StoreError | RefusedError):
            # Keys typed ahead were meant for the next card, and this one is still on show.
            self.drop_typed_ahead()

    def drop_typed_ahead(self) -> None:
        self._deaf_before = Message().time

    async def _route(self, event: events.Key) -> None:
        self.last_key, front = event, self.front
        is_text = event.is_printable and not event.key.startswith(("alt+", "ctrl+", "super+"))
        character = event.character if is_text else None
        if event.key in ("ctrl+c", "ctrl+q"):
            await self.perform("cancel" if ACTIONS["cancel"].works_in(front.mode) else "quit")
        elif event.key == "alt+slash" and (
            front.mode == "search" or self.keys.find(front.mode, "slash", "/")
        ):
            # Escape and `/` in one read. If they were dropped, the search would run as keys.
            await self._route(events.Key("escape", None))
            await self._route(events.Key("slash", "/"))
        elif action := self.keys.find(front.mode, event.key, character):
            await self.perform(action.id)
        elif front.field and character:
            front.field.type(character)
        elif front.field:
            await front.field.press(event.key)
        elif event.key == "ctrl+z":
            self.action_suspend_process()
        elif hint := _layout_hint(character or ""):
            self.tell(hint, "warn")


def _layout_hint(text: str) -> str:
    """A hint, and not the action of the key's place: an input method sends the same letters."""
    script = unicodedata.name(text[0], "").partition(" ")[0] if text[:1].isalnum() else ""
    if script in ("", "LATIN", "DIGIT"):
        return ""
    layout = _LAYOUTS.get(script, f"the {script.capitalize()} layout")
    return f"The keyboard is set to {layout}. Switch it to Latin."


def parse_theme(table: object) -> str | None:
    theme = table.get("theme") if isinstance(table, dict) else ""
    if theme is None or (isinstance(theme, str) and theme in THEME_NAMES):
        return theme
    raise BadInputError(
        f"app.theme in {settings.path()} is not a theme.",
        f"Use one of: {', '.join(THEME_NAMES)}.",
    )
