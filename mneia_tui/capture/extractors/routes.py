"""Which extractor runs: the offline one, unless the person chose a model."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass

from mneia_tui import clients
from mneia_tui.base import settings_writer
from mneia_tui.capture.extractors.interface import Extractor
from mneia_tui.capture.extractors.model.options import (
    ENDPOINTS,
    NAMES,
    OFFLINE,
    Options,
    endpoint_for,
    load_options,
    parse_options,
)
from mneia_tui.errors import UsageError

_WHAT = (
    "What you and the agent wrote in the sessions of each project that has a memory, and the "
    "items that it is compared with, go to {}. Secrets are masked. Tool output, files, pastes "
    "and <private> text are left out."
)


@dataclass(frozen=True, slots=True)
class Offer:
    """A route that this machine can use, in the words that ask for consent."""

    name: str
    label: str
    sends: str
    cost: str


def choose_extractor(
    name: str | None = None, *, spent_today: Callable[[], int] = lambda: 0
) -> Extractor:
    """The extractor of that name, which is consent for this run, or else the person's setting."""
    if name is not None and name not in NAMES:
        raise UsageError(f"There is no extractor {name!r}.", f"Use one of: {', '.join(NAMES)}.")
    options = _options_for(name)
    if options.name == OFFLINE:
        from mneia_tui.capture.extractors.offline.extractor import OfflineExtractor

        return OfflineExtractor()

    from mneia_tui.capture.extractors.model.extractor import ModelExtractor

    return ModelExtractor(options, spent_today)


def _options_for(name: str | None) -> Options:
    options = Options() if name == OFFLINE else load_options()
    return options.for_route(name or options.name)


def parallel_reads(name: str | None = None) -> int:
    """How many sessions a backfill reads at a time. Waiting for a vendor takes no processor."""
    options = _options_for(name)
    is_local = options.name in ENDPOINTS and endpoint_for(options).is_local
    return 1 if options.name == OFFLINE or is_local else 3


def save_choice(name: str) -> None:
    """Make a route the person's setting, as it was offered: without another route's address."""
    parse_options({"name": name})
    if name != OFFLINE:  # Stopping works whatever else is in the table, and keeps it for later.
        old = load_options()
        new = old.for_route(name)
        # Offline in between, so that a failure cannot leave the old route with no address.
        settings_writer.change("extractor", "name", OFFLINE)
        for key in ("model", "url", "key_variable"):
            if getattr(new, key) != getattr(old, key):
                settings_writer.change("extractor", key, None)
    settings_writer.change("extractor", "name", name)


def offers() -> list[Offer]:
    """The model routes that look usable here. Nothing is run or contacted to find out."""
    options = load_options()
    cap = f"It stops at {options.daily_tokens:,} tokens a day."
    found = [
        Offer(
            client.name,
            client.title,
            _WHAT.format(
                f"{client.vendor}, or the provider that your {client.title} is set to use"
            ),
            f"It counts against your {client.title} plan or API bill. {cap}",
        )
        for client in clients.every()
        if client.vendor and shutil.which(client.commands[0])
    ]
    for name in ENDPOINTS:
        if options.name == OFFLINE and options.url and name != "openai":
            continue  # An address alone does not say which protocol it speaks: offer the usual one.
        endpoint = endpoint_for(options.for_route(name))
        if endpoint.key_variable and not os.environ.get(endpoint.key_variable):
            continue
        label = f"{endpoint.model} at {endpoint.label}" if endpoint.model else endpoint.label
        if endpoint.is_local:
            whom, cost = f"{endpoint.label}, on this machine", "A local model costs only time."
        else:
            whom, cost = endpoint.label, f"{endpoint.label} may bill you for each token."
        found.append(Offer(name, label, _WHAT.format(whom), f"{cost} {cap}"))
    return found
