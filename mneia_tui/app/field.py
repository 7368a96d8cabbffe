"""Text fields. Each is handed its keys by the app, one by one and in order."""

from __future__ import annotations

import re

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup
from textual.widgets import Label, TextArea

from mneia_tui.text.plaintext import visible

_EDITING = {
    **{binding.key: binding.action for binding in Binding.make_bindings(TextArea.BINDINGS)},
    # These select everything, and the next letter would wipe it.
    "f6": "",
    "f7": "",
    # Readline's meanings, where Textual has none or another.
    "ctrl+a": "line_start",
    "ctrl+e": "line_end",
    "ctrl+b": "cursor_left",
    "ctrl+f": "cursor_right",
    "ctrl+p": "cursor_up",
    "ctrl+n": "cursor_down",
    "alt+b": "cursor_word_left",
    "alt+f": "cursor_word_right",
    "ctrl+h": "delete_left",
    "ctrl+u": "kill_before",
    "ctrl+k": "kill_after",
    "ctrl+w": "kill_word_before",
    "alt+d": "kill_word_after",
    "alt+backspace": "kill_letters_before",
    "alt+left": "cursor_word_left",
    "alt+right": "cursor_word_right",
    "ctrl+y": "yank",
    "alt+y": "yank_older",
    "ctrl+t": "transpose",
    "ctrl+underscore": "undo",
}
# A word as readline's Alt keys see it: letters and digits, with whatever comes before them.
_WORD = re.compile(r"[\W_]*[^\W_]*")


class Field(TextArea):
    def __init__(self, placeholder: str, *, one_line: bool = True, id: str | None = None) -> None:
        super().__init__(id=id, placeholder=placeholder, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False
        self._one_line = one_line
        self._given = ""
        # Readline's kill ring, the newest last.
        self._killed: list[str] = []
        self._last_action = ""

    @property
    def value(self) -> str:
        """What was typed. Untouched text comes back exactly, though shown with safe marks."""
        return self._given if self.text == visible(self._given) else self.text

    def start_with(self, text: str) -> None:
        self._given, self._last_action = text, ""
        self.load_text(visible(text))
        self.move_cursor(self.document.end)

    def type(self, text: str) -> None:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = visible(text.strip("\n").replace("\n", " ") if self._one_line else text)
        self.replace(text, *self.selection, maintain_selection_offset=False)
        self.update_suggestion()
        self._last_action = ""

    async def press(self, key: str) -> None:
        if action := _EDITING.get(key):
            if action == "yank_older" and not self._last_action.startswith("yank"):
                return
            await self.run_action(action)
            self.update_suggestion()
            self._last_action = action

    def action_line_start(self) -> None:
        self.move_cursor((self.cursor_location[0], 0))

    def action_line_end(self) -> None:
        row = self.cursor_location[0]
        self.move_cursor((row, len(self.document[row])))

    def action_kill_before(self) -> None:
        self._kill(0)

    def action_kill_after(self) -> None:
        self._kill(len(self.document[self.cursor_location[0]]))

    def action_kill_word_before(self) -> None:
        row, column = self.cursor_location
        self._kill(self.document[row][:column].rstrip().rfind(" ") + 1)

    def action_kill_word_after(self) -> None:
        row, column = self.cursor_location
        self._kill(column + len(_WORD.findall(self.document[row][column:])[0]))

    def action_kill_letters_before(self) -> None:
        row, column = self.cursor_location
        self._kill(column - len(_WORD.findall(self.document[row][:column][::-1])[0]))

    def action_yank(self) -> None:
        if self._killed:
            self.type(self._killed[-1])

    def action_yank_older(self) -> None:
        if self._killed:
            row, column = self.cursor_location
            self._killed.insert(0, self._killed.pop())
            self.delete((row, max(column - len(self._killed[0]), 0)), (row, column))
            self.action_yank()

    def action_transpose(self) -> None:
        row, column = self.cursor_location
        line = self.document[row]
        end = min(column + 1, len(line))
        if end >= 2:
            swapped = line[end - 2 : end][::-1]
            self.replace(swapped, (row, end - 2), (row, end), maintain_selection_offset=False)

    def _kill(self, to_column: int) -> None:
        row, column = self.cursor_location
        edit = self.delete((row, column), (row, to_column), maintain_selection_offset=False)
        text = edit.replaced_text
        # Kills in a row are yanked as one.
        if self._killed and self._last_action.startswith("kill"):
            earlier = self._killed.pop()
            text = earlier + text if to_column > column else text + earlier
        if text:
            self._killed.append(text)


class SearchLine(HorizontalGroup):
    """A line to type in above a pane, whose text is acted on as it changes."""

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
