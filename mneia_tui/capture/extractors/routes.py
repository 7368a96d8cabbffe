"""Which extractor runs: the offline one, unless the person chose a model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

from mneia_tui import clients
from mneia_tui.base import settings_writer
from mneia_tui.capture.extractors.interface import Extractor
from mneia_tui.capture.extractors.model.account import Account
from mneia_tui.capture.extractors.model.client_route import ClientRoute
from mneia_tui.capture.extractors.model.options import (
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
from mneia_tui.clients import Client
from mneia_tui.errors import StoppedError, UsageError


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
        raise UsageError(f"There is no extractor {name!r}.", f"Use one of: {', '.join(NAMES)}.")
    options = _options_for(name)
    if options.name == OWN:
        options = replace(options, name=client if client and client in CLIENTS else OFFLINE)
    if options.name == OFFLINE:
        from mneia_tui.capture.extractors.offline import OfflineExtractor

        return OfflineExtractor()

    from mneia_tui.capture.extractors.model.extractor import ModelExtractor

    agreed = _destination(load_options())

    def check_consent() -> None:
        if is_paused():
            raise StoppedError("mneia was paused, so the reading stopped.", "The rest is unread.")
        if _destination(load_options()) != agreed:
            raise StoppedError(
                "The reader was changed, so the reading stopped.", "The rest is unread."
            )

    if options.name in ENDPOINTS:
        from mneia_tui.capture.extractors.model.endpoints import ROUTES

        route = ROUTES[options.name](options)
    else:
        route = client_route(options, account_for(clients.named(options.name)))
    return ModelExtractor(options, route, spent_today, check_consent)


def client_route(options: Options, account: Account) -> ClientRoute:
    module = import_module(f"{__package__}.model.{account.client.module}")
    route: ClientRoute = module.ROUTE(options, account)
    return route


def _destination(options: Options) -> tuple[object, ...]:
    return options.name, options.url, options.key_variable, options.model, options.daily_tokens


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
        settings_writer.change("extractor", "name", OFFLINE)
        for key in ("model", "url", "key_variable"):
            if getattr(new, key) != getattr(old, key):
                settings_writer.change("extractor", key, None)
        if cheaper not in (None, old.cheaper):
            settings_writer.change("extractor", "cheaper", cheaper)
    settings_writer.change("extractor", "name", name)
