"""An install or an uninstall: every file's new bytes are worked out before any is written."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from mneia_cli.installer import entries, inspection, plain_files, text
from mneia_cli.installer.document import (
    Document,
    Receipt,
    discard_receipt,
    load_receipt,
    receipted_files,
    save_receipt,
)
from mneia_cli.installer.inspection import Problem
from mneia_cli.installer.text import Malformed
from mneia_tui import clients
from mneia_tui.base import git
from mneia_tui.base.files import unreadable, write_atomically
from mneia_tui.base.machine import SCOPES, Files, Machine, Scope
from mneia_tui.clients import Client
from mneia_tui.errors import (
    BadInputError,
    MneiaError,
    NotFoundError,
    NotSetUpError,
    RefusedError,
    UsageError,
)
from mneia_tui.memory.binding import known_bindings


@dataclass(frozen=True)
class Change:
    client: str
    scope: Scope
    path: Path
    diff: str
    """mneia's entries alone, as `+` and `-` lines that are safe to print."""
    before: bytes | None = field(repr=False)
    after: bytes | None = field(repr=False)
    receipt: Receipt | None = field(repr=False)

    @property
    def action(self) -> Literal["create", "update", "delete"]:
        if self.before is None:
            return "create"
        return "delete" if self.after is None else "update"

    def to_json(self) -> dict[str, str]:
        return {
            "path": str(self.path),
            "action": self.action,
            "client": self.client,
            "scope": self.scope,
            "diff": self.diff,
        }


@dataclass
class Plan:
    action: Literal["install", "uninstall"]
    scopes: dict[str, Scope] = field(default_factory=dict)
    """The clients that an install covers, those that need no change included."""
    changes: list[Change] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    @property
    def changed_clients(self) -> list[str]:
        return list(dict.fromkeys(change.client for change in self.changes))

    @property
    def approvals(self) -> dict[str, str]:
        """What the person must still do in each client after an install, by the client's name."""
        return {name: clients.named(name).approvals[scope] for name, scope in self.scopes.items()}


def plan_install(
    root: Path | None,
    names: Iterable[str] = (),
    scope: Scope | None = None,
    *,
    machine: Machine | None = None,
) -> Plan:
    """Plan for the named clients, or else the detected ones. Outside a repository, no `root`."""
    machine = machine or Machine.current()
    named = list(dict.fromkeys(names))
    plan = Plan("install")
    owners: dict[str, Path] = {}
    names = named or _detected(machine)
    for client in map(_client_named, names):
        chosen = scope or "user"
        files = client.files(machine, chosen, root)
        if files is None:
            refusal = _no_project_scope(client)
            if named:
                raise refusal
            plan.warnings.append(Problem(refusal.message, refusal.fix))
            continue
        plan.scopes[client.name] = chosen
        try:
            if root and chosen == "project":
                _check_paths(root, files)
                if files.personal and git.tracks(root, files.personal):
                    files = replace(files, personal=None)  # It would commit this machine's paths.
            for path in _settings_files(files):
                if _claim(owners, path, files):
                    _plan_addition(plan, Document(path, client), files, chosen, machine)
            added = plain_files.added(client, files, entries.program_for(chosen, machine))
            _plan_plain_files(plan, client, chosen, added, root)
        except BadInputError as error:
            others = "" if len(names) == 1 else " Or name only the other clients, with --client."
            raise BadInputError(error.message, error.fix + others) from error
        plan.warnings += inspection.foresee(client, chosen, machine)
    plan.warnings = list(dict.fromkeys(plan.warnings))
    return plan


def plan_uninstall(
    root: Path | None,
    names: Iterable[str] = (),
    scope: Scope | None = None,
    *,
    machine: Machine | None = None,
) -> Plan:
    """Plan for the named clients and scope, or else for wherever mneia is found."""
    machine = machine or Machine.current()
    plan, names = Plan("uninstall"), list(names)
    for client in map(_client_named, dict.fromkeys(names) or clients.NAMES):
        for chosen in (scope,) if scope else SCOPES:
            files = client.files(machine, chosen, root)
            if files is None:
                continue
            if root and chosen == "project" and not _is_ours_to_edit(root, files):
                continue
            _plan_plain_files(plan, client, chosen, plain_files.removed(client, files), root)
            for path in _settings_files(files):
                planned = {os.path.realpath(change.path) for change in plan.changes}
                if os.path.realpath(path) not in planned and (document := _ours(path, client)):
                    _plan_removal(plan, document, files, chosen, root)
    if scope != "user":
        plan.warnings += _set_up_elsewhere(root, names, machine)
    return plan


def _set_up_elsewhere(
    root: Path | None, names: Iterable[str], machine: Machine
) -> Iterator[Problem]:
    """Another repository's files may be committed, so they are named and left alone."""
    others = {Path(known.root) for known in known_bindings()}
    others |= {top for file in receipted_files() if (top := _checkout_of(file))}
    for other in sorted(others - {root}):
        for client in map(_client_named, names or clients.NAMES):
            files = client.files(machine, "project", other)
            if files and any(_has_mneia(path, client) for path in files.paths):
                yield Problem(
                    f"{other} still has mneia in its own files.", "Run `mneia uninstall` there too."
                )
                break


def _checkout_of(file: Path) -> Path | None:
    return next((above for above in file.parents if os.path.exists(above / ".git")), None)


def _has_mneia(path: Path, client: Client) -> bool:
    try:
        return entries.has_mneia(Document(path, client).settings, client)
    except BadInputError:
        return False


def _check_paths(root: Path, files: Files) -> None:
    mod = [files.mod / name for name in plain_files.MOD_FILES] if files.mod else []
    for path in filter(None, [*_settings_files(files), files.command, files.plugin, *mod]):
        git.check_inside(root, path)


def _is_ours_to_edit(root: Path, files: Files) -> bool:
    """A link must not stop an uninstall of the other clients, unless mneia may be behind it."""
    try:
        _check_paths(root, files)
    except BadInputError:
        if any(load_receipt(path.resolve()) for path in files.paths):
            raise
        return False
    return True


def _settings_files(files: Files) -> list[Path]:
    return [path for path in dict.fromkeys([*files.paths, files.personal]) if path]


def _plan_plain_files(
    plan: Plan, client: Client, scope: Scope, edits: Iterable[plain_files.Edit], root: Path | None
) -> None:
    for path, before, after, diff in edits:
        receipt = None
        if before is None:
            receipt = Receipt(True, [str(each) for each in path.parents if not each.exists()])
        elif after is None:
            in_project = [each for each in path.parents if root in each.parents]
            likely = in_project if scope == "project" else [path.parent]
            receipt = load_receipt(path.resolve()) or Receipt(True, list(map(str, likely)))
        plan.changes.append(Change(client.name, scope, path, diff, before, after, receipt))


def _client_named(name: str) -> Client:
    if client := clients.find(name):
        return client
    known = ", ".join(clients.NAMES)
    raise UsageError(f"There is no client named {name!r}.", f"Use one of: {known}.")


def _detected(machine: Machine) -> list[str]:
    if found := clients.on(machine):
        return [client.name for client in found]
    raise NotFoundError(
        "No agent client was found on this machine.",
        f"Name one with --client: {', '.join(clients.NAMES)}.",
    )


def _no_project_scope(client: Client) -> UsageError | NotSetUpError:
    instead = f"`mneia install --client {client.name} --scope user`"
    if client.project_files is None:
        return UsageError(f"{client.title} has no project settings.", f"Run {instead}.")
    return NotSetUpError(
        f"{client.title} is set up in a repository, and this folder is not one.",
        f"Run this in your repository, or run {instead}.",
    )


def _ours(path: Path, client: Client) -> Document | None:
    """Read a file for an uninstall, which a broken file stops only if mneia may be in it."""
    try:
        return Document(path, client)
    except BadInputError:
        if not os.path.isfile(path) or b"mneia" not in (text.read(path) or b"").replace(b"\0", b""):
            return None
        raise


@contextlib.contextmanager
def _editing(document: Document) -> Iterator[None]:
    try:
        yield
    except Malformed as error:
        raise error.in_file(document.path) from error


def _plan_addition(
    plan: Plan, document: Document, files: Files, scope: Scope, machine: Machine
) -> None:
    client = document.client
    with _editing(document):
        if document.path == (files.hooks or files.mcp):
            for key, value in client.required_keys.items():
                document.settings.setdefault(key, value)
        if document.path == files.hooks:
            entries.add_hooks(document.settings, client, scope, machine)
            entries.add_command_hook(document.settings, client, scope)
        if document.path == files.personal:
            entries.allow_tools(document.settings)
            _add_status_line(plan, document, files, scope, machine)
        if document.path == files.mcp:
            entries.add_server(document.settings, client, scope, machine)
        plan.warnings += inspection.obstacles(document)
        if not document.is_changed:
            return
        after = document.verified_bytes(document.edited_text())
        # An update leaves the receipt of the first install standing.
        receipt = None if entries.has_mneia(document.original, client) else document.receipt()
    plan.changes.append(_change(document, scope, after, receipt))


def _add_status_line(
    plan: Plan, document: Document, files: Files, scope: Scope, machine: Machine
) -> None:
    def line_in(path: Path | None) -> object:
        if scope == "user" or path is None or "statusLine" in document.settings:
            return None
        other = _ours(path, document.client)
        return other and other.settings.get("statusLine")

    if line_in(files.hooks):
        message = f"{files.hooks} sets the status line, so mneia's was not added."
        plan.warnings.append(Problem(message, "Call `mneia statusline` from that one."))
    else:
        hidden = line_in(document.client.user_files(machine)[0])
        entries.add_status_line(document.settings, hidden, scope, machine)


def _plan_removal(
    plan: Plan, document: Document, files: Files, scope: Scope, root: Path | None
) -> None:
    settings = document.settings
    receipt = load_receipt(document.target)
    keep_empty = receipt.empty if receipt else {}
    if document.path == files.hooks:
        entries.remove_hooks(settings, keep_empty)
    if document.path == files.personal:
        entries.remove_status_line(settings)
        # In a file that no install touched, the person allowed the tools themselves.
        if receipt or entries.has_mneia(document.original, document.client):
            entries.disallow_tools(settings, receipt.allowed if receipt else (), keep_empty)
    entries.remove_server(
        settings, document.client, keep_empty, receipt.displaced if receipt else None
    )
    if any(entries.find_handlers(settings)):
        message = f"A hook of your own in {document.path} runs mneia, and was left as it is."
        plan.warnings.append(Problem(message, "Take mneia out of it by hand."))
    if not document.is_changed:
        return
    receipt = receipt or _likely_receipt(document, root)
    # Hooks that someone added since then still need the keys that came with mneia's.
    if receipt.had_hooks or not settings.get("hooks"):
        for key in receipt.added_keys:
            settings.pop(key, None)
    with _editing(document):
        edited = document.restored_text(receipt)
        after = document.verified_bytes(edited)
    has_comments = bool(edited.strip()) if document.is_toml else text.has_comments(edited)
    is_spent = receipt.created and not settings and not has_comments
    plan.changes.append(_change(document, scope, None if is_spent else after, receipt))


def _likely_receipt(document: Document, root: Path | None) -> Receipt:
    """Without a receipt, a file that held nothing but mneia is taken to have been made for it."""
    required = document.client.required_keys
    if document.path.is_symlink() or not document.settings.keys() <= required.keys():
        return Receipt(created=False)
    folder = document.path.parent
    return Receipt(True, [str(folder)] if folder.parent == root else [], list(required))


def _change(
    document: Document, scope: Scope, after: bytes | None, receipt: Receipt | None
) -> Change:
    client = document.client
    described = entries.diff(document.original, document.settings, client)
    return Change(client.name, scope, document.path, described, document.data, after, receipt)


def _claim(owners: dict[str, Path], path: Path, files: Files) -> bool:
    """Whether a file is new to the plan. Clients whose files are linked can share a server."""
    owner = owners.setdefault(os.path.realpath(path), path)
    if owner != path and path == files.hooks:
        raise RefusedError(
            f"{owner} and {path} are one file, but need different hooks.",
            "Give each a file of its own, or choose one client with --client.",
        )
    return owner == path


def apply_plan(plan: Plan) -> None:
    """Write each file in one step. After a failure, the files already written are put back."""
    done: list[tuple[Change, int | None]] = []
    try:
        for change in plan.changes:
            _refuse_if_stale(change)
        for change in plan.changes:
            # The receipt goes first, so that an install that is killed can still be undone.
            if plan.action == "install" and change.receipt:
                save_receipt(_target(change), change.receipt)
            mode = _mode(change)
            _refuse_if_stale(change)
            _put(change, change.after, mode)
            done.append((change, mode))
    except (MneiaError, KeyboardInterrupt):
        for change, mode in reversed(done):
            with contextlib.suppress(MneiaError):
                _put(change, change.before, mode)
        raise
    if plan.action == "uninstall":
        for change in plan.changes:
            discard_receipt(_target(change))


def _target(change: Change) -> Path:
    return Path(os.path.realpath(change.path))


def _mode(change: Change) -> int | None:
    if change.before is None:
        # People go on to keep tokens in their own settings.
        return 0o600 if change.scope == "user" else None
    try:
        return change.path.stat().st_mode & 0o7777
    except OSError as error:
        raise unreadable(change.path, error) from error


def _refuse_if_stale(change: Change) -> None:
    if text.read(change.path) != change.before:
        raise RefusedError(
            f"{change.path} was changed by something else in the meantime.",
            "Nothing was changed. Run the command again.",
        )


def _put(change: Change, data: bytes | None, mode: int | None) -> None:
    if data is not None:
        write_atomically(change.path, data, mode)
        return
    try:
        _target(change).unlink()
    except OSError as error:
        raise MneiaError(
            f"Cannot remove {change.path}: {error.strerror}.",
            "Check the permissions of its folder, then try again.",
        ) from error
    for folder in change.receipt.folders if change.receipt else ():
        with contextlib.suppress(OSError):  # It holds something else by now.
            os.rmdir(folder)
