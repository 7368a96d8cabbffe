"""Catching up: the turns that the hooks left unread, then the project's chores."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from mneia_tui.base import clock, git
from mneia_tui.base.git import TRUNKS
from mneia_tui.capture import backfill, failures, look_back
from mneia_tui.capture.judging import judge_new_items
from mneia_tui.capture.pipeline import Pipeline, is_withdrawable
from mneia_tui.errors import ExtractorError, MneiaError
from mneia_tui.hooks import background
from mneia_tui.memory import entries, following, personal, repair, semantic
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.binding import Binding, known_bindings
from mneia_tui.memory.db import database, item_rows
from mneia_tui.memory.item import OFFER, Doubt, Evidence, Item, Provenance
from mneia_tui.memory.store import Store
from mneia_tui.recall import staleness
from mneia_tui.recall.renames import follow_renames
from mneia_tui.team.membership import has_joined
from mneia_tui.text.plaintext import plural

# The items that came up for their branch's end, each with that branch.
_ASKED = "ended-branches"


def ask_about_ended_branches(store: Store) -> str:
    """An item for a branch comes up once, when that branch is merged or deleted."""
    items = store.items(item_rows.confirmed_on_a_branch(store.db))
    root = store.binding.root
    if not items or not git.commit(root):
        return ""
    listing = git.ask(root, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
    if not listing:
        return ""
    refs = listing.split("\n")
    ends = {branch: _end_of(root, branch, refs) for branch in {i.on_branch or "" for i in items}}
    with store.transaction():
        asked = store.local(_ASKED) or {}
        # A teammate's branch may never have been fetched.
        ended = [
            (item, end)
            for item in items
            if (end := ends[item.on_branch or ""]) and not (item.from_team and end == "is gone")
        ]
        due = [(item, end) for item, end in ended if asked.get(item.id) != item.on_branch]
        for item, end in due:
            summary = f"it holds only on the branch {item.on_branch}, which {end}"
            detail = "Widen its scope if it still holds, or retire it."
            store.record(entries.doubt(item.id, MNEIA, Doubt("branch", summary, detail)))
        store.set_local(_ASKED, {item.id: item.on_branch for item, _ in ended})
    return f"The branch of {plural(len(due), 'item')} has ended." if due else ""


def offer_as_personal(store: Store) -> str:
    """A rule that the person confirmed here and in another project gets one card."""
    _withdraw_answered(store)
    own = item_rows.own_rules(store.db)
    offered = 0
    for binding in known_bindings() if own else ():
        if binding.key == store.binding.key:
            continue
        with suppress(MneiaError), closing(database.connect(binding, 1)) as db:
            personal.catch_up(db, binding)
            for fingerprint in own.keys() & item_rows.own_rules(db).keys():
                item = store.get(own[fingerprint])
                if not item_rows.was_ever_personal(db, item.title):
                    offered += _offer(store, item, binding)
    return f"{plural(offered, 'rule')} could be personal." if offered else ""


def _offer(store: Store, item: Item, other: Binding) -> bool:
    said = f"You confirmed this in {store.binding.name} and in {other.name}."
    candidate = replace(item.wording, personal=True).as_candidate(
        evidence=(Evidence(said, verified=True, at=clock.now(), source="mneia"),)
    )
    made = entries.proposal(candidate, MNEIA, Provenance(extractor=OFFER), status="pending")
    with store.transaction():
        if is_new := not item_rows.was_ever_personal(store.db, item.title):
            store.record(*made)
    return is_new


def _withdraw_answered(store: Store) -> None:
    """Take back the cards that the person has meanwhile answered in another project."""
    with store.transaction():
        waiting = store.items(item_rows.waiting_beside_personal(store.db))
        answered = [item for item in waiting if is_withdrawable(item) and not item.conflicts_with]
        Pipeline(store, MNEIA).withdraw(answered, "it was confirmed as a personal item")


def _end_of(root: str, branch: str, refs: list[str]) -> str | None:
    def named(name: str) -> list[str]:
        return [
            r for r in refs if re.fullmatch(rf"refs/(heads|remotes/[^/]+)/{re.escape(name)}", r)
        ]

    if not (tips := named(branch)):
        return "is gone"
    default = git.ask(root, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD") or ""
    names = (default.removeprefix("refs/remotes/origin/"), *TRUNKS)
    trunks = [ref for name in dict.fromkeys(names) for ref in named(name)]
    # A branch with no commit of its own is inside the trunk too, but has only just begun.
    moves = git.ask(root, "reflog", "show", "--format=%gs", tips[0], "--") or ""
    if branch in names or not re.search(r"(?m)^(?:commit|cherry-pick)", moves):
        return None
    # A trunk of any other name is known by the merge that it took.
    merges = git.ask(root, "reflog", "show", "--branches", "--format=%gD %gs") or ""
    trunks += re.findall(rf"(?m)^(\S+)@\{{\d+\}} merge (?:\S+/)?{re.escape(branch)}:", merges)
    for trunk in trunks:
        if git.ask(root, "merge-base", "--is-ancestor", tips[0], trunk) is not None:
            return "was merged"
    return None


# A chore says what it did in a sentence, or "" if there was nothing to do. One that fails stops
# no other.
Chore = Callable[[Store], str]


def run(store: Store, idle_minutes: int = 0) -> list[dict[str, Any]]:
    """Each chore's name, what it did, and its error."""
    with suppress(MneiaError, OSError):
        background.note_chores(store.binding)
    chores: dict[str, Chore] = {
        "instructions": _find_instructions,
        "sessions": partial(_read_sessions, idle_minutes=idle_minutes),
        "look-back": _look_back,
        "staleness": _check_staleness,
        "branches": ask_about_ended_branches,
        "renames": follow_renames,
        "personal": offer_as_personal,
        "sync": sync,
        "compare": judge_new_items,
        "backup": repair.keep_daily,
        "semantic": _embed,
    }
    return [_attempt(name, chore, store) for name, chore in chores.items()]


def sync(store: Store) -> str:
    if not has_joined(store):
        return ""
    from mneia_tui.team.sync import sync_unasked  # Loads the HTTP client.

    synced = sync_unasked(store)
    return synced.summary() if synced and (synced.sent or synced.received) else ""


def _find_instructions(store: Store) -> str:
    following.find_nested_instructions(store)
    return ""


def _read_sessions(store: Store, idle_minutes: int) -> str:
    # Unasked, a backfill gives a model that has just failed an hour's rest.
    is_resting = idle_minutes > 0 and any(
        failure.kind == ExtractorError.kind and failure.at > clock.days_ago(1 / 24)
        for failure in failures.standing(store.binding)
    )
    total = backfill.read_unread(store, idle_minutes)
    if not is_resting:
        total.absorb(backfill.resume(store))
    if not total.turns:
        return ""
    return f"Read {plural(total.turns, 'turn')}: {plural(len(total.new), 'new item')}."


def _look_back(store: Store) -> str:
    found = look_back.when_due(store)
    return found.of_look_back(store) if found.sessions else ""


def _check_staleness(store: Store) -> str:
    raised = staleness.check(store).raised
    return f"{plural(len(raised), 'item')} may be stale." if raised else ""


def _embed(store: Store) -> str:
    count = semantic.catch_up(store)
    return f"Indexed {plural(count, 'item')} by meaning." if count else ""


def _attempt(name: str, chore: Chore, store: Store) -> dict[str, Any]:
    try:
        return {"name": name, "did": chore(store), "error": None}
    except Exception as error:
        return {"name": name, "did": "", "error": failures.explained(error).to_json()}
