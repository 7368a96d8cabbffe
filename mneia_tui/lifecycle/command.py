"""`/mneia`, typed in a client: recognising it, and opening the app over the client's screen.

The terminal multiplexer starts the app, in its own environment and on a terminal that takes its
keys from the person. So a verdict there is theirs by the usual test, and no flag has to say so.
"""

from __future__ import annotations

import os
import sys

from mneia_tui.base import home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from mneia_tui.clients import Client
    from mneia_tui.lifecycle.events import Event, Reply
    from mneia_tui.memory.binding import Binding

    Popup = Literal["open", "closed"]

# What a command file expands to. A model reads it only if no hook caught the command.
EXPANSION = (
    "Call the mneia_review tool once. If there is no such tool, say that `mneia` in a terminal "
    "opens the review."
)
IS_OPEN = "The review is open."
# What an MCP server needs in order to find the multiplexer.
VARIABLES = ("TMUX", "ZELLIJ_SESSION_NAME")
# Whoever typed the command pressed a key this recently.
_TYPED_SECONDS = 10
_FAILS_WITHIN_SECONDS = 0.5


def is_typed(client: Client, prompt: str) -> bool:
    word = client.review_command
    # A client puts the plugin's name before a plugin's command.
    return bool(word) and prompt.strip() in (word, f"{word}:mneia", EXPANSION)


def refusal(client: Client, line: str) -> dict[str, object]:
    """The hook's output that shows a line and keeps the command from the model."""
    return {"decision": client.prompt_refusal, "reason": f"mneia: {line}"}


def answer(binding: Binding, event: Event, reply: Reply) -> None:
    """In the prompt hook, which has no form to show and too little time to wait for a review."""
    from mneia_tui.lifecycle import stop

    stop.read_now(binding, event.client.name, event.session)
    if event.client.command_event:
        return  # The MCP server answers. Whatever this hook told the agent would be lost.
    line = IS_OPEN if open_popup(binding, None, wait=False) else "Run `mneia` in a terminal."
    reply.fields |= refusal(event.client, line)


def open_popup(binding: Binding, session: str | None, *, wait: bool) -> Popup | None:
    """None if there is no way to open one. Only tmux can `wait` until it is closed."""
    import subprocess

    app = ["env", f"MNEIA_HOME={home.path()}", sys.executable, "-P", "-m", "mneia_cli", "review"]
    app += [f"--session={session}"] if session else []
    # tmux expands `#` in a folder that it is given, so a shell goes there instead.
    app = ["sh", "-c", 'cd "$0" && exec "$@"', binding.root, *app]
    try:
        if terminal := _tmux_terminal():
            popup = ["tmux", "display-popup", "-c", terminal, "-E", "-w", "95%", "-h", "95%"]
        elif os.environ.get("ZELLIJ_SESSION_NAME"):
            popup = ["zellij", "run", "--floating", "--close-on-exit", "--name", "mneia"]
            popup += ["--x=2%", "--y=5%", "--width=96%", "--height=90%", "--"]
        else:
            return None
        nowhere = subprocess.DEVNULL
        process = subprocess.Popen(
            [*popup, *app], stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
        )
        if process.wait(None if wait else _FAILS_WITHIN_SECONDS) != 0:
            return None
    except subprocess.TimeoutExpired:
        return "open"
    except OSError:
        return None
    return "closed" if terminal else "open"


def _tmux_terminal() -> str:
    """The terminal at which a key was just pressed. TMUX alone may be from an earlier session."""
    import subprocess
    import time

    if not os.environ.get("TMUX"):
        return ""
    asking = ["tmux", "list-clients", "-F", "#{client_activity} #{client_name}"]
    listed = subprocess.run(asking, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    at, _, name = max(listed.stdout.splitlines(), default="0").partition(" ")
    return name if time.time() - int(at) < _TYPED_SECONDS else ""
