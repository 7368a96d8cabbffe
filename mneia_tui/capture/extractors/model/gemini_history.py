"""Gemini CLI saves every session and registers every folder, so extractions are taken out."""

from __future__ import annotations

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from mneia_tui.base import files
from mneia_tui.capture.extractors.model.call import json_object
from mneia_tui.capture.extractors.model.child import SCRATCH_PREFIX
from mneia_tui.capture.transcripts.values import mapping
from mneia_tui.errors import MneiaError


def erase_extractions() -> None:
    """Remove what Gemini kept of scratch folders that are gone, also those of a killed run."""
    root = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
    for marker in list(root.glob(f"*/{SCRATCH_PREFIX}*/.project_root")):
        with suppress(OSError, ValueError):
            if _is_finished(marker.read_text(encoding="utf-8").strip()):
                shutil.rmtree(marker.parent)
    # Gemini's own lock. If it is held, the next extraction tidies up.
    lock = root / "projects.json.lock"
    with suppress(OSError, MneiaError):
        lock.mkdir()
        try:
            _unregister(root / "projects.json")
        finally:
            lock.rmdir()


def _unregister(registry: Path) -> None:
    content = json_object(registry.read_bytes())
    projects = mapping(content.get("projects"))
    kept = {folder: name for folder, name in projects.items() if not _is_finished(folder)}
    if kept != projects:
        files.write_atomically(
            registry, json.dumps({**content, "projects": kept}, indent=2).encode()
        )


def _is_finished(folder: str) -> bool:
    return os.path.basename(folder).startswith(SCRATCH_PREFIX) and not os.path.exists(folder)
