"""The state of a project's memory at a glance, and the task that has just finished."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mneia_tui.base import clock, settings
from mneia_tui.base.settings import extractor_name, uses_a_model
from mneia_tui.capture import failures, pauses
from mneia_tui.errors import BadInputError, refuse_several
from mneia_tui.memory import binding
from mneia_tui.memory.db import continuity, item_rows, journal_rows, shelves
from mneia_tui.memory.entries import CHECKPOINT_RECORDED
from mneia_tui.memory.item import STATUSES
from mneia_tui.memory.journal import GUARD_PASSED, MEMORY_INJECTED, Entry
from mneia_tui.memory.store import Store
from mneia_tui.review import phrases
from mneia_tui.review.page import Paragraph, Span, paragraph
from mneia_tui.text.plaintext import plural

_RECENT_DAYS = 1
_RECENT_CHECKPOINTS = 200


@dataclass(frozen=True, slots=True)
class Task:
    session: str
    # Empty if it was never read, or was forgotten.
    prompt: str = ""
    client: str | None = None
    # The times of its first and last turn. Without those, when mneia heard of it.
    began: str = ""
    at: str = ""

    @classmethod
    def load(cls, store: Store, session: str) -> Task:
        return cls.from_entries(session, _entries(store, session))

    @classmethod
    def from_entries(cls, session: str, entries: Sequence[Entry]) -> Task:
        checkpoints = [entry for entry in entries if entry.type == CHECKPOINT_RECORDED]
        prompts = (entry.text.get("prompt") for entry in checkpoints if entry.text)
        clients = (entry.data.get("client") for entry in entries)
        # A model's second reading, or an agent's note about an old transcript, is no new turn.
        said = [e.data[key] for e in checkpoints for key in ("began", "ended") if e.data.get(key)]
        heard = [entry.at for entry in entries if not (said and entry.type == CHECKPOINT_RECORDED)]
        return cls(
            session,
            next(filter(None, prompts), ""),
            next(filter(None, clients), None),
            began=min(said or heard, default=""),
            at=max(said + heard, default=""),
        )

    @property
    def name(self) -> str:
        if self.prompt:
            return self.prompt
        return f"A session in {phrases.client_name(self.client)}" if self.client else "This session"

    def queue(self, store: Store) -> list[str]:
        return shelves.waiting_from(store.db, self.session)


def just_finished(store: Store) -> Task | None:
    """The last day's latest session that has a card which was never skipped."""
    since = clock.days_ago(_RECENT_DAYS)
    checkpoints = journal_rows.of_type(store.db, CHECKPOINT_RECORDED, _RECENT_CHECKPOINTS, since)
    for entry in sorted(checkpoints, key=_ended, reverse=True):
        session = entry.data["session"]
        ids = [i for key in ("items", "merged", "broken") for i in entry.data.get(key, ())]
        if session and _ended(entry) >= since and item_rows.any_unskipped(store.db, ids):
            return Task.load(store, session)
    return None


def whole_session_id(store: Store, start: str) -> str:
    """An unknown id is taken as it is: its session may have just begun."""
    found = journal_rows.sessions_starting(store.db, start)
    refuse_several(start, found, "session ")
    return found[0] if found else start


def _ended(checkpoint: Entry) -> str:
    return str(checkpoint.data.get("ended") or checkpoint.at)


def _entries(store: Store, session: str) -> list[Entry]:
    return journal_rows.about_subject(store.db, f"session:{session}")


TURN_ON = "For better cards: `mneia config extractor.name own`."
_NO_MODEL = f"your agent and plain rules; the model is off. {TURN_ON}"


def status(store: Store) -> dict[str, Any]:
    counts = shelves.count_by(store.db, "status")

    def last(entry_type: str) -> str | None:
        return next((entry.at for entry in journal_rows.of_type(store.db, entry_type, 1)), None)

    return store.binding.to_json() | {
        "root": store.binding.root,
        "store": binding.store_path(store.binding),
        "pending": shelves.count_waiting(store.db),
        "confirmed": shelves.count_confirmed(store.db),
        "counts": {name: counts.get(name, 0) for name in STATUSES},
        "last_checkpoint": last(CHECKPOINT_RECORDED),
        "last_brief": last(MEMORY_INJECTED),
        "week": week(store),
        "extractor": extractor_name(),
        "reader": reader(store),
        "lost_entries": continuity.has_lost(store.db, store.binding),
        "paused": bool(pauses.in_force(store.binding)),
        "team": team_state(store),
        "failures": [failure.to_json() for failure in failures.standing(store.binding)],
    }


def status_page(state: dict[str, Any]) -> list[Paragraph]:
    counts = state["counts"]
    live = counts["pending"] + counts["active"] + counts["disputed"]
    waiting = f"{plural(state['pending'], 'card')}: run `mneia`" if state["pending"] else "nothing"
    facts = {
        "Memory": f"{state['confirmed']:,} confirmed, {live - state['confirmed']:,} unreviewed",
        "To review": waiting,
        "Cards by": _NO_MODEL,
        **_reader_facts(state["reader"]),
        "Last capture": _ago(state["last_checkpoint"]),
        "Last brief": _ago(state["last_brief"]),
    }
    if line := week_line(state["week"]):
        facts["Last 7 days"] = line
    if team := state["team"]:
        facts["Last sync"] = f"{_ago(team['synced_at'])}, as {team['user']} at {team['endpoint']}"
    page = [paragraph((f"{state['workspace']}/{state['project']}", "strong"))]
    page += [paragraph((f"{name:<14}", "muted"), value) for name, value in facts.items()]
    if state["lost_entries"]:
        page.append(paragraph((f"{continuity.LOSS} {continuity.RESTORE}", "bad")))
    if state["paused"]:
        page.append(paragraph((pauses.NOTICE, "warn")))
    if team and (error := team["error"]):
        page.append(paragraph((f"Sync failed: {error['message']} {error['fix']}", "warn")))
    if team and team.get("warned_at", "") > clock.days_ago(1):
        page += [paragraph((warning, "warn")) for warning in team["warnings"]]
    return page + [
        paragraph((f"Capture failed {_ago(f['at'])}: {f['message']} {f['fix']}", "warn"))
        for f in list({each["message"]: each for each in state["failures"][::-1]}.values())[-3:]
    ]


def week(store: Store) -> dict[str, int]:
    """In the last seven days: the items told and cited, the calls held, and the sessions."""
    entries = [
        entry
        for entry_type in journal_rows.USE_TYPES
        for entry in journal_rows.of_type(store.db, entry_type, since=clock.days_ago(7))
    ]
    used = Counter(
        use for _, use in {use for entry in entries for use in journal_rows.uses_in(entry)}
    )
    packs = [entry for entry in entries if entry.type == MEMORY_INJECTED]
    return {
        "told": used["told"],
        "cited": used["cited"],
        "held": sum(bool(pack.data.get("held")) for pack in packs),
        "ran": sum(entry.type == GUARD_PASSED for entry in entries),
        "asked": sum(bool(pack.data.get("asked")) for pack in packs),
        "sessions": len({pack.subject for pack in packs if pack.subject}),
    }


def week_line(counts: dict[str, int]) -> str:
    if not counts["told"]:
        return ""
    where = f" in {plural(counts['sessions'], 'session')}" if counts["sessions"] else ""
    held = "".join(f", {part}" for part in phrases.guarded_calls(counts))
    return f"{plural(counts['told'], 'item')} told{where}, {counts['cited']:,} cited{held}"


def reader(store: Store) -> dict[str, Any] | None:
    """What the offer said, as it stands today. None while no model writes the cards."""
    if not uses_a_model():
        return None
    from mneia_tui.capture import outcome
    from mneia_tui.capture.extractors import routes
    from mneia_tui.capture.extractors.call import load_options

    try:
        options = load_options()
    except BadInputError as error:
        return {"readers": [str(error)]}
    offer = routes.describe(options, store.binding.root, outcome.last_models(store))
    tokens = {"tokens_today": outcome.tokens_today(store), "daily_tokens": options.daily_tokens}
    return {
        "readers": list(offer.readers),
        "sends": routes.sent(with_actions=settings.get("extractor.actions")),
        **tokens,
    }


def _reader_facts(state: dict[str, Any] | None) -> dict[str, str]:
    facts = {"Cards by": f"\n{'':14}".join(state["readers"])} if state else {}
    if state and "sends" in state:
        facts["Sent"] = state["sends"]
        facts["Tokens today"] = f"{state['tokens_today']:,} of {state['daily_tokens']:,}"
    return facts


def team_state(store: Store) -> dict[str, Any] | None:
    """How sync stands, as `team.membership` keeps it. None before login."""
    state: dict[str, Any] | None = store.local("team")
    return state


def sync_note(store: Store) -> list[Span]:
    """A few words for the app's top bar."""
    if (team := team_state(store)) is None:
        return []
    words = f"synced {phrases.short_ago(team['synced_at'])}" if team["synced_at"] else "not synced"
    return [(f" · ! {words}", "warn")] if team["error"] else [(f" · {words}", "muted")]


def _ago(stamp: str | None) -> str:
    return clock.ago(stamp) if stamp else "never"
