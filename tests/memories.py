"""Putting items into a store through the real pipeline."""

from mneia_tui.capture import direct
from mneia_tui.capture.inputs import parse_items
from mneia_tui.capture.submission import submit
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.item import Wording

PERSON = Actor("dev", "app")
SCRIPT = Actor("dev", "script")
AGENT = Actor("claude-code", "agent")


def propose(store, title, kind="constraint", **fields):
    """The item that an agent's record makes or joins."""
    captured = submit(store, parse_items([{"kind": kind, "title": title, **fields}]), AGENT)
    return store.get((captured.new + captured.merged + captured.gone)[0])


def remember(store, title, kind="constraint", body="", by=PERSON):
    """A confirmed item."""
    return direct.add(store, by, Wording(kind, title, body)).item


def titles(store, ids):
    return [item.title for item in store.items(ids)]
