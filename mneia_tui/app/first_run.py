"""From a repository that is new here to a review: bind, connect the clients, choose a reader."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Protocol

from textual.app import ComposeResult
from textual.containers import Container
from textual.message import Message

from mneia_tui.app.bars import Bar, set_titles
from mneia_tui.app.keyed_app import Front, KeyedApp
from mneia_tui.app.lines import PageView
from mneia_tui.capture import backfill
from mneia_tui.errors import MneiaError
from mneia_tui.interop import instructions
from mneia_tui.interop.importing import import_paths
from mneia_tui.memory import instruction_files
from mneia_tui.memory.bind import bind
from mneia_tui.memory.binding import config_for
from mneia_tui.memory.following import find_nested_instructions
from mneia_tui.memory.store import Store
from mneia_tui.review import consent, phrases
from mneia_tui.review.page import BLANK, Paragraph, Span, paragraph
from mneia_tui.text.plaintext import plural
from mneia_tui.transcripts.discovery import SessionFile

_STEPS = {"bind": 1, "install": 2, "approve": 2, "notes": 3, "consent": 3, "read": 3}


class Clients(Protocol):
    def found(self) -> dict[str, str]:
        """The clients on this machine: titles by name."""

    def wanted(self) -> list[str]:
        """Those to tick at first."""

    def changes(self, names: Sequence[str], for_team: bool) -> dict[Path, str]:
        """The diff of each file that installing would change."""

    def install(self, names: Sequence[str], for_team: bool) -> tuple[dict[str, str], list[str]]:
        """Install. Returns what the person must still approve in each, and any warnings."""


class FirstRun(KeyedApp[bool]):
    """Ends with True when the review should open next. Past sessions are read behind that."""

    VERTICAL_BREAKPOINTS = [(0, "-short"), (21, "-usual")]  # noqa: RUF012 - as Textual types it
    field = None

    def __init__(self, root: Path, clients: Clients) -> None:
        super().__init__()
        self.mode = "bind"
        self._root = root
        self._is_bound = bool(config_for(str(root)))
        self._clients = clients
        self._titles = clients.found()
        self._ticked = clients.wanted()
        self._shows_diff = False
        self._approvals: dict[str, str] = {}
        self._warnings: list[str] = []
        self._sessions: list[SessionFile] = []
        self._question: consent.Question | None = None
        self._for_team = False
        self._followed = instruction_files.noticed(str(root))
        self._notes = instructions.find_notes(root)
        self._offered_at = 0.0
        self._top, self._view = Bar(id="top"), PageView(classes="frame lead step")

    def compose(self) -> ComposeResult:
        yield from (self._top, Container(self._view, classes="centre"), self.notice, self.key_line)

    def on_mount(self) -> None:
        self.redraw()

    @property
    def front(self) -> Front:
        return self

    def redraw(self) -> None:
        super().redraw()
        self._top.show([("mneia  ", "accent"), (self._root.name, "muted")])
        step = _STEPS[self.mode]
        dots = " ".join("●" * step + "○" * (3 - step))
        set_titles(self._view, [(f"Set-up  {dots}", "accent")], f"step {step} of 3")
        self._view.show(getattr(self, f"_{self.mode}_page")(), keep_place=self.mode == "install")

    def action_yes(self) -> None:
        if self.mode == "bind":
            with Store(bind(self._root)) as store:
                find_nested_instructions(store)
            self.mode = "install"
            if not self._titles:
                self._offer_reading()
        elif self.mode == "install" and self._ticked:
            self._approvals, self._warnings = self._clients.install(self._ticked, self._for_team)
            self.mode = "approve"
            if not (self._approvals or self._warnings):
                self._offer_reading()
        elif self.mode == "install":
            self._offer_reading()
        elif self.mode == "notes" and self._notes:
            with Store.open(self._root) as store:
                import_paths(store, [self._notes])
            self._offer_reading()
        else:
            self._read()

    def action_pass_over(self) -> None:
        if self.mode in ("install", "notes"):
            self._offer_reading()
        else:
            self.exit(True)

    def action_use_model(self) -> None:
        # A key typed ahead of the offer is no consent.
        if self._question and self.last_key.time > self._offered_at:
            self._question.accept()
            self._read()

    def action_no_model(self) -> None:
        consent.decline()
        self._read()

    def action_other_model(self) -> None:
        if self._question:
            self._question.show_next()

    def action_cheaper_model(self) -> None:
        if self._question:
            self._question.switch_cheaper()

    def action_for_team(self) -> None:
        self._for_team = not self._for_team

    def action_which_model(self) -> None:
        agree, decline = map(self.keys.display, ("use_model", "no_model"))
        self.tell(f"{agree} agrees, and {decline} declines.", "warn")

    def action_go_on(self) -> None:
        self._offer_reading()

    def action_toggle_client(self) -> None:
        names, key = list(self._titles), self.last_key.key
        chosen = set(names[int(key) - 1 : int(key)] if key.isdigit() else ())
        self._ticked = [name for name in names if (name in self._ticked) != (name in chosen)]

    def action_diff(self) -> None:
        self._shows_diff = not self._shows_diff

    def action_down(self) -> None:
        self._view.scroll_lines(1)

    def action_up(self) -> None:
        self._view.scroll_lines(-1)

    def action_page_down(self) -> None:
        self._view.scroll_pages(1)

    def action_page_up(self) -> None:
        self._view.scroll_pages(-1)

    async def action_quit(self) -> None:
        self.exit(False)

    def _offer_reading(self) -> None:
        if self._notes and self.mode != "notes":
            self.mode = "notes"
            return
        with Store.open(self._root) as store:
            self._sessions = backfill.recent_sessions(store)
        self._question = consent.open_question(str(self._root), self._sessions)
        self.mode = "consent" if self._question else "read"
        self._offered_at = Message().time
        if not (self._question or self._sessions):
            self.exit(True)

    def _read(self) -> None:
        with Store.open(self._root) as store:
            backfill.plan(store, self._sessions)
        self.exit(True)

    def _bind_page(self) -> list[Paragraph]:
        if self._is_bound:
            question, writes = f"{self._root.name} uses mneia. Set it up for you?", ""
        else:
            question = f"Give {self._root.name} a memory?"
            writes = "This writes .mneia/config.json, which is meant to be committed. "
        return [
            paragraph((question, "strong")),
            BLANK,
            paragraph(
                "mneia reads what your agent sessions settle, asks you about the few things that "
                "matter, and tells the next session what you confirmed."
            ),
            *self._instructions_line(),
            BLANK,
            paragraph((f"{writes}The memory stays in your home folder.", "muted")),
        ]

    def _instructions_line(self) -> list[Paragraph]:
        return [BLANK, paragraph(self._followed)] if self._followed else []

    def _notes_page(self) -> list[Paragraph]:
        return [
            paragraph(("Look through Claude Code's own notes?", "strong")),
            paragraph("It keeps notes on this repository, and nobody has reviewed them."),
            BLANK,
            paragraph(("They stay unreviewed, and you will be asked about a few.", "muted")),
        ]

    def _install_page(self) -> list[Paragraph]:
        page = [
            paragraph(("Connect your agents?", "strong")),
            paragraph("Their sessions are then read, and are told what you have confirmed."),
            BLANK,
        ]
        for number, (name, title) in enumerate(self._titles.items(), 1):
            tick = "[x]" if name in self._ticked else "[ ]"
            page.append(paragraph((f"{number} ", "accent"), f"{tick} {title}"))
        try:
            changes = self._clients.changes(self._ticked, self._for_team) if self._ticked else {}
        except MneiaError as error:
            return [*page, BLANK, paragraph((error.message, "bad")), paragraph(error.fix)]
        whom, other = "Just for you, in every repository.", "also adds hooks here, for the team."
        if self._for_team:
            whom, other = "For you, and for the team.", "leaves the repository as it is."
        switch: Span = (self.keys.display("for_team"), "accent")
        page += [BLANK, paragraph(f"{whom} ", switch, (f" {other}", "muted"))]
        adds = "Adds to these, and keeps the rest of them:" if changes else "All is in place."
        page.append(paragraph((adds, "muted")))
        if not self._shows_diff:
            return [*page, paragraph(_by_folder(map(self._short, changes)), gutter="  ")]
        for path, diff in changes.items():
            page.append(paragraph(self._short(path), gutter="  "))
            page.append(paragraph((diff, "good"), gutter="    "))
        return page

    def _approve_page(self) -> list[Paragraph]:
        page = [paragraph(("Connected. ", "good"), "Each client wants your approval once:")]
        for warning in self._warnings:
            page += [BLANK, paragraph((warning, "warn"))]
        for name, note in self._approvals.items():
            page += [BLANK, paragraph((self._titles[name], "strong")), paragraph(note)]
        return page

    def _consent_page(self) -> list[Paragraph]:
        assert self._question
        page = [
            paragraph((self._question.heading, "strong")),
            paragraph("A model finds far more of what a session settled, and words it well."),
            BLANK,
            *self._question.page(self.keys.display("cheaper_model")),
        ]
        if self._question.offers[1:]:
            other: Span = (self.keys.display("other_model"), "accent")
            page.append(paragraph(other, (" offers another reader.", "muted")))
        return page

    def _read_page(self) -> list[Paragraph]:
        names = dict.fromkeys(phrases.client_name(found.client) for found in self._sessions)
        page = [
            paragraph((f"Read {plural(len(self._sessions), 'past session')}?", "strong")),
            paragraph(f"From {', '.join(names)}, in this repository."),
            BLANK,
        ]
        lines = [*self._readers, "You will be shown what keeps happening in them."]
        return page + [paragraph((line, "muted")) for line in lines]

    @cached_property
    def _readers(self) -> list[str]:
        return consent.chosen_readers(str(self._root), self._sessions)

    def _short(self, path: Path) -> str:
        for base, prefix in ((self._root, ""), (Path.home(), "~/")):
            if path.is_relative_to(base):
                return f"{prefix}{path.relative_to(base).as_posix()}"
        return str(path)


def _by_folder(paths: Iterable[str]) -> str:
    """Five clients have more files than a screen has lines."""
    folders: dict[str, list[str]] = {}
    for path in paths:
        folders.setdefault(re.sub(r"^((?:~/)?[^/~]+/).*", r"\1", path), []).append(path)
    return ", ".join(
        f"{posixpath.commonpath(files)}/ ({len(files)} files)" if files[1:] else files[0]
        for files in folders.values()
    )
