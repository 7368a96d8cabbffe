"""Rewording an item in the person's own editor, laid out like a commit message."""

from __future__ import annotations

import os
import shlex
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from mneia_tui.base import files
from mneia_tui.errors import MneiaError
from mneia_tui.memory.item import Wording


def edit_externally(wording: Wording) -> Wording:
    """The first line is the title, and the rest the body. The terminal must be free."""
    default = "notepad" if os.name == "nt" else "vi"
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or default
    with tempfile.TemporaryDirectory(prefix="mneia-") as folder:
        draft = Path(folder, "item.md")
        draft.write_text(f"{wording.title}\n\n{wording.body}".rstrip() + "\n", encoding="utf-8")
        try:
            command = shlex.split(editor, posix=os.name != "nt")
            subprocess.run([*command, str(draft)], check=True)
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            raise MneiaError(
                f"The editor `{editor}` did not finish, so the text is as it was.",
                "Set $EDITOR to a command that waits until you close the file.",
            ) from error
        title, _, body = files.read_text(draft).strip().partition("\n")
    return replace(wording, title=title, body=body.strip())
