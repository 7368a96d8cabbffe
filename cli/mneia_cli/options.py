"""What several commands share: options, and the headings that they are listed under."""

from __future__ import annotations

from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

SET_UP = "Set up"
LOOP = "Capture, review, brief"
VERDICTS = "Verdicts"
READING = "Look things up"
EXCHANGE = "Files, flows and handoffs"
TEAM = "Team"
FOR_CLIENTS = "Run by the clients"
