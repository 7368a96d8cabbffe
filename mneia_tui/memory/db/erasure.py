"""Making a forgotten item's words leave the disk: its own, and the copies that mneia made."""

from __future__ import annotations

import json
import re
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

from mneia_tui.base import home
from mneia_tui.errors import RefusedError, StoreBusyError
from mneia_tui.memory import trust
from mneia_tui.memory.actor import MNEIA, Actor
from mneia_tui.memory.binding import Binding, backups_folder
from mneia_tui.memory.db import (
    checkout,
    continuity,
    database,
    item_rows,
    journal_rows,
    local_state,
    projection,
)
from mneia_tui.memory.entries import EVIDENCE, FORGOTTEN, PROPOSED, STANCES
from mneia_tui.memory.history import History
from mneia_tui.memory.item import LIVE
from mneia_tui.memory.journal import Entry
from mneia_tui.text.words import fingerprint

# Set with the erasure and cleared by the scrub, so that a kill between the two leaves no words.
_SCRUB_DUE = "scrub-due"
_GAP = "[forgotten]"
# Anything shorter could be anyone's words.
_SHORTEST_PHRASE = 12
# The keys of a text that name files. Changing one would point it at another file.
_PLACES = ("paths", "path", "source", "file")


def check_can_erase(db: sqlite3.Connection, binding: Binding) -> None:
    if _needs_backups(db, binding):
        raise RefusedError(
            f"{continuity.LOSS} Nothing was forgotten, since that deletes the backups.",
            f"{continuity.RESTORE} Then forget it again.",
        )


def erase_texts(db: sqlite3.Connection, binding: Binding, item_ids: Sequence[str]) -> None:
    """Delete forgotten items' words, forget their copies, and cut their words out of other texts.

    It reads the whole journal, so give it all of the items at once.
    """
    if not item_ids:
        return
    with database.Transaction(db):
        local_state.drain_spool(db, binding)
        local_state.put(db, _SCRUB_DUE, True)
        groups = [_with_copies(db, projection.replay(db, item_id)) for item_id in item_ids]
        gone = [past for group in groups for past in group]
        holders = _delete_texts(db, gone)
        holders |= {holder for past in gone for holder in _cut_from_original(db, past)}
        for group in groups:
            holders |= _cut_from_other_texts(db, group, _forgetter(group[0]))
        for holder in holders:
            projection.refresh(db, holder)


def erase_again(db: sqlite3.Connection, binding: Binding) -> None:
    """After a repair, whose backups may be older than an erasure."""
    query = """SELECT DISTINCT item FROM journal JOIN texts USING (seq)
        WHERE item IN (SELECT item FROM journal WHERE type = ?)"""
    worded = [row[0] for row in db.execute(query, (FORGOTTEN,))]
    erase_texts(db, binding, [i for i in worded if projection.replay(db, i).is_forgotten])


def _forgetter(past: History) -> Actor:
    actors = [entry.actor for entry in past.entries if entry.type == FORGOTTEN]
    return max(actors, key=lambda actor: actor.is_person)


def _with_copies(db: sqlite3.Connection, first: History) -> list[History]:
    """Forget the copies of a forgotten item, and theirs in turn. The item itself comes first."""
    group = [first]
    for past in group:  # Grows as copies are found.
        group += [_forget(db, copy) for copy in _copies(db, past, _forgetter(first))]
    return group


def _copies(db: sqlite3.Connection, past: History, actor: Actor) -> Iterator[History]:
    """Items in the same words, offered in this one's place, merged into it or replaced by it.

    An item that is confirmed and in force is never among them.
    """
    item_id, titles = past.entries[0].item, past.titles()
    if not titles:
        return  # Its words were never here, or its copies went with them before.
    linked = db.execute(
        """SELECT DISTINCT item FROM journal WHERE subject = 'merge:' || ?1
            OR type = ?2 AND instr(data, ?1)
            OR type = ?3 AND json_extract(data, '$.turn') IN (SELECT value FROM json_each(?4))""",
        (item_id, PROPOSED, EVIDENCE, json.dumps([*past.turns()])),
    ).fetchall()
    alike = [other for title in titles for other in item_rows.ever_titled(db, title, limit=-1)]
    for other_id in dict.fromkeys([*(row[0] for row in linked), *alike]):
        other = projection.replay(db, other_id)
        item = other.item()
        if not item or (item.is_live and item.confirmed) or not trust.may_forget(actor, item):
            continue
        is_withdrawn = not (item.is_live or item.confirmed or item.decided_by_person)
        if (
            fingerprint(item.title) in map(fingerprint, titles)
            or item.merged_into == item_id
            or (item.supersedes == item_id and not item.confirmed)
            or (is_withdrawn and not other.turns().isdisjoint(past.turns()))
        ):
            yield other


def _forget(db: sqlite3.Connection, past: History) -> History:
    last = past.entries[-1]
    data = {"seen": past.stance_ids}
    entry = Entry(FORGOTTEN, MNEIA, data, item=last.item, version=last.version + 1)
    journal_rows.append(db, entry)
    return projection.refresh(db, last.item or "")


def _delete_texts(db: sqlite3.Connection, gone: Sequence[History]) -> set[str]:
    """Their own, and each brief, reminder or handoff that told one.

    Returns the other items that lost a copy of their evidence.
    """
    ids = (json.dumps([past.entries[0].item for past in gone]),)
    is_gone = "IN (SELECT value FROM json_each(?1))"
    db.execute(
        f"""WITH naming AS (
            SELECT seq, journal.id
            FROM journal, json_tree(json_extract(data, '$.items', '$.merged', '$.withdrawn'))
            WHERE item IS NULL AND atom {is_gone}
        ) DELETE FROM texts WHERE seq IN (
            SELECT seq FROM journal WHERE item {is_gone}
            UNION SELECT seq FROM naming
            UNION SELECT seq FROM journal WHERE item IS NULL
                AND json_extract(data, '$.{journal_rows.SAME_AS}') IN (SELECT id FROM naming)
        )""",
        ids,
    )
    # The prompts of a session in which one was said name that session, and are its briefs' tasks.
    db.execute(
        f"""UPDATE texts SET text = json_replace(json_remove(text, '$.prompt'), '$.task', '')
        WHERE seq IN (SELECT seq FROM journal WHERE subject IN (
            SELECT 'session:' || json_extract(data, '$.session') FROM journal WHERE item {is_gone}
        ))""",
        ids,
    )
    # The reason why another item contradicts one of them can hold its words.
    db.execute(
        f"""UPDATE texts SET text = json_remove(text, '$.conflict')
        WHERE instr(text, '"conflict":') AND EXISTS (
            SELECT 1 FROM journal, json_tree(data) WHERE seq = texts.seq AND atom {is_gone})""",
        ids,
    )
    copies = db.execute(
        f"""SELECT seq, item FROM journal, json_each(data, '$.copied_from')
        WHERE instr(data, '"copied_from"') AND atom {is_gone}""",
        ids,
    ).fetchall()
    db.executemany("DELETE FROM texts WHERE seq = ?", [(seq,) for seq, _ in copies])
    return {holder for _, holder in copies}


def _cut_from_original(db: sqlite3.Connection, past: History) -> Iterator[str]:
    """The item that this one was split from has these words in its earlier wordings."""
    for entry in past.entries:
        if entry.text and isinstance(original_id := entry.data.get("split_from"), str):
            original = projection.replay(db, original_id)
            for earlier in original.entries:
                if earlier.type in STANCES and earlier not in original.heads:
                    _cut(db, earlier, _phrases([past], shortest=1))
                    yield original_id


def _cut_from_other_texts(
    db: sqlite3.Connection, gone: Sequence[History], actor: Actor
) -> set[str]:
    """Other items' quotes, reasons, tasks and the like. Returns the items that changed."""
    says = f"""SELECT 1 FROM main.items WHERE status IN {LIVE!r} AND source IS NULL
        AND instr(title || ' ' || body, ?)"""
    # Searched for without its first letter, which may be a capital in one place only.
    phrases = [
        phrase
        for phrase in _phrases(gone, _SHORTEST_PHRASE)
        if not db.execute(says, (phrase[1:],)).fetchone()
    ]
    if not phrases:
        return set()
    stored = [json.dumps(phrase[1:], ensure_ascii=False)[1:-1] for phrase in phrases]
    holding = """WHERE seq IN (
        SELECT seq FROM json_each(?) CROSS JOIN texts WHERE instr(texts.text, value))"""
    holders = set()
    for entry in journal_rows.select(db, holding, json.dumps(stored)):
        is_persons = bool(entry.item and projection.replay(db, entry.item).decided_by_person)
        if entry.type not in STANCES and trust.may_overrule(actor, decided_by_person=is_persons):
            _cut(db, entry, phrases)
            holders.add(entry.item)
    return {holder for holder in holders if holder}


def _phrases(gone: Sequence[History], shortest: int) -> list[str]:
    """Their titles, bodies and quotes, the longest first."""
    texts = (entry.text for past in gone for entry in past.entries if entry.text)
    found = {text.get(key, "").strip(" .") for text in texts for key in ("title", "body", "quote")}
    return sorted((phrase for phrase in found if len(phrase) >= shortest), key=len, reverse=True)


def _cut(db: sqlite3.Connection, entry: Entry, phrases: Sequence[str]) -> None:
    pattern = re.compile("|".join(map(re.escape, phrases)), re.IGNORECASE)
    for key, value in (entry.text or {}).items():
        if isinstance(value, str) and key not in _PLACES and pattern.search(value):
            # Never longer than it was, since a title and a body have limits.
            cut = pattern.sub(lambda found: _GAP if len(found[0]) > len(_GAP) else "…", value)
            db.execute(
                "UPDATE texts SET text = json_patch(text, json_object(?, ?)) WHERE seq = ?",
                (key, cut, entry.seq),
            )


def _needs_backups(db: sqlite3.Connection, binding: Binding) -> bool:
    has_backups = any(Path(backups_folder(binding)).glob("*.db"))
    return has_backups and continuity.has_lost(db, binding)


def scrub_if_due(db: sqlite3.Connection, binding: Binding) -> None:
    """Rewrite the files, since deleted words linger in the index, free pages, log and backups."""
    if db.in_transaction or not local_state.get(db, _SCRUB_DUE):
        return
    # A teammate's erasure can arrive while they are the only way back. The repair finishes it.
    if not _needs_backups(db, binding):
        shutil.rmtree(backups_folder(binding), ignore_errors=True)
    for damaged in Path(home.path("spool", binding.key)).glob("*.damaged"):
        damaged.unlink(missing_ok=True)
    shutil.rmtree(home.path("cache", binding.key), ignore_errors=True)
    shutil.rmtree(home.path("cache", "instructions"), ignore_errors=True)  # Left by 0.2.
    with database.Transaction(db):
        db.execute("INSERT INTO item_words (item_words) VALUES ('rebuild')")
    try:
        checkout.detach(db)  # VACUUM would take the views for the tables that they hide.
        db.execute("VACUUM")
        held_open = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except sqlite3.Error as error:
        raise database.explain(error) from error
    finally:
        checkout.attach(db, binding)
    if held_open:
        raise StoreBusyError(
            "The item is forgotten, but another process keeps old pages of the store on disk.",
            "They go the next time that mneia runs.",
        )
    local_state.put(db, _SCRUB_DUE, False)
