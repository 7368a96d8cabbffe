"""A line to type in above a pane, whose text is acted on as it changes."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.widgets import Label

from mneia_tui.app.widgets.field import Field


class SearchLine(HorizontalGroup):
    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.input = Field(placeholder)
        self.input.soft_wrap = False
        self.is_active = False

    def compose(self) -> ComposeResult:
        yield from (Label("/ "), self.input)

    @property
    def text(self) -> str:
        return self.input.text

    def activate(self, active: bool) -> None:
        self.is_active = active
        self.screen.set_focus(self.input if active else None)

    def on_descendant_focus(self) -> None:
        self.is_active = self.screen.focused is self.input
