"""The routes that this machine can use, in the words of the offer and of `status`."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace

from mneia_tui import clients
from mneia_tui.capture.extractors.model.account import Account
from mneia_tui.capture.extractors.model.options import (
    CLIENTS,
    ENDPOINTS,
    OFFLINE,
    OWN,
    Options,
    endpoint_for,
    load_options,
)
from mneia_tui.capture.extractors.routes import client_route
from mneia_tui.errors import MneiaError

SENT = (
    "Your messages and the agent's, from each project with a memory, and items to compare. "
    "Secrets are masked. No tool output, files, <private> text, or pastes that your client marks. "
    "Other pastes are sent."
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
