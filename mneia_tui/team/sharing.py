"""Writing confirmed items into the repository, taking them out, and checking the files."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from mneia_tui.base import clock, files, git, settings
from mneia_tui.errors import BadInputError, MneiaError, RefusedError, StoreError
from mneia_tui.memory import shared_file
from mneia_tui.memory.bind import fix_ignore_rules
from mneia_tui.memory.compare import compare
from mneia_tui.memory.db import checkout, item_rows, journal_rows
from mneia_tui.memory.entries import FILE_WRITTEN
from mneia_tui.memory.item import Item, Wording
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.shared_file import FIRST_READ
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Ruling, Verdicts
from mneia_tui.recall.renames import Renames, follow_renames
from mneia_tui.text import globs, words
from mneia_tui.text.plaintext import plural
from mneia_tui.text.redaction import redact

_REWORDED = ("edited", "amended", "split")
_LOOKED_THROUGH = "shared-files-looked-through"


@dataclass(slots=True)
class Shared:
    items: list[Item] = field(default_factory=list)
    # Each item's file, by id, and the files that had to be written.
    paths: dict[str, str] = field(default_factory=dict)
    written: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def share(store: Store, ids: Sequence[str] = (), *, with_quotes: bool = False) -> Shared:
    """Without ids: every confirmed item that is not personal. One refused id writes nothing."""
    root = _writable_root(store)
    follow_renames(store)
    items = _named(store, ids) if ids else store.items(item_rows.in_force(store.db))
    due = [(item, _path_for(store, item)) for item in items]
    rows = checkout.files(store.db, store.binding)
    said_in = {row["path"]: row["twin"] or row["item"] for row in rows}
    shared, texts = Shared(), {}
    for item, path in due:  # May grow.
        try:
            text = _text_to_write(store, item, path, with_quotes)
        except MneiaError as error:
            if ids:
                raise
            shared.notes.append(str(error))
            continue
        shared.paths[item.id] = path
        if text and path not in texts:
            texts[path] = item, text
            # If the person kept a teammate's rewording too, that moves to a file of its own.
            other = store.lookup(said_in.get(path) or "")
            if other and other.id != item.id and _is_own_and_shareable(other):
                due.append((other, shared_file.name_for(other)))
    shared.items = store.items(shared.paths)
    if shared.items:
        fix_ignore_rules(root)
    for path, (item, text) in texts.items():
        shared.paths[item.id] = _write(root, path, item, text)
        shared.written.append(shared.paths[item.id])
    if not ids:
        shared.written += _mend_paths(root)
    store.follow_files()
    return shared


def _mend_paths(root: Path) -> Iterator[str]:
    """In teammates' files, which have no item here that could have followed a rename."""
    renames = Renames(str(root))
    for path in shared_file.listing(str(root))[0] if renames.moves else ():
        with suppress(BadInputError):
            text = shared_file.text_of(str(root), path)
            paths = shared_file.parse(text).wording.paths
            if (moved := tuple(dict.fromkeys(renames.followed(paths)))) != paths:
                files.write_atomically(root / path, shared_file.with_paths(text, moved).encode())
                yield path


def _write(root: Path, path: str, item: Item, text: str) -> str:
    """Returns the file's path, which may be a new one."""
    name = path
    if (root / path).exists():
        old = shared_file.parse(shared_file.text_of(str(root), path)).wording
        name = shared_file.renamed_for(item, path, old.title)
    if os.path.lexists(root / name):
        name = path
    files.write_atomically(root / name, text.encode())
    if name != path:
        (root / path).unlink()
    return name


def confirm_and_share(verdicts: Verdicts, ids: Sequence[str]) -> list[Ruling]:
    """As one step of undo, which also deletes the files that it made."""
    store, rulings = verdicts.store, []
    _writable_root(store)
    with verdicts.as_one_step() as action:
        for item in map(store.get, ids):
            check_not_personal(item)
            is_vouched = item.is_live and item.confirmed and item.confirmed.role != "script"
            ruling = Ruling("unchanged", item) if is_vouched else verdicts.confirm(item.id)
            is_shared = bool(_paths(store, item.id))
            if not is_shared:
                store.record(Entry(FILE_WRITTEN, verdicts.actor, item=item.id, action=action))
            if not (is_vouched and is_shared):
                ruling = replace(ruling, outcome="shared", action=action)
            rulings.append(ruling)
    share(store, ids)
    return sorted(rulings, key=lambda ruling: ruling.outcome == "unchanged")


def unshare(store: Store, ids: Sequence[str]) -> Shared:
    """Delete the items' files. An item of this person's own stays in their memory."""
    root = _writable_root(store)
    shared = Shared(_named(store, ids))
    for item in shared.items:
        if not (paths := _paths(store, item.id)):
            shared.notes.append(f"{item.short_id} has no shared file in this checkout.")
        for path in paths:
            (root / path).unlink(missing_ok=True)
            shared.paths[item.id] = path
            shared.written.append(path)
    store.follow_files()
    with store.transaction():  # No card asks the person about what they did themselves.
        gone = checkout.gone(store.db, store.binding).items()
        others = {item_id: path for item_id, path in gone if path not in shared.written}
        checkout.set_gone(store.db, store.binding, others)
    return shared


def after_verdicts(store: Store, rulings: Sequence[Ruling]) -> list[str]:
    """Share what was confirmed, if the person chose that, and name each file that is now behind."""
    try:
        shares_all = settings.get("team.share_all")
        notes = []
        for ruling in rulings:
            item = ruling.item
            if ruling.outcome == "undone":
                undone = journal_rows.of_action(store.db, ruling.action)
                if written := [e.item or "" for e in undone if e.type == FILE_WRITTEN]:
                    unshare(store, written)
            if (
                shares_all
                and ruling.outcome in ("confirmed", *_REWORDED)
                and _is_own_and_shareable(item)
            ):
                share(store, [item.id])
            else:
                notes += [_note(store, ruling, path) for path in _paths(store, item.id)]
    except MneiaError as error:
        return [f"Not shared. {error}"]  # The verdict itself stands.
    return list(filter(None, notes))


def check_not_personal(item: Item) -> None:
    if item.personal:
        raise RefusedError(f"{item.short_id} is personal.", "Personal items are never shared.")


def introduction(store: Store) -> str:
    """One line in place of the cards of the first reading, until the person has looked."""
    if not store.local(FIRST_READ) or store.local(_LOOKED_THROUGH):
        return ""
    count = len(checkout.shared_after(store.db, store.binding, 0))
    return f"Your agents are told the team's {plural(count, 'shared item')}." if count else ""


def new_from_team(store: Store, *, is_looking: bool) -> list[str]:
    """The items that shared files have brought since the first reading and the last look."""
    found = checkout.shared_after(store.db, store.binding, store.local(_LOOKED_THROUGH) or 0)
    if found and is_looking:
        with suppress(StoreError):
            store.set_local(_LOOKED_THROUGH, max(found.values()))
    first_read = store.local(FIRST_READ) or 0
    return [item_id for item_id, number in found.items() if number > first_read]


def _paths(store: Store, item_id: str | None) -> list[str]:
    return checkout.shared_paths(store.db, store.binding, item_id) if item_id else []


def _path_for(store: Store, item: Item) -> str:
    """Its own file, or that of the item it replaced, or else a new one."""
    paths = _paths(store, item.id) or _paths(store, item.supersedes)
    return paths[0] if paths else shared_file.name_for(item)


def _is_own_and_shareable(item: Item) -> bool:
    by_person = item.confirmed is not None and item.confirmed.by_person
    return by_person and item.status == "active" and not item.personal


def _note(store: Store, ruling: Ruling, path: str) -> str:
    item = ruling.item
    if ruling.outcome == "forgotten":
        return f"{path} still holds the words, as does git's history if it was committed."
    if ruling.outcome in ("rejected", "retired"):
        written_from = store.items(store.ids_starting(shared_file.id_in(path) or ""))
        if kept := next(filter(_is_own_and_shareable, written_from), None):
            return f"{path} has the other words until `mneia share {kept.short_id}`."
        return f"Only for you: the team keeps {path} until `mneia unshare {item.short_id}`."
    is_taken_back = ruling.outcome == "undone" and not item.confirmed
    if is_taken_back or (ruling.outcome in _REWORDED and item.personal):
        return f"It is still in {path} until `mneia unshare {item.short_id}`."
    if ruling.outcome in _REWORDED:
        return f"{path} has the old words until `mneia share {item.short_id}`."
    return ""


def _named(store: Store, ids: Sequence[str]) -> list[Item]:
    return list({item.id: item for item in map(store.get, ids)}.values())


def _writable_root(store: Store) -> Path:
    if shared_file.is_behind_link(store.binding.root):
        raise RefusedError(
            f"{checkout.SHARED_FOLDER} is behind a symbolic link.", "Make it a real folder."
        )
    store.follow_files()
    return Path(store.binding.root)


def _text_to_write(store: Store, item: Item, path: str, with_quote: bool) -> str | None:
    """None if the file already says it. Raises if the item may not be shared."""
    name, review = item.short_id, "Decide about it in `mneia review` first."
    check_not_personal(item)
    if item.status != "active" or not item.confirmed:
        state = "not confirmed" if item.is_live and not item.confirmed else item.status
        raise RefusedError(f"{name} is {state}, so it is not shared.", review)
    if item.doubt and item.doubt.cause == "challenged":
        raise RefusedError(f"{name} is not shared: {item.doubt.summary}.", review)
    text = shared_file.render(item, with_quote=with_quote)
    root = store.binding.root
    try:
        wording = shared_file.parse(text).wording
        if not os.path.lexists(os.path.join(root, path)):
            return text
        old_text = shared_file.text_of(root, path)
        old = shared_file.public(shared_file.parse(old_text).wording)
    except BadInputError as error:
        raise RefusedError(f"{path} was not written. {error.message}", error.fix) from error
    if old == wording:
        return text if with_quote and item.evidence and text != old_text else None
    if any(rival.source for rival in store.items(item_rows.contradicting(store.db, item.id))):
        raise RefusedError(f"{path} was reworded by someone else, and is left as it is.", review)
    return text


# Words that say which way a rule goes, and not what it is about.
_DIRECTIONS = {"always", "never", "not", "don", "must"}
# With more files than this on one subject, they are a list of cases and not a quarrel.
_MOST_ALIKE = 8


@dataclass(frozen=True, slots=True)
class Diagnostic:
    path: str
    code: Literal["broken", "secret", "contradiction", "scope", "same_id", "unknown_key"]
    message: str
    fix: str
    severity: Literal["error", "warning"] = "error"


def check(root: str) -> tuple[int, list[Diagnostic]]:
    """The number of files, and what is wrong with them."""
    paths, _ = shared_file.listing(root)
    found: list[Diagnostic] = []
    holding: dict[str, Wording] = {}
    for path in paths:
        try:
            text = shared_file.text_of(root, path)
            found += _secrets(path, text)
            file = shared_file.parse(text)
        except BadInputError as error:
            found.append(Diagnostic(path, "broken", error.message, error.fix))
            continue
        found += [_unknown_key(path, key) for key in file.unknown_keys]
        if (file.wording.expires or "~") >= clock.today():
            holding[path] = file.wording
    found += [*_same_ids(paths), *_contradictions(holding), *_empty_scopes(root, holding)]
    return len(paths), sorted(found, key=lambda diagnostic: diagnostic.path)


def _secrets(path: str, text: str) -> Iterator[Diagnostic]:
    if (masked := redact(text)) != text:
        pairs = enumerate(zip_longest(text.split("\n"), masked.split("\n")), 1)
        line = next(number for number, (ours, safe) in pairs if ours != safe)
        fix = "Remove it. If it was ever pushed, revoke it too."
        yield Diagnostic(path, "secret", f"Line {line} holds a secret.", fix)


def _unknown_key(path: str, key: str) -> Diagnostic:
    fix = f"The keys are: {', '.join(shared_file.KEYS)}."
    if key in ("guard", "ask", "personal"):
        fix = "Each person sets that for themselves."
    elif near := get_close_matches(key, shared_file.KEYS, 1):
        fix = f'Did you mean "{near[0]}"?'
    return Diagnostic(path, "unknown_key", f'The key "{key}" is ignored.', fix, "warning")


def _same_ids(paths: list[str]) -> Iterator[Diagnostic]:
    """A copied file, or one item that was shared under two titles on two branches."""
    firsts: dict[str, str] = {}
    for path in paths:
        if (key := shared_file.id_in(path)) and (first := firsts.setdefault(key, path)) != path:
            fix = "If they are one item, delete one file. If not, take the id out of one name."
            yield Diagnostic(path, "same_id", f"Its name has the id of {first}.", fix, "warning")


def _contradictions(holding: dict[str, Wording]) -> Iterator[Diagnostic]:
    """Plain ones only: the same scope, and the same words but for a denial or one rival word."""
    alike: defaultdict[object, list[str]] = defaultdict(list)
    for path, wording in holding.items():
        scope = (frozenset(wording.paths), frozenset(wording.commands), wording.on_branch)
        subject = frozenset(words.subject_terms(wording.title)) - _DIRECTIONS
        alike[scope, subject, "whole"].append(path)
        for term in subject if len(subject) > 1 else ():
            alike[scope, subject - {term}, "but one"].append(path)
    pairs = {
        (one, other)
        for group in alike.values()
        if len(group) <= _MOST_ALIKE
        for at, one in enumerate(group)
        for other in group[:at]
    }
    for one, other in sorted(pairs):
        if (there := compare(holding[one], holding[other])).relation == "conflict":
            message = f"It contradicts {other}: {there.reason}."
            fix = "Delete or reword one of the two, or give each its own scope."
            yield Diagnostic(one, "contradiction", message, fix)


def _empty_scopes(root: str, holding: dict[str, Wording]) -> Iterator[Diagnostic]:
    scoped = {path: wording for path, wording in holding.items() if wording.paths}
    if not scoped:
        return
    names, branch, renames = _files_of(root), git.branch(root), Renames(root)
    # Their files belong to another repository, and may not be checked out.
    submodules = re.findall(
        r"(?:^|\0)160000 [^\t]+\t([^\0]+)", git.ask(root, "ls-files", "-sz") or ""
    )

    @cache
    def matches_something(glob: str) -> bool:
        if glob.lstrip("/").startswith(tuple(f"{folder}/" for folder in submodules)):
            return True
        literal = max(re.split(r"\[.*\]|[*?\\/]", glob), key=len)
        return any(globs.matches([glob], name) for name in names if literal in name)

    # A rule about `dist/**` or `.env` is about files that a fresh clone does not have.
    examples = {
        glob: re.sub(r"\*+", "x", glob.lstrip("/"))
        for wording in scoped.values()
        for glob in wording.paths
        if not (glob.startswith("!") or matches_something(glob))
    }
    ignored = git.ignored_among(root, list(examples.values()))
    for path, wording in scoped.items():
        wanted = [glob for glob in wording.paths if not glob.startswith("!")]
        dead = [glob for glob in wanted if glob in examples and examples[glob] not in ignored]
        if dead and wording.on_branch in (None, branch):
            message = f"No file matches {', '.join(dead)}."
            fix = "Correct its paths, or delete it."
            if list(renames.followed(dead)) != dead:
                fix = "Its files were renamed. `mneia share` mends that."
            yield Diagnostic(path, "scope", message, fix, "error" if dead == wanted else "warning")


def _files_of(root: str) -> list[str]:
    listing = git.ask(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listing is None:
        return [path.relative_to(root).as_posix() for path in Path(root).rglob("*")]
    deleted = git.ask(root, "ls-files", "-z", "--deleted") or ""
    listing += "\0" + (git.ask(root, "ls-files", "-z", "--recurse-submodules") or "")
    return list(set(listing.split("\0")) - set(deleted.split("\0")))
