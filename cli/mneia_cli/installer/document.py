"""One settings file: read, changed as data, and turned back into bytes that are checked."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mneia_cli.installer import entries, text
from mneia_cli.installer.entries import SERVER_NAME, Settings
from mneia_cli.installer.text import BY_HAND, Malformed
from mneia_tui.base import files, home, toml_edit
from mneia_tui.clients import Client

_TOML_MARK = "# Added by `mneia install`; `mneia uninstall` removes it."
_RECEIPTS = "installs"


@dataclass
class Receipt:
    """What an uninstall cannot tell from a file: whether it, or an empty part, was there before.

    It is no copy of the file: other entries, and their secrets, are never stored.
    """

    created: bool
    folders: list[str] = field(default_factory=list)
    """The folders made for the file, innermost first."""
    added_keys: list[str] = field(default_factory=list)
    empty: dict[tuple[str, ...], str] = field(default_factory=dict)
    """The source of each part that was empty. The route `()` is the whole file."""
    displaced: dict[str, Any] | None = None
    """The command of another program that had the server name mneia."""
    had_hooks: bool = False
    allowed: list[str] = field(default_factory=list)
    """mneia's tools that the person had allowed already."""


def _receipt_name(target: Path) -> str:
    return hashlib.sha256(os.fsencode(target)).hexdigest()[:32] + ".json"


def load_receipt(target: Path) -> Receipt | None:
    """None for entries that came with a clone or were typed by hand, and for a damaged receipt."""
    try:
        saved = json.loads(Path(home.path(_RECEIPTS, _receipt_name(target))).read_bytes())
        return Receipt(
            bool(saved["created"]),
            [str(folder) for folder in saved["folders"]],
            [str(key) for key in saved["added_keys"]],
            {tuple(route): str(source) for route, source in saved["empty"]},
            None if saved["displaced"] is None else dict(saved["displaced"]),
            bool(saved["had_hooks"]),
            [str(tool) for tool in saved.get("allowed", ())],
        )
    except (OSError, ValueError, KeyError, TypeError):
        return None


def receipted_files() -> Iterator[Path]:
    for receipt in Path(home.path(_RECEIPTS)).glob("*.json"):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            yield Path(json.loads(receipt.read_bytes())["file"])


def save_receipt(target: Path, receipt: Receipt) -> None:
    saved = {**vars(receipt), "file": str(target), "empty": list(receipt.empty.items())}
    path = os.path.join(home.folder(_RECEIPTS), _receipt_name(target))
    files.write_atomically(path, json.dumps(saved, default=str).encode(), 0o600)


def discard_receipt(target: Path) -> None:
    with contextlib.suppress(OSError):
        os.unlink(home.path(_RECEIPTS, _receipt_name(target)))
        os.rmdir(home.path(_RECEIPTS))


class Document:
    """Change `settings`, then ask for the bytes. `original` stays as the file has it."""

    def __init__(self, path: Path, client: Client) -> None:
        self.path = path
        self.client = client
        self.target = Path(os.path.realpath(path))
        self.is_toml = path.suffix == ".toml"
        self.data = text.read(path)
        saved = files.decode_as_saved(self.data or b"", str(path))
        self.is_utf8 = saved.encode() == (self.data or b"")
        self.text = saved.lstrip("\ufeff")
        self.byte_order_mark = saved.removesuffix(self.text)
        self._parse = text.parse_toml if self.is_toml else text.parse_json
        try:
            self.original = self._parse(self.text)
            self.settings = self._parse(self.text)
            entries.refuse_crowded(self.settings)
        except Malformed as error:
            raise error.in_file(path) from error

    @property
    def is_changed(self) -> bool:
        return self.settings != self.original

    def receipt(self) -> Receipt:
        """Describe the file as it is before the install."""
        folders = [str(folder) for folder in self.target.parents if not folder.exists()]
        required = self.client.required_keys
        added = [key for key in required if key in self.settings and key not in self.original]
        receipt = Receipt(self.data is None, folders, added)
        receipt.had_hooks = bool(self.original.get("hooks"))
        receipt.allowed = entries.allowed_tools(self.original)
        receipt.displaced = entries.displaced_server(self.original, self.client)
        if self.data is not None and not self.is_toml:
            for route in entries.empty_containers(self.original, self.client):
                receipt.empty[route] = text.source_of(self.text, route)
            if not self.original:
                receipt.empty[()] = self.text
        return receipt

    def edited_text(self) -> str:
        if not self.is_toml:
            return text.rewrite(self.text, self.settings)
        table = (self.client.mcp_table, SERVER_NAME)
        entry = entries.value_at(self.settings, table)
        try:
            if entry is None:
                return toml_edit.remove_table(self.text, table, _TOML_MARK)
            return toml_edit.set_table(self.text, table, entry, _TOML_MARK)
        except toml_edit.InlineParentError as error:
            raise Malformed(
                f"{table[0]} is an inline table, which TOML lets nothing extend",
                error.line,
                f"Give each of its entries a [{table[0]}.NAME] header, then try again.",
            ) from error

    def restored_text(self, receipt: Receipt) -> str:
        """The edited text, with the parts that are empty again spaced as they used to be."""
        edited = self.edited_text()
        for route, source in receipt.empty.items():
            if route and entries.value_at(self.settings, route) in ({}, []):
                edited = text.respace(edited, route, source)
        if (whole := receipt.empty.get(())) is not None:
            bare = "".join(whole.split())
            if "".join(edited.split()) in (bare, bare + "{}"):
                return whole
        return edited

    def verified_bytes(self, edited: str) -> bytes:
        """Encode the text, provided that it reads back as exactly the intended settings."""
        entries.refuse_crowded(self.settings)
        try:
            data = (self.byte_order_mark + edited).encode()
            reread = self._parse(edited)
        except (Malformed, UnicodeError):
            reread = None
        # TOML has no trace of a parent table once its last child is gone.
        parent: Settings = {self.client.mcp_table: {}} if self.is_toml else {}
        if reread is None or parent | reread != parent | self.settings:
            raise Malformed("it is laid out in a way that mneia cannot edit safely", fix=BY_HAND)
        return data
