"""Who did something, and through which channel."""

from __future__ import annotations

import os

from mneia_tui import clients
from mneia_tui.base import git
from mneia_tui.errors import RefusedError

PERSON_CHANNELS = frozenset({"app", "prompt", "command", "elicitation"})
# The channel of a file in the checkout. The name is the one that the file claims.
FILE = "file"


class Actor:
    """`via` is a person channel, or script, agent, capture, import, file, hook or mneia."""

    __slots__ = ("name", "via")

    def __init__(self, name: str, via: str) -> None:
        self.name = name
        self.via = via

    @property
    def is_person(self) -> bool:
        return self.via in PERSON_CHANNELS

    def to_json(self) -> dict[str, str]:
        return {"name": self.name, "via": self.via}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Actor) and (self.name, self.via) == (other.name, other.via)

    def __hash__(self) -> int:
        return hash((self.name, self.via))

    def __repr__(self) -> str:
        return f"Actor({self.name!r}, {self.via!r})"


MNEIA = Actor("mneia", "mneia")


def agent_shell() -> str | None:
    """The client whose agent runs this process, if one says so."""
    for name in sorted(clients.NAMES):
        if any(map(os.environ.get, clients.named(name).shell_variables)):
            return name
    return None


def user_name(root: str) -> str:
    login = os.environ.get("USER") or os.environ.get("USERNAME")
    return git.ask(root, "config", "user.name") or login or "you"


def at_keyboard(root: str, channel: str) -> Actor:
    """The person, if one is at a terminal of their own; otherwise a script."""
    has_terminal = os.isatty(0) and (os.isatty(1) or os.isatty(2))
    client = agent_shell()
    via = channel if has_terminal and client is None else "script"
    return Actor(client or user_name(root), via)


def refuse_in_agent_shell(deed: str) -> None:
    """For what the person would not expect an agent to do. A script of their own may."""
    if client := agent_shell():
        raise RefusedError(
            f"Only a person can {deed}, and this is {clients.named(client).title}'s shell.",
            "Ask them to run the command in a terminal of their own.",
        )
