"""Which server a project syncs with. The binding proposes one; only the person's login decides.

A project *joins* when the person runs `login` or `sync` in it, and only then syncs unasked.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mneia_tui.base import clock, settings
from mneia_tui.errors import AuthError, MneiaError, NotSetUpError
from mneia_tui.memory.store import Store
from mneia_tui.team import credentials
from mneia_tui.team.credentials import Login, parse_endpoint

# Under this key of `Store.local`, where `status` and the app read it too.
STATE = "team"


def has_joined(store: Store) -> bool:
    return store.local(STATE) is not None


def endpoint_for_login(store: Store | None, given: str | None) -> str:
    if given:
        return parse_endpoint(given)
    if store is None:
        raise NotSetUpError(
            "No repository here names a server.", "Run this in one that does, or give --endpoint."
        )
    _check_unmoved(store)
    return _endpoint(store)


def ask_server(endpoint: str, token: str) -> Login:
    """Whose token the server says this is."""
    from mneia_tui.team.connection import Connection  # Loads the HTTP client.

    with Connection(endpoint, token, settings.get("team.ca_file")) as server:
        grant = server.ask("whoami", workspace=str, user=str, role=str)
    return Login(server.endpoint, grant["workspace"], grant["user"], grant["role"], token)


def log_in(store: Store | None, endpoint: str, token: str) -> Login:
    """Check a token with its server and keep it. Inside a project, the project joins."""
    login = ask_server(endpoint, credentials.parse_token(token))
    if store and login.workspace != store.binding.workspace:
        raise AuthError(
            f"This token is for the workspace {login.workspace}, "
            f"and this repository belongs to {store.binding.workspace}.",
            f"Ask for a token made with `--workspace {store.binding.workspace}`.",
        )
    credentials.save(login)
    if store:
        join(store, login)
    return login


def log_out(store: Store | None) -> list[Login]:
    """Delete this project's token or, outside a project, the one that `whoami` names."""
    gone = credentials.logins()
    if store is None:
        gone = gone[-1:]
    else:
        state = store.local(STATE) or store.binding.to_json()
        gone = [login for login in gone if login.workspace == state["workspace"]]
        if has_joined(store):
            gone = [login for login in gone if login.endpoint == state["endpoint"]]
        leave(store)
    for login in gone:
        credentials.remove(login)
    return gone


def login_for(store: Store | None) -> Login:
    if store is None:
        if logins := credentials.logins():
            return logins[-1]
        raise AuthError("You are not logged in.", "Run `mneia login` in your repository.")
    _check_unmoved(store)
    endpoint, workspace = _endpoint(store), store.binding.workspace
    if login := credentials.find(endpoint, workspace):
        return login
    raise AuthError(f"You are not logged in to {workspace} at {endpoint}.", "Run `mneia login`.")


def is_logged_out(store: Store) -> bool:
    """Whether the token that this project joined with has since been deleted."""
    state = store.local(STATE)
    return bool(state) and not credentials.find(state["endpoint"], state["workspace"])


def join(store: Store, login: Login) -> None:
    state: dict[str, Any] = login.to_json() | {"binding_endpoint": store.binding.endpoint}
    with store.transaction():
        old = store.local(STATE) or {}
        synced_at = old.get("synced_at") if state.items() <= old.items() else None
        store.set_local(STATE, state | {"synced_at": synced_at, "error": None})


def leave(store: Store) -> None:
    store.set_local(STATE, None)


def note_outcome(store: Store, error: MneiaError | None, warnings: Sequence[str] = ()) -> None:
    outcome: dict[str, Any] = {"error": error and error.to_json()}
    if not error:
        outcome["synced_at"] = clock.now()
    if warnings:  # Most syncs run unseen, so these are kept for `status`.
        outcome |= {"warnings": warnings[:3], "warned_at": clock.now()}
    with store.transaction():
        if state := store.local(STATE):
            store.set_local(STATE, state | outcome)


def _endpoint(store: Store) -> str:
    if state := store.local(STATE):
        return str(state["endpoint"])
    if store.binding.endpoint:
        return parse_endpoint(store.binding.endpoint)
    known = [
        one.endpoint for one in credentials.logins() if one.workspace == store.binding.workspace
    ]
    if len(known) == 1:
        return known[0]
    raise NotSetUpError(
        "This repository names no team server.",
        "Run `mneia init --endpoint URL`, commit the change, and run `mneia login`.",
    )


def _check_unmoved(store: Store) -> None:
    """Anyone who can commit can edit the binding, so a change in it waits for the person."""
    state, binding = store.local(STATE), store.binding
    if state and (
        binding.workspace != state["workspace"]
        or binding.endpoint not in (None, state["binding_endpoint"], state["endpoint"])
    ):
        named = binding.endpoint or state["endpoint"]
        raise AuthError(
            f".mneia/config.json now names {binding.workspace} at {named}, but you logged in to "
            f"{state['workspace']} at {state['endpoint']}. Nothing was sent.",
            "If the team has moved, run `mneia login --endpoint URL`. If not, restore that file.",
        )
