"""`export`: the formats that memory can be written in."""

from __future__ import annotations

from collections.abc import Callable

from mneia_tui.interop import archive, markdown
from mneia_tui.interop.markitect import exchange as graphs
from mneia_tui.memory.store import Store

# Each gives a file's whole text. All but markdown are one JSON object.
EXPORTERS: dict[str, Callable[[Store], str]] = {
    "json": archive.render,
    "markdown": markdown.render,
    "markitect": graphs.render,
}
