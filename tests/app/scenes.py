"""The app's states, staged the same way every time, for the snapshots and the screenshots."""

import os
import random
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from mneia_cli import sample
from mneia_cli.first_run import Clients
from mneia_tui.app.first_run import FirstRun
from mneia_tui.app.main import MneiaApp
from mneia_tui.capture import progress
from mneia_tui.capture.inputs import parse_items
from mneia_tui.capture.look_back import look_back
from mneia_tui.capture.submission import submit
from mneia_tui.memory import entries
from mneia_tui.memory.actor import MNEIA, Actor
from mneia_tui.memory.bind import bind
from mneia_tui.memory.item import Doubt
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.review.session import Review
from mneia_tui.review.status import just_finished
from tests.app.week import live_a_week
from tests.capture.sessions import session_path, write_session
from tests.commands import git
from tests.memories import AGENT, propose, remember

YOU = Actor("you", "app")
POPUP, SMALL, WIDE = (60, 15), (80, 24), (160, 48)
EARLIER, NOW = "2026-01-02T10:00:00Z", "2026-01-05T16:30:00Z"

# Worded here, so that a better extractor redraws nothing.
ITEMS = [
    {
        "kind": "constraint",
        "title": "Never store money as floats; use integer cents",
        "body": "Totals were off by a cent three times.",
        "paths": ["src/billing/**"],
        "quote": "That's the third rounding bug this month. Never store money as floats in this "
        "repo; always use integer cents.",
    },
    {
        "kind": "dead_end",
        "title": "Sending order emails from a database trigger",
        "body": "A rolled back order still sent its email.",
        "quote": "We tried sending emails from a database trigger and it didn't work",
    },
    {
        "kind": "open_question",
        "title": "Should a partial refund also return the shipping fee?",
        "load_bearing": True,
        "quote": "should a partial refund also return the shipping fee?",
    },
]
OLDER = ("Run migrations with `make migrate`", "Keep the admin pages behind the VPN")
RIVAL = {
    "kind": "decision",
    "title": "Use Postgres for the job queue",
    "quote": "We decided to use Postgres for the job queue instead of Redis. One less service.",
}


@dataclass(frozen=True)
class Scene:
    keys: tuple[str, ...] = ()
    stage: str = "candidates"
    size: tuple[int, int] = SMALL
    theme: str = "mneia-dark"


SCENES = {
    "review": Scene(),
    "review-wide": Scene(("y",), size=WIDE),
    "patterns": Scene(stage="patterns"),
    "patterns-wide": Scene(("j",), stage="patterns", size=(120, 30)),
    "review-popup": Scene(size=POPUP),
    "edit": Scene(("e", *" everywhere")),
    "conflict": Scene(stage="conflict"),
    "stale": Scene(stage="stale"),
    "broken": Scene(stage="broken"),
    "guard": Scene(("!",), stage="broken"),
    "source": Scene(("o",)),
    "edit-scope": Scene(("e", "ctrl+r", "ctrl+s", *", *.sql")),
    "marked": Scene(("/", *"en", "enter", "v", "v")),
    "merge": Scene(("v", "v", "M")),
    "split": Scene(("S",)),
    "said-again": Scene(stage="said-again"),
    "done": Scene(("y", "y", "r")),
    "empty": Scene(stage="empty"),
    "reading": Scene(stage="reading"),
    "help": Scene(("?",)),
    "ask": Scene(("R",)),
    "memory": Scene(("tab", ">"), stage="week"),
    "memory-wide": Scene(("tab", ">"), stage="week", size=(140, 30)),
    "memory-marked": Scene(("tab", "5", *">>>>", "v", "v"), stage="week"),
    "memory-page": Scene(("tab", "2", "enter"), stage="week"),
    "why": Scene(("tab", "2", "A"), stage="week"),
    "brief": Scene(("y", "y", "tab", "tab", "/", *"refund emails")),
    "activity": Scene(("shift+tab", "j"), stage="week"),
    "first-run-clients": Scene(("y",), stage="unbound"),
    "first-run-consent": Scene(("y", "s"), stage="unbound"),
}
_ALSO_LIGHT = """review patterns broken guard conflict said-again done edit-scope split memory
    memory-wide memory-marked memory-page why activity help first-run-consent"""
SCENES |= {f"{n}-light": replace(SCENES[n], theme="mneia-light") for n in _ALSO_LIGHT.split()}


async def play(pilot, keys):
    """Press the keys, and wait for the turns around the quote."""
    await pilot.press(*keys)
    await pilot.pause()
    await pilot.app.workers.wait_for_complete()
    await pilot.pause()


def stage(scene, home, patch):
    """Build the scene's app in `home`. `patch` is a pytest MonkeyPatch."""
    patch.setattr(os, "urandom", random.Random(7).randbytes)
    # With git alone on the path, no client of this machine's is found.
    Path(home, "bin").mkdir()
    Path(home, "bin", "git").symlink_to(shutil.which("git"))
    patch.setenv("PATH", str(Path(home, "bin")))
    for name in ("MNEIA_NOW", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        patch.setenv(name, EARLIER)
    shop = Path(home, "shop")
    shop.mkdir()
    git("init", "-q", "-b", "main", cwd=shop)
    git("commit", "-q", "--allow-empty", "-m", "Start", cwd=shop)
    if scene.stage == "unbound":
        for client in (".claude", ".codex", ".cursor"):
            Path(home, client).mkdir()
        patch.setenv("ANTHROPIC_API_KEY", "unused")
        app = FirstRun(shop, Clients(shop))
    else:
        store = _fill(scene, shop, patch)
        app = MneiaApp(Review(store, YOU, task=just_finished(store)))
    app.theme = scene.theme
    return app


def _fill(scene, shop, patch):
    if scene.stage in ("empty", "reading"):
        store = Store(bind(shop, "acme", "shop"))
        if scene.stage == "reading":
            patch.setattr(progress, "line", lambda _: "Reading the last turns…")
        return store
    if scene.stage == "patterns":
        patch.setenv("MNEIA_NOW", NOW)
    store = sample.make_project(shop)
    if scene.stage == "stale":
        item = remember(store, "Round prices only in src/cart/totals.py", by=YOU)
        patch.setenv("MNEIA_NOW", NOW)
        detail = "-def round_total(lines):\n-    return round(sum(lines), 2)"
        doubt = Doubt("stale", "src/cart/totals.py was deleted", detail)
        store.record(entries.doubt(item.id, MNEIA, doubt))
        return store
    if scene.stage == "week":
        return live_a_week(store, shop, patch, NOW)
    if scene.stage == "broken":
        patch.setenv("HOME", str(shop.parent))
        return _with_broken_rule(store, shop, patch)
    if scene.stage == "patterns":
        sample.write_files(shop)
        past = [sample.write_transcript(shop.parent / "session.jsonl", shop)]
        past += sample.write_earlier_days(shop.parent, shop)
        look_back(store, past, extractor=sample.recorded_extractor())
        return store
    if scene.stage == "said-again":
        remember(store, ITEMS[0]["title"], body=ITEMS[0]["body"], by=YOU)
    for title in OLDER:
        propose(store, title)
    patch.setenv("MNEIA_NOW", NOW)
    transcript = sample.write_transcript(shop.parent / "session.jsonl", shop)
    items = [*ITEMS, RIVAL] if scene.stage == "conflict" else ITEMS
    submit(store, parse_items(items), AGENT, transcript=transcript)
    return store


def _with_broken_rule(store, shop, patch):
    transcript = sample.write_transcript(shop.parent / "session.jsonl", shop)
    (rule,) = submit(store, parse_items(ITEMS[:1]), AGENT, transcript=transcript).new
    Verdicts(store, YOU).confirm(rule)
    patch.setenv("MNEIA_NOW", NOW)
    files = ("refunds.py", "refunds.py", "tax.py")
    edits = [("edit", f"src/billing/{name}", "Updated.", False) for name in files]
    write_session(session_path(shop.parent, "claude-code", shop, "s2"), edits, cwd=shop)
    place = "src/billing/refunds.py: + refund = float(order.total) * share"
    doubt = Doubt("broken", "The refund is worked out and stored as a float.", place)
    store.record(entries.doubt(rule, MNEIA, doubt, client="claude-code", session="s2"))
    return store
