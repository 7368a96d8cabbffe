"""What opens over the panes: a page to read, a question, a line to type."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen

from mneia_tui.app.keys import ACTIONS, GROUPS, Keymap
from mneia_tui.app.widgets.bars import Bar, KeyLine
from mneia_tui.app.widgets.page_view import PageView
from mneia_tui.review.page import BLANK, Paragraph, paragraph

if TYPE_CHECKING:
    from mneia_tui.app.widgets.field import Field


class Overlay(ModalScreen[None]):
    mode = "page"
    field: Field | None = None

    def __init__(self, heading: str, page: Sequence[Paragraph], keys: Keymap) -> None:
        super().__init__()
        self._heading, self._key_line = Bar(), KeyLine()
        self._heading.show([(heading, "accent")])
        self._key_line.show(keys.shown(self.mode))
        self.view = PageView(page)
        self.view.seek_mark()

    def compose(self) -> ComposeResult:
        yield Vertical(self._heading, self.field or self.view, self._key_line)

    async def action_close(self) -> None:
        await self.app.pop_screen()

    def action_down(self) -> None:
        self.view.scroll_lines(1)

    def action_up(self) -> None:
        self.view.scroll_lines(-1)

    def action_page_down(self) -> None:
        self.view.scroll_pages(1)

    def action_page_up(self) -> None:
        self.view.scroll_pages(-1)


class Question(Overlay):
    mode = "ask"

    def __init__(
        self, heading: str, page: Sequence[Paragraph], keys: Keymap, on_yes: Callable[[], None]
    ) -> None:
        super().__init__(heading, page, keys)
        self._on_yes = on_yes

    async def action_yes(self) -> None:
        await self.action_close()
        self._on_yes()

    async def action_no(self) -> None:
        await self.action_close()


class LinePrompt(Overlay):
    mode = "line"

    def __init__(self, heading: str, keys: Keymap, on_save: Callable[[str], None]) -> None:
        # The text widget would delay the first frame.
        from mneia_tui.app.widgets.field import Field

        super().__init__(heading, (), keys)
        self._line = self.field = Field("")
        self._on_save = on_save

    def on_mount(self) -> None:
        self.set_focus(self._line)

    async def action_save(self) -> None:
        await self.action_close()
        self._on_save(self._line.value)

    async def action_cancel(self) -> None:
        await self.action_close()


def help_page(keys: Keymap, mode: str) -> list[Paragraph]:
    """The keys that work here, and the editor's where it can be opened."""
    page = []
    for name, group in GROUPS.items():
        edits = name == "Editor" and ACTIONS["edit"].works_in(mode)
        if actions := [action for action in group if edits or action.works_in(mode)]:
            page += [BLANK, paragraph((name, "strong"))]
            page += [
                paragraph((f"  {keys.display(action.id, every=True):<18}", "accent"), action.help)
                for action in actions
            ]
    return page[1:]
