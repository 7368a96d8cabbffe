"""The editor's fields for where and when an item holds."""

from __future__ import annotations

import os
from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalGroup
from textual.widgets import Label

from mneia_tui.app.widgets.field import Field
from mneia_tui.memory.item import Wording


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
