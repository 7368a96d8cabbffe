"""The one policy for entries that were written elsewhere. A transport only fetches them.

What counts is whether the transport proves who wrote each entry. Signed entries are a teammate's
own verdicts, and are taken as they stand. Unsigned ones vouch for nothing, unless a person
restores their own, and they never overrule a person or duplicate an item. Neither brings back words
that were forgotten here.

The checkout's files are unsigned. They bring one wording at a time, and no history.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from mneia_tui.capture.direct import Imported
from mneia_tui.errors import RefusedError
from mneia_tui.memory import disputes, journal, transfer, trust
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.db import item_rows, sharing
from mneia_tui.memory.entries import EVIDENCE
from mneia_tui.memory.history import History
from mneia_tui.memory.item import LIVE, Item, Refusal
from mneia_tui.memory.journal import FROM_PERSONAL, FROM_TEAM, UNPROVEN, Entry
from mneia_tui.memory.store import Store
from mneia_tui.memory.transfer import Transport, duplicate_of, take
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.text.plaintext import one_line, plural, shorten


def merge(
    store: Store, entries: Sequence[Entry], transport: Transport, importer: Actor | None = None
) -> Imported:
    """Safe to repeat: an entry that is already here changes nothing."""
    by_item: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.item:
            by_item[entry.item].append(entry)
    own = trust.restorable(importer, entries) if transport.is_backup else []
    with store.transaction():
        known = set(item_rows.existing(store.db, by_item))
        imported = Imported(repeats=len(known))
        if transport.is_signed:
            take(store, entries, transport)
        else:
            if own and not sharing.has_had_items(store.db):
                transfer.absorb(store, own)
            _take_unsigned(store, own, by_item, transport, imported)
        imported.new = item_rows.existing(store.db, (i for i in by_item if i not in known))
    store.scrub_if_due()
    return imported


def _take_unsigned(
    store: Store,
    own: Sequence[Entry],
    by_item: dict[str, list[Entry]],
    transport: Transport,
    imported: Imported,
) -> None:
    """`own` are taken as they stand. Of any other item, only what the file claims is taken."""
    sender = Actor(transport.origin, "import")
    restored = {entry.item for entry in own}
    held_back: set[str | None] = set()
    claims: list[Entry] = []
    wanted: dict[str, Item | None] = {}
    raised: list[Entry] = []
    for item_id, entries in by_item.items():
        ours = store.history(item_id)
        seen = {entry.id for entry in ours.entries}
        changes = [e for e in entries if e.id not in seen and e.type != EVIDENCE]
        if not changes:
            continue
        theirs = History(entries)
        if _is_decided_by_person(ours):
            held_back.update(entry.id for entry in changes)
            wanted[item_id] = History([*ours.entries, *changes]).item()
            continue
        if not ours.entries and (item := theirs.item()) and item.is_live:
            claim = item if item_id in restored else replace(item, confirmed=None)
            if duplicate_of(store, claim, by_item):
                imported.repeats += 1
                held_back.update(entry.id for entry in entries)
                continue
            raised += disputes.with_confirmed(store, item, sender, ignoring=by_item)
        if item_id not in restored and _is_newer_claim(theirs, ours):
            claims += transfer.as_claim(theirs, ours)
    arrived = sharing.origins(store.db, (entry.id for entry in own))
    taken = [entry for entry in own if entry.id not in held_back and entry.id not in arrived]
    take(store, [*taken, *claims], transport)
    store.record(*raised)
    for item_id, version in wanted.items():
        imported.refused += _put_to_review(store, sender, item_id, version)
    imported.warnings += _about_claims(claims)


def _is_decided_by_person(ours: History) -> bool:
    """Here, or by a teammate whose verdict was signed."""
    trusted = (None, FROM_PERSONAL, FROM_TEAM)
    return any(head.actor.is_person and head.origin in trusted for head in ours.heads)


def _is_newer_claim(theirs: History, ours: History) -> bool:
    """A claim follows only an older claim."""
    version = theirs.entries[-1].version
    is_older = all(head.origin == UNPROVEN and head.version < version for head in ours.heads)
    return is_older and not ours.is_forgotten


def _about_claims(claims: Sequence[Entry]) -> list[str]:
    live = [entry for entry in claims if entry.data.get("status") in LIVE]
    if not (names := [name for entry in live if (name := entry.data["claimed_by"])]):
        return []
    who = shorten(one_line(", ".join(dict.fromkeys(names))), 60)
    return [
        f"The file says that {who} confirmed {plural(len(names), 'item')}. Nothing proves that, "
        "so nobody's name is on them. If the export is your own, import it at your own terminal, "
        "with that name as git's user.name."
    ]


def _put_to_review(store: Store, sender: Actor, item_id: str, wanted: Item | None) -> list[Refusal]:
    """Ask the person about the version of their item that was held back."""
    item = store.lookup(item_id)
    if item is None or (wanted and (wanted.wording, wanted.status) == (item.wording, item.status)):
        return []
    fix = f"It stays {item.status}."
    if item.is_live and item.confirmed:
        verdicts = Verdicts(store, sender)
        versions = (wanted.sides or (wanted,)) if wanted else ()
        others = [v for v in versions if v.status == "active" and v.wording != item.wording]
        with suppress(RefusedError):
            if others:
                verdicts.edit(item.id, others[-1].wording)
            elif not item.doubt:
                verdicts.retire(item.id, "An imported file does not hold it as active.")
            fix = "The file's version waits in the review."
    place = f'{item.id[: journal.SHORT_ID]} ("{shorten(one_line(item.title), 60)}")'
    return [Refusal(f"a change to {place}", "A person decided about it here.", fix)]
