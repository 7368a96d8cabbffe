"""The chores that keep scopes true: ended branches, renamed paths, rules that could be personal."""

from __future__ import annotations

import os
import re
from contextlib import closing, suppress
from dataclasses import replace
from itertools import takewhile

from mneia_tui.base import clock, git
from mneia_tui.capture.pipeline import Pipeline, is_withdrawable
from mneia_tui.errors import BadInputError, MneiaError
from mneia_tui.memory import entries, entry_types, scope
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.binding import Binding, known_bindings
from mneia_tui.memory.db import database, item_rows
from mneia_tui.memory.item import OFFER, Doubt, Evidence, Item, Provenance
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store
from mneia_tui.text import globs
from mneia_tui.text.plaintext import plural

# The items that came up for their branch's end, each with that branch.
_ASKED = "ended-branches"
_RECENT_COMMITS = 300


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


def follow_renames(store: Store) -> str:
    """A path that matches no file any more is replaced by where git says that its files went."""
    ids, root = item_rows.confirmed_with_paths(store.db), store.binding.root
    if not ids or not (listing := git.ask(root, "ls-files", "-z")):
        return ""
    renames = _renames(root)
    files, followed = listing.split("\0"), 0
    for item_id in ids if renames else ():
        if (item := store.lookup(item_id)) is None:
            continue
        paths = [new for glob in item.paths for new in _followed(root, glob, files, renames)]
        with suppress(BadInputError), store.transaction():  # Too many paths: it stays as it is.
            moved = scope.clean(replace(item.wording, paths=tuple(paths))).paths
            now = store.lookup(item_id)
            if moved != item.paths and now and now.paths == item.paths:
                text = {"paths": "\n".join(moved)}
                store.record(Entry(entry_types.PATHS_RENAMED, MNEIA, text=text, item=item_id))
                followed += 1
    return f"Followed renamed files in {plural(followed, 'item')}." if followed else ""


def offer_as_personal(store: Store) -> str:
    """A rule that the person confirmed here and in another project gets one card."""
    _withdraw_answered(store)
    own = item_rows.own_rules(store.db)
    offered = 0
    for binding in known_bindings() if own else ():
        if binding.key == store.binding.key:
            continue
        with suppress(MneiaError), closing(database.connect(binding, 1)) as db:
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
    names = (default.removeprefix("refs/remotes/origin/"), "main", "master", "trunk")
    trunks = next(filter(None, map(named, names)), [])
    # A branch with no commit of its own is inside the trunk too, but has only just begun.
    moves = git.ask(root, "reflog", "show", "--format=%gs", tips[0], "--") or ""
    if branch in names or not re.search(r"(?m)^(?:commit|cherry-pick)", moves):
        return None
    for trunk in trunks:
        if git.ask(root, "merge-base", "--is-ancestor", tips[0], trunk) is not None:
            return "was merged"
    return None


def _renames(root: str) -> dict[str, str]:
    """Where each file that was renamed of late is now."""
    only_renames = ("-M", "--diff-filter=R", "--name-status", "-z", "--relative")
    recent = git.ask(root, "rev-list", f"--skip={_RECENT_COMMITS}", "-1", "HEAD")
    span = f"{recent}..HEAD" if recent else "HEAD"
    log = git.ask(root, "log", "--reverse", "--topo-order", "--format=", *only_renames, span, "--")
    staged = git.ask(root, "diff", *only_renames, "HEAD", "--")
    first_names: dict[str, list[str]] = {}
    for old, new in re.findall(r"R\d+\0([^\0]+)\0([^\0]+)\0", f"{log or ''}{staged or ''}"):
        first_names[new] = [*first_names.pop(old, ()), old]
    return {old: new for new, olds in first_names.items() for old in olds}


def _followed(root: str, glob: str, files: list[str], renames: dict[str, str]) -> list[str]:
    moved = {old: new for old, new in renames.items() if globs.matches([glob], old)}
    moved = {old: new for old, new in moved.items() if os.path.exists(os.path.join(root, new))}
    if not moved or any(globs.matches([glob], file) for file in files):
        return [glob]
    # `src/pay/**` becomes `src/billing/**` if the files kept their names inside the folder.
    folder = "/".join(takewhile(lambda name: "*" not in name, glob.strip("/").split("/")))
    tail = glob.lstrip("/").removeprefix(folder)
    followed = []
    for old, new in moved.items():
        inside = old.removeprefix(folder)
        if folder and inside.startswith("/") and new.endswith(inside):
            followed.append(new.removesuffix(inside) + tail)
        else:
            followed.append(new)
    # On a branch that has not had the rename, the item must go on being told.
    branches = git.ask(root, "for-each-ref", "--format=%(refname)", "refs/heads") or ""
    current, old = f"refs/heads/{git.branch(root)}", next(iter(moved))
    others = (branch for branch in branches.split() if branch != current)
    if any(git.ask(root, "cat-file", "-e", f"{branch}:./{old}") is not None for branch in others):
        return [glob, *followed]
    return followed
