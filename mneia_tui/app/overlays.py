"""What opens over the panes: a page to read, a question, a line to type."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, cast

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget

from mneia_tui.app.bars import KeyLine, set_titles
from mneia_tui.app.keys import ACTIONS, GROUPS, Keymap
from mneia_tui.app.lines import PageView
from mneia_tui.review.actions import AskFirst, Choose, Done, ShowSource
from mneia_tui.review.card import legend
from mneia_tui.review.page import BLANK, Paragraph, paragraph

if TYPE_CHECKING:
    from mneia_tui.app.field import Field
    from mneia_tui.app.keyed_app import KeyedApp


class Overlay(ModalScreen[None]):
    mode = "page"
    field: Field | None = None

    def __init__(self, heading: str, page: Sequence[Paragraph], keys: Keymap) -> None:
        super().__init__()
        self._heading, self._key_line = heading, KeyLine()
        self._key_line.show(keys.shown(self.mode))
        self.view = PageView(page)
        self.view.seek_quote()

    def compose(self) -> ComposeResult:
        frame = Vertical(*self.body(), self._key_line, classes="frame lead")
        set_titles(frame, [(self._heading, "accent")])
        yield frame

    def body(self) -> Sequence[Widget]:
        return [self.field or self.view]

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


class GuardQuestion(Question):
    mode = "guard"

    def __init__(self, request: AskFirst, keys: Keymap, tell: Callable[[Done], None]) -> None:
        super().__init__(request.heading, request.page, keys, lambda: tell(request.then()))
        self._asking, self._tell = request.asking or request.then, tell

    async def action_ask_each_time(self) -> None:
        await self.action_close()
        self._tell(self._asking())


class Chooser(Overlay):
    mode = "choose"

    def __init__(self, request: Choose, keys: Keymap, tell: Callable[[Done], None]) -> None:
        super().__init__(request.heading, request.page, keys)
        self._request, self._tell = request, tell

    async def action_pick(self) -> None:
        if then := self._request.answer(cast("KeyedApp[None]", self.app).last_key.key):
            await self.action_close()
            self._tell(then())

    async def action_cancel(self) -> None:
        await self.action_close()


class SourceOverlay(Overlay):
    mode = "source"

    def __init__(self, request: ShowSource, keys: Keymap, tell: Callable[[Done], None]) -> None:
        super().__init__(request.heading, request.source.page(), keys)
        self._source, self._make_card, self._tell = request.source, request.then, tell

    def action_down(self) -> None:
        self._source.move(1)
        self._show()

    def action_up(self) -> None:
        self._source.move(-1)
        self._show()

    def action_next_turn(self) -> None:
        self._source.move_turn(1)
        self._show()

    def action_previous_turn(self) -> None:
        self._source.move_turn(-1)
        self._show()

    def action_mark_more(self) -> None:
        self._source.extend()
        self._show()

    async def action_card_from_source(self) -> None:
        await self.action_close()
        self._tell(self._make_card())

    def _show(self) -> None:
        self.view.show(self._source.page())
        self.view.seek_quote()


class LinePrompt(Overlay):
    mode = "line"

    def __init__(self, heading: str, keys: Keymap, on_save: Callable[[str], None]) -> None:
        # The text widget would delay the first frame.
        from mneia_tui.app.field import Field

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
    """The keys that work here, and those of the editor and the source where they can be opened."""
    page = []
    for name, group in GROUPS.items():
        edits = name in ("Editor", "Source") and ACTIONS["edit"].works_in(mode)
        if actions := [action for action in group if edits or action.works_in(mode)]:
            page += [BLANK, paragraph((name, "strong"))]
            page += [
                paragraph(
                    action.help, label=(f"  {keys.display(action.id, every=True):<17}", "accent")
                )
                for action in actions
            ]
    return [*page[1:], BLANK, paragraph(("Kinds", "strong")), *legend()]
