"""Rewording an item where its card was."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from typing import cast

from textual.app import ComposeResult, SuspendNotSupported
from textual.containers import HorizontalGroup, VerticalGroup
from textual.widgets import Label

from mneia_tui.app.bars import Bar
from mneia_tui.app.field import Field
from mneia_tui.app.keyed_app import KeyedApp
from mneia_tui.errors import MneiaError
from mneia_tui.memory.item import KINDS, MAX_TITLE, Wording, kind_label
from mneia_tui.review.card import edit_externally
from mneia_tui.text import sentences


class PathsField(Field):
    """Suggests the rest of a file's or a folder's name."""

    root = ""

    def update_suggestion(self) -> None:
        folder, _, start = self.text.rpartition(",")[2].lstrip().rpartition("/")
        try:
            with os.scandir(os.path.join(self.root, folder.lstrip("/"))) as entries:
                names = [e.name + "/" * e.is_dir() for e in entries if e.name.startswith(start)]
        except (OSError, ValueError):
            names = []
        is_offered = start and start not in names and self.cursor_at_end_of_text
        rest = min(names, default="").removeprefix(start)
        self.suggestion = rest if is_offered and rest.isprintable() else ""


class Switch(Field):
    def type(self, text: str) -> None:
        answers = {"y": "yes", "n": "", " ": "" if self.text else "yes"}
        self.start_with(answers.get(text, self.text))


class ScopeFields(VerticalGroup):
    def __init__(self) -> None:
        super().__init__()
        self.paths = PathsField("every file, or such as src/billing/, *.sql")
        self._commands = Field("any, or such as npm install")
        self._branch = Field("every branch")
        self._expires = Field("none, or such as 2027-01-31")
        self._personal = Switch("no; space for all your projects")
        self.fields: dict[str, Field] = {
            "Paths": self.paths,
            "Commands": self._commands,
            "Branch": self._branch,
            "Last day": self._expires,
            "Personal": self._personal,
        }

    def compose(self) -> ComposeResult:
        for label, field in self.fields.items():
            yield HorizontalGroup(Label(label), field)

    def load(self, wording: Wording) -> None:
        self.paths.start_with(", ".join(wording.paths))
        self.paths.suggestion = ""
        self._commands.start_with(", ".join(wording.commands))
        self._branch.start_with(wording.on_branch or "")
        self._expires.start_with(wording.expires or "")
        self._personal.start_with("yes" if wording.personal else "")

    def applied_to(self, wording: Wording) -> Wording:
        return replace(
            wording,
            paths=_listed(self.paths.value, wording.paths),
            commands=_listed(self._commands.value, wording.commands),
            on_branch=self._branch.value.strip() or None,
            expires=self._expires.value.strip() or None,
            personal=bool(self._personal.value),
        )


def _listed(typed: str, before: tuple[str, ...]) -> tuple[str, ...]:
    if typed == ", ".join(before):
        return before  # One of them may hold a comma.
    return tuple(filter(None, map(str.strip, typed.split(","))))


class Editor(VerticalGroup):
    mode = "edit"

    def __init__(self) -> None:
        super().__init__()
        self._heading = Bar()
        self._title = Field("One sentence that stands alone", id="title")
        self._body = Field("Detail, such as the reason (optional)", one_line=False, id="body")
        self._scope = ScopeFields()
        self.field = self._title
        self._wording = Wording("decision", "")
        self._on_save: Callable[[Wording], None] = lambda _: None
        self._quote = ""
        # The last title that the person wrote, which pulling the quote comes round to.
        self._own_title = ""

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._title, self._body, self._scope)

    @property
    def wording(self) -> Wording:
        worded = replace(self._wording, title=self._title.value, body=self._body.value)
        return self._scope.applied_to(worded)

    def open(
        self, wording: Wording, on_save: Callable[[Wording], None], root: str, quote: str = ""
    ) -> None:
        """`on_save` gets the new wording. If it raises, the editor stays open."""
        self._on_save, self._quote, self._own_title = on_save, quote, wording.title
        self._scope.paths.root = root
        self.display, self._scope.display = True, False
        self._load(wording)
        self._move_to(self._title)

    def on_descendant_focus(self) -> None:
        # A click. The message may be late, so it is the focus now that counts.
        if isinstance(self.screen.focused, Field) and self.screen.focused in self._fields:
            self.field = self.screen.focused

    @property
    def _fields(self) -> list[Field]:
        more = self._scope.fields.values() if self._scope.display else ()
        return [self._title, self._body, *more]

    def action_save(self) -> None:
        self._on_save(self.wording)
        self._close()

    def action_cancel(self) -> None:
        self._close()

    def action_next_field(self) -> None:
        by = -1 if cast("KeyedApp[None]", self.app).last_key.key.startswith("shift+") else 1
        if by > 0 and self.field.suggestion:
            self.field.type(self.field.suggestion)
        else:
            fields = self._fields
            self._move_to(fields[(fields.index(self.field) + by) % len(fields)])

    def action_edit_scope(self) -> None:
        self._scope.display = True
        self._move_to(self._scope.paths)

    def action_pull_quote(self) -> None:
        parts = [part for part in sentences.parts(self._quote) if len(part) <= MAX_TITLE]
        if not parts:
            raise MneiaError("There is no quote that fits into a title.", "Type the title.")
        if (title := self._title.value) not in parts:
            self._own_title = title
        ring = list(dict.fromkeys([self._own_title, *parts]))
        self._title.start_with(ring[(ring.index(title) + 1) % len(ring)])
        self._move_to(self._title)

    def action_new_line(self) -> None:
        if self.field is not self._body:
            self._move_to(self._body)
            self._body.move_cursor(self._body.document.end)
            if not self._body.text:
                return
        self._body.type("\n")

    def action_next_kind(self) -> None:
        kind = KINDS[(KINDS.index(self._wording.kind) + 1) % len(KINDS)]
        self._label(replace(self._wording, kind=kind))

    def action_load_bearing(self) -> None:
        self._label(replace(self._wording, load_bearing=not self._wording.load_bearing))

    def action_external(self) -> None:
        result: Wording | MneiaError
        try:
            with self.app.suspend():
                # An exception would leave the block without giving the app its terminal back.
                try:
                    result = edit_externally(self.wording)
                except MneiaError as error:
                    result = error
        except SuspendNotSupported:
            result = MneiaError("This terminal cannot be lent to an editor.", "Edit it here.")
        if isinstance(result, MneiaError):
            raise result
        self._load(result)

    def _load(self, wording: Wording) -> None:
        self._title.start_with(wording.title)
        self._body.start_with(wording.body)
        self._scope.load(wording)
        self._label(wording)

    def _label(self, wording: Wording) -> None:
        self._wording = wording
        weight = " · important" if wording.load_bearing else ""
        kind = kind_label(wording.kind).upper()
        self._heading.show([(kind, "accent"), (weight, "muted")], [("editing", "warn")])

    def _move_to(self, field: Field) -> None:
        self.field = field
        self.screen.set_focus(field)

    def _close(self) -> None:
        self.screen.set_focus(None)
        self.display = False
