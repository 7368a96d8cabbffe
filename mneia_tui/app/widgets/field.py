"""A text field that is handed its keys by the app, one by one and in order."""

from __future__ import annotations

from textual.binding import Binding
from textual.widgets import TextArea

from mneia_tui.text.plaintext import visible

_EDITING = {
    **{binding.key: binding.action for binding in Binding.make_bindings(TextArea.BINDINGS)},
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
    "alt+d": "delete_word_right",
    "ctrl+y": "yank",
    "ctrl+t": "transpose",
    "ctrl+underscore": "undo",
}


class Field(TextArea):
    def __init__(self, placeholder: str, *, one_line: bool = True, id: str | None = None) -> None:
        super().__init__(id=id, placeholder=placeholder, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False
        self._one_line = one_line
        self._given = ""
        self._killed = ""

    @property
    def value(self) -> str:
        """What was typed. Untouched text comes back exactly, though shown with safe marks."""
        return self._given if self.text == visible(self._given) else self.text

    def start_with(self, text: str) -> None:
        self._given = text
        self.load_text(visible(text))
        self.move_cursor(self.document.end)

    def type(self, text: str) -> None:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = visible(text.strip("\n").replace("\n", " ") if self._one_line else text)
        self.replace(text, *self.selection, maintain_selection_offset=False)

    async def press(self, key: str) -> None:
        if action := _EDITING.get(key):
            await self.run_action(action)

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

    def action_yank(self) -> None:
        self.type(self._killed)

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
        self._killed = edit.replaced_text or self._killed
