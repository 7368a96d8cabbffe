"""What every importer is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from mneia_tui.base import files
from mneia_tui.capture.direct import Imported, import_candidates
from mneia_tui.errors import BadInputError
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.item import Candidate, Provenance, Refusal
from mneia_tui.memory.store import Store

_HEAD_BYTES = 4096


class Source:
    """A path to import. Whatever importers ask about it is read once."""

    def __init__(self, path: Path, root: str, importer: Actor | None = None) -> None:
        self.path = path
        self.root = root
        self.importer = importer

    @property
    def name(self) -> str:
        """For provenance: its path within the project, or else its bare name."""
        return self.path.name if Path(self.place).is_absolute() else self.place

    @cached_property
    def place(self) -> str:
        """Tells it from any other file: its path within the project, or else its whole path."""
        path = self.path.parent.resolve() / self.path.name
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    @cached_property
    def head(self) -> bytes:
        """Its first bytes. Empty for a folder, and for a pipe, which can be read only once."""
        if not self.path.is_file():
            return b""
        try:
            with self.path.open("rb") as file:
                return file.read(_HEAD_BYTES)
        except OSError as error:
            raise files.unreadable(self.path, error) from error

    @cached_property
    def text(self) -> str:
        return files.read_text(self.path)

    @cached_property
    def json(self) -> Any:
        """Its value; None unless it is a text file that holds one JSON document."""
        try:
            return files.parse_json(self.text, str(self.path))
        except BadInputError:
            return None


class Parsed(Protocol):
    """Something read and checked, but not yet stored."""

    def store_in(self, store: Store) -> Imported: ...


@dataclass(frozen=True, slots=True)
class Batch:
    """Candidates of one provenance. With `ask`, the load-bearing ones join the queue."""

    candidates: Sequence[Candidate]
    provenance: Provenance
    source: str | None = None
    ask: bool = False
    refused: Sequence[Refusal] = ()
    warnings: Sequence[str] = ()

    def store_in(self, store: Store) -> Imported:
        done = import_candidates(
            store, self.candidates, self.provenance, source=self.source, ask=self.ask
        )
        done.refused[:0] = self.refused
        done.warnings += self.warnings
        return done
