"""Which extractor runs, and the routes that this machine can offer."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib import import_module

from mneia_tui import clients
from mneia_tui.base import settings, toml_edit
from mneia_tui.capture.extractors.call import (
    CLIENTS,
    ENDPOINTS,
    NAMES,
    OFFLINE,
    OWN,
    Options,
    endpoint_for,
    load_options,
    parse_options,
)
from mneia_tui.capture.extractors.client_route import Account, ClientRoute
from mneia_tui.capture.extractors.interface import Extractor
from mneia_tui.clients import Client
from mneia_tui.errors import MneiaError, StoppedError, UsageError


def choose_extractor(
    name: str | None = None,
    *,
    client: str | None = None,
    account_for: Callable[[Client], Account] = Account.here,
    spent_today: Callable[[], int] = lambda: 0,
    is_paused: Callable[[], bool] = lambda: False,
) -> Extractor:
    """The extractor of that name, which is consent for this run, or else the person's setting.

    `client` is the one that ran the session.
    """
    if name is not None and name not in NAMES:
        raise UsageError(f"There is no reader {name!r}.", f"Use one of: {', '.join(NAMES)}.")
    options = _options_for(name)
    if options.name == OWN:
        options = replace(options, name=client if client and client in CLIENTS else OFFLINE)
    if options.name == OFFLINE:
        from mneia_tui.capture.extractors.offline import OfflineExtractor

        return OfflineExtractor()

    from mneia_tui.capture.extractors.reading import ModelExtractor

    agreed = _destination(load_options())

    def check_consent() -> None:
        if is_paused():
            raise StoppedError("mneia was paused, so the reading stopped.", "The rest is unread.")
        if _destination(load_options()) != agreed:
            raise StoppedError(
                "The reader was changed, so the reading stopped.", "The rest is unread."
            )

    if options.name in ENDPOINTS:
        from mneia_tui.capture.extractors.endpoints import ROUTES

        route = ROUTES[options.name](options)
    else:
        route = client_route(options, account_for(clients.named(options.name)))
    return ModelExtractor(options, route, spent_today, check_consent)


def client_route(options: Options, account: Account) -> ClientRoute:
    module = import_module(f"{__package__}.{account.client.module}")
    route: ClientRoute = module.ROUTE(options, account)
    return route


def _destination(options: Options) -> Options:
    return replace(options, chunk_tokens=None, timeout=0, cheaper=False)


def _options_for(name: str | None) -> Options:
    options = Options() if name == OFFLINE else load_options()
    return options.for_route(name or options.name)


def parallel_reads(name: str | None = None) -> int:
    """How many sessions a backfill reads at a time. Waiting for a vendor takes no processor."""
    options = _options_for(name)
    is_local = options.name in ENDPOINTS and endpoint_for(options).is_local
    return 1 if options.name == OFFLINE or is_local else 3


def save_choice(name: str, *, cheaper: bool | None = None) -> None:
    """Make a route the person's setting, as it was offered: without another route's address."""
    parse_options({"name": name})
    if name != OFFLINE:  # Stopping works whatever else is in the table, and keeps it for later.
        old = load_options()
        new = old.for_route(name)
        # Offline in between, so that a failure cannot leave the old route with no address.
        toml_edit.change_setting("extractor", "name", OFFLINE)
        for key in ("model", "url", "key_variable"):
            if getattr(new, key) != getattr(old, key):
                toml_edit.change_setting("extractor", key, None)
        if cheaper not in (None, old.cheaper):
            toml_edit.change_setting("extractor", "cheaper", cheaper)
        if "actions" not in settings.table("extractor"):
            toml_edit.change_setting("extractor", "actions", True)
    toml_edit.change_setting("extractor", "name", name)


ACTIONS_SENT = (
    "The names of changed files, failed commands with the ends of their errors, and the commands "
    "that then worked. To check a task against your confirmed rules: its commands, and the lines "
    "that it changed in the files that those cover."
)


def sent(*, with_actions: bool = True) -> str:
    return (
        "Your messages and the agent's, from each project with a memory, and its items. "
        + (f"{ACTIONS_SENT} " if with_actions else "")
        + f"Secrets are masked. No {'other ' * with_actions}tool output, files, <private> text, "
        "or pastes that your client marks. Other pastes are sent."
    )


# What the transcript of each client's newest session says that it ran with.
Lately = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True, slots=True)
class Offer:
    name: str
    label: str
    # Which sessions it takes, and then a line for each reader: its model, and who pays.
    readers: tuple[str, ...]
    cheaper: bool = False
    has_cheaper: bool = False


def offers(root: str | None, lately: Lately, *, cheaper: bool | None = None) -> list[Offer]:
    """The best first. Nothing is run or contacted to find out."""
    options = load_options()
    options = options if cheaper is None else replace(options, cheaper=cheaper)
    installed = _installed(lately)
    names = [OWN, *installed] if installed else []
    if lately and not lately.keys() & installed:
        names = names[1:] + names[:1]  # No past session has a reader of its own.
    for name in ENDPOINTS:
        if options.name == OFFLINE and options.url and name != "openai":
            continue  # An address alone does not say which protocol it speaks: offer the usual one.
        variable = endpoint_for(options.for_route(name)).key_variable
        if not variable or os.environ.get(variable):
            names.append(name)
    return [describe(options.for_route(name), root, lately) for name in names]


def describe(options: Options, root: str | None, lately: Lately) -> Offer:
    if options.name in ENDPOINTS:
        endpoint = endpoint_for(options)
        label = f"{endpoint.model} at {endpoint.label}" if endpoint.model else endpoint.label
        if endpoint.key_variable:
            pays = f"It is billed to the key in {endpoint.key_variable}."
        else:
            pays = "mneia cannot tell whether that server passes it on, or charges."
        return Offer(options.name, label, (f"Every session goes to {label}. {pays}",))

    readers = [
        clients.named(name)
        for name in (_installed(lately) if options.name == OWN else [options.name])
    ]
    if options.name == OWN:
        lines = ["Each session's own client, with the provider and login that it ran with."]
    else:
        lines = [f"{readers[0].title} reads every session, also those of your other clients."]
    has_cheaper = False
    for client in readers:
        ran_with = lately.get(client.name, {})
        route = client_route(options, replace(Account.here(client, root), ran_with=ran_with))
        try:
            usual = f"its default model, lately {ran_with['model']}" if "model" in ran_with else ""
            model = route.model or route.configured_model or usual or "its default model"
            lines.append(f"{client.title}: {model}, billed to {route.payer}.")
            has_cheaper |= route.has_cheaper and not options.model
        except MneiaError as error:
            lines.append(f"{client.title}: {error.message}")
    label = readers[0].title if len(readers) == 1 else "each session's own client"
    return Offer(options.name, label, tuple(lines), options.cheaper, has_cheaper)


def _installed(lately: Lately) -> list[str]:
    """Those that have run sessions here come first."""
    found = [name for name in CLIENTS if shutil.which(clients.named(name).commands[0])]
    return sorted(found, key=lambda name: name not in lately)
