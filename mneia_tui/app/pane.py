"""What the panes have in common."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar, cast

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.widget import Widget

from mneia_tui.app.keyed_app import Front, KeyedApp
from mneia_tui.app.lines import PageView, Row, Rows
from mneia_tui.app.overlays import (
    Chooser,
    GuardQuestion,
    LinePrompt,
    Overlay,
    Question,
    SourceOverlay,
)
from mneia_tui.memory.item import Wording
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Ruling
from mneia_tui.review.actions import (
    Action,
    AskFirst,
    AskLine,
    Choose,
    Done,
    Reword,
    Show,
    ShowSource,
)
from mneia_tui.review.page import Paragraph, Span, Tone
from mneia_tui.review.session import Review

if TYPE_CHECKING:
    from mneia_tui.app.editor import Editor
    from mneia_tui.app.field import Field

_FLAG_TONES: dict[str, Tone] = {
    "conflict": "bad",
    "broken": "bad",
    "in doubt": "warn",
    "said again": "warn",
}


class Pane(Vertical):
    NAME: ClassVar[str]

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        self.view = PageView(classes="frame lead")

    @property
    def host(self) -> KeyedApp[None]:
        return cast("KeyedApp[None]", self.app)

    @property
    def front(self) -> Front:
        return self

    @property
    def mode(self) -> str:
        return self.NAME.lower()

    @property
    def field(self) -> Field | None:
        return None

    def redraw(self) -> None:
        """Show the state that the last key left."""

    def reload(self) -> None:
        """Read the store again: the pane has come to the front, or another process wrote."""

    def look_for(self, words: str) -> None:
        """Show only what has these words, if it can search."""

    def leave(self) -> None:
        """Another pane is coming to the front."""

    def tick(self, idle_seconds: float) -> bool:
        """Time has passed with no key pressed. Returns whether anything changed."""
        return False

    def action_page_down(self) -> None:
        self.view.scroll_pages(1)

    def action_page_up(self) -> None:
        self.view.scroll_pages(-1)

    async def open_page(self, heading: str, page: Sequence[Paragraph]) -> None:
        await self.app.push_screen(Overlay(heading, page, self.host.keys))

    async def ask(
        self, heading: str, page: Sequence[Paragraph], on_yes: Callable[[], None]
    ) -> None:
        await self.app.push_screen(Question(heading, page, self.host.keys, on_yes))

    async def ask_line(self, heading: str, on_save: Callable[[str], None]) -> None:
        await self.app.push_screen(LinePrompt(heading, self.host.keys, on_save))


class ListPane(Pane):
    """A list, and the detail of its current row: beside it, or below it on a narrow terminal."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.rows = Rows(self.row_at, classes="frame")
        self._detail = self.make_detail()
        self._editor: Editor | None = None

    def compose(self) -> ComposeResult:
        yield from self.above()
        yield Container(
            Vertical(self.rows, *self.below_list(), classes="list"), self._detail, classes="split"
        )

    def make_detail(self) -> Widget:
        return Vertical(self.view, classes="detail")

    def above(self) -> Sequence[Widget]:
        return ()

    def below_list(self) -> Sequence[Widget]:
        return ()

    def row_at(self, index: int) -> Row:
        raise NotImplementedError

    def move(self, by: int) -> None:
        raise NotImplementedError

    def go_to(self, index: int) -> None:
        raise NotImplementedError

    @property
    def is_editing(self) -> bool:
        return self._editor is not None and self._editor.display

    @property
    def front(self) -> Front:
        return self._editor if self._editor and self.is_editing else self

    def on_rows_picked(self, picked: Rows.Picked) -> None:
        if not self.is_editing:
            self.go_to(picked.index)
            self.host.redraw()

    def action_down(self) -> None:
        self.move(1)

    def action_up(self) -> None:
        self.move(-1)

    def action_first(self) -> None:
        self.go_to(0)

    def action_last(self) -> None:
        self.go_to(-1)

    async def open_editor(
        self, wording: Wording, on_save: Callable[[Wording], None], quote: str = ""
    ) -> None:
        if self._editor is None:
            # The text widget is slow to import, and most sittings edit nothing.
            from mneia_tui.app.editor import Editor

            self._editor = Editor()
            self._editor.add_class("frame", "lead")
            await self._detail.mount(self._editor, before=self.view)
        self._editor.open(wording, on_save, self.store.binding.root, quote)


class CardPane(ListPane):
    """A list of items, on which the table of card actions works."""

    def __init__(self, review: Review) -> None:
        super().__init__(review.store)
        self.review = review
        # Whether the editor holds a new item, and not the current one.
        self.is_adding = False

    async def perform(self, action: Action) -> None:
        assert action.call
        result, tell = action.call(self.review), partial(self.tell_done, action)
        if isinstance(result, Reword):
            self.is_adding = result.quote is None
            await self.open_editor(
                result.wording, lambda wording: tell(result.then(wording)), result.quote or ""
            )
        elif isinstance(result, Choose):
            await self.app.push_screen(Chooser(result, self.host.keys, tell))
        elif isinstance(result, ShowSource):
            await self.app.push_screen(SourceOverlay(result, self.host.keys, tell))
        elif isinstance(result, AskLine):
            await self.ask_line(result.heading, lambda line: tell(result.then(line)))
        elif isinstance(result, AskFirst) and result.asking:
            await self.app.push_screen(GuardQuestion(result, self.host.keys, tell))
        elif isinstance(result, AskFirst):
            await self.ask(result.heading, result.page, lambda: tell(result.then()))
        elif isinstance(result, Show):
            await self.open_page(result.heading, result.page)
        else:
            tell(result)

    def tell_done(self, action: Action, done: Done) -> None:
        if isinstance(done, Ruling) and self.review.warning and not done.same_as:
            self.host.tell(self.review.warning, "warn")
        else:
            said = action.report(done, self.host.keys.display, self.app.size.width - 2)
            self.host.tell(said, action.tone)


def flag_span(flag: str) -> Span:
    return flag, _FLAG_TONES.get(flag, "muted")
