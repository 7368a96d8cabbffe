"""The short phrases that every surface uses for the same facts."""

from __future__ import annotations

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime

from mneia_tui import clients
from mneia_tui.base import clock
from mneia_tui.memory.item import INSTRUCTIONS, LIVE, Evidence, Item, Worded
from mneia_tui.memory.verdicts import Ruling
from mneia_tui.text.plaintext import one_line, plural, shorten

_SUMMARY_ORDER = (
    *("confirmed", "edited", "added", "merged"),
    *("rejected", "retired", "replaced", "corrected", "allowed", "referred", "skipped"),
)


def client_name(client: str | None) -> str:
    if record := clients.find(client):
        return record.title
    return "a chat export" if client == "markdown" else client or ""


def attribution(item: Item, evidence: Evidence) -> str:
    """Who said it, where and when: "You, in Claude Code · 12 minutes ago · main@4f2a9c1"."""
    client = client_name(evidence.client or item.provenance.client)
    if evidence.speaker:
        who = (evidence.shared_by or "You") if evidence.speaker == "user" else "The assistant"
        who += f", in {client}" if client else ""
    elif item.provenance.extractor == "agent" and not evidence.verified:
        who = f"Recorded by an agent in {client}" if client else "Recorded by an agent or script"
    elif evidence.action:
        who = f"What the agent did, in {client or 'a session'}"
    elif evidence.turn:
        who = f"Pasted text or tool output, in {client or 'a session'}"
    else:
        who = f"From {place(evidence)}" if evidence.source else "Source unknown"
    unchecked = not evidence.verified and not evidence.speaker and evidence.quote != item.title
    parts = [who, clock.ago(evidence.at) if evidence.at else ""]
    if evidence.session in (None, item.provenance.session):
        parts.append(checkout(item))
    return " · ".join(filter(None, [*parts, "quote not verified" if unchecked else ""]))


def occasion(item: Item, evidence: Evidence) -> str:
    """Where and when it was said: "Claude Code · main@4f2a9c1 · 12 min ago"."""
    parts = [client_name(evidence.client or item.provenance.client) or place(evidence)]
    if evidence.session in (None, item.provenance.session):
        parts.append(checkout(item))
    return " · ".join(filter(None, [*parts, short_ago(evidence.at) if evidence.at else ""]))


def short_ago(stamp: str) -> str:
    return clock.ago(stamp).replace(" minutes", " min").replace(" minute", " min")


def day(stamp: str | None) -> str:
    """In local time: "7 Dec"."""
    if (seconds := clock.to_seconds(stamp)) is None:
        return ""
    moment = datetime.fromtimestamp(seconds)
    return f"{moment.day} {moment:%b}"


def place(evidence: Evidence) -> str:
    source = short_path(evidence.source or "")
    return f"{source}:{evidence.line}" if evidence.line else source


def short_path(path: str) -> str:
    home = os.path.join(os.path.expanduser("~"), "")
    return os.path.join("~", path.removeprefix(home)) if path.startswith(home) else path


def checkout(item: Item) -> str:
    branch, commit = item.provenance.branch or "", (item.provenance.commit or "")[:7]
    return f"{branch}@{commit}" if branch and commit else branch or commit


def scope(wording: Worded) -> str:
    """When an item is told, in plain words. Empty if it holds always and everywhere."""
    acts = []
    if wording.paths:
        acts.append(f"touches {', '.join(wording.paths)}")
    if wording.commands:
        acts.append(f"runs {', '.join(f'`{command}`' for command in wording.commands)}")
    parts = [f"when an agent {' or '.join(acts)}"] if acts else []
    if wording.on_branch:
        parts.append(f"on the branch {wording.on_branch}")
    if wording.expires:
        parts.append(f"through {wording.expires}")
    if wording.personal:
        parts.append("in all your projects")
    if not parts:
        return ""
    guard = (
        "; you are asked each time" if wording.ask else "; the first try is held" * wording.guard
    )
    return one_line(f"Told {', '.join(parts)}{guard}")


def guarded_calls(counts: Mapping[str, int]) -> list[str]:
    """What guards did: "3 calls held (1 then run)", "2 calls put to you"."""
    ran = f"{counts['ran']:,} then run" if counts["ran"] else "none then run"
    held = [f"{plural(counts['held'], 'call')} held ({ran})"] if counts["held"] else []
    return held + ([f"{plural(counts['asked'], 'call')} put to you"] if counts["asked"] else [])


def marks(line: sqlite3.Row) -> list[str]:
    """For one of `item_rows.lines`. A person's confirmation is the usual state, and has no mark."""
    if line["status"] not in LIVE:
        return ["gone"]
    unreviewed = "note" if line["paths"] or line["commands"] else "unreviewed"
    state = (
        "waiting" if line["waits"] else {None: unreviewed, "script": "script"}.get(line["vouched"])
    )
    guard = (None, "guard", "guard asks")[line["guard"]]
    return list(
        filter(None, [state, guard, "shared" * line["has_file"], "personal" * line["personal"]])
    )


def holds_for(line: sqlite3.Row) -> list[str]:
    """The paths and commands of one of `item_rows.lines`."""
    return [*json.loads(line["paths"] or "[]"), *json.loads(line["commands"] or "[]")]


def recent_day(stamp: str | None) -> str:
    """In local time: "today", "Tue" or "12 Dec"."""
    if (seconds := clock.to_seconds(stamp)) is None:
        return ""
    moment = datetime.fromtimestamp(seconds)
    days = (datetime.fromtimestamp(clock.seconds()).date() - moment.date()).days
    return "today" if days == 0 else f"{moment:%a}" if 0 < days < 7 else day(stamp)


def standing(item: Item) -> str:
    """Its status, and who stands behind it."""
    if not item.is_live:
        how = {"superseded": "replaced"}.get(item.status, item.status)
        return f"gone: {'merged' if item.merged_into else how}"
    if item.confirmed is None:
        return "waiting" if item.status == "pending" else "unreviewed" + " note" * item.is_note
    if item.source == INSTRUCTIONS:
        return f"from {item.file}"
    if item.source:
        claim = f", which says that {item.confirmed.by} confirmed it" if item.confirmed.by else ""
        return f"from {item.file}{claim}"
    who = item.confirmed.by if item.confirmed.by_person else f"a script ({item.confirmed.by})"
    confirmed = f"confirmed by {who}, {clock.ago(item.confirmed.at)}"
    return f"in conflict, {confirmed}" if item.status == "disputed" else confirmed


def outcome(ruling: Ruling, width: int = 100) -> str:
    """What a verdict did, in a line."""
    if ruling.outcome == "forgotten":
        return "Forgotten: its words are erased."
    if ruling.outcome == "amended":
        return shorten(f"{scope(ruling.item) or 'Told everywhere in this project'}.", width)
    return shorten(f"{_verb(ruling)}: {one_line(ruling.item.title)}", max(width, 40))


def summary(outcomes: Iterable[str], waiting: int) -> str:
    """What a sitting came to: "2 confirmed, 1 rejected. Nothing waiting."."""
    counts = Counter("replaced" if outcome == "superseded" else outcome for outcome in outcomes)
    done = ", ".join(f"{counts[name]:,} {name}" for name in _SUMMARY_ORDER if counts[name])
    rest = f"{plural(waiting, 'card')} waiting." if waiting else "Nothing waiting."
    return f"{done}. {rest}" if done else rest


def to_review(waiting: int) -> str:
    return f"{plural(waiting, 'card')} to review: run `mneia`." if waiting else "Nothing to review."


def _verb(ruling: Ruling) -> str:
    item = ruling.item
    by_script = item.state == "confirmed" and item.confirmed and item.confirmed.role == "script"
    state = "confirmed by a script" if by_script else item.state
    if ruling.outcome == "referred":
        return "Waits for a person in `mneia review`"
    if ruling.outcome == "undone":
        return f"Undone; it is {state}"
    if ruling.outcome == "unchanged":
        return f"Unchanged; it is {state}"
    if item.status == "disputed" and ruling.outcome in ("confirmed", "edited"):
        return "Saved, but it contradicts another; a card asks which holds"
    if ruling.outcome == "edited" and item.confirmed:
        return "Edited and confirmed"
    if ruling.outcome == "shared":
        return "Shared in .mneia/memory/, for you to commit"
    if ruling.outcome == "corrected":
        return "The agent is told to fix it at its next prompt"
    if ruling.outcome == "allowed":
        return "Allowed this once; the rule stands"
    if ruling.outcome == "merged":
        return f"Merged {len(ruling.others) + 1} into one"
    if ruling.outcome == "split":
        return "Split in two"
    if any(other.status == "superseded" for other in ruling.others):
        return "Confirmed in place of the old one"
    return ruling.outcome.capitalize()
