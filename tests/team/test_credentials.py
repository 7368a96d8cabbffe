"""A token goes to the address that it was given for, and nowhere else."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from mneia_tui.errors import AuthError, NetworkError, UsageError
from mneia_tui.team import credentials, membership
from mneia_tui.team.connection import Connection
from mneia_tui.team.sync import sync_unasked


class StandIn(HTTPServer):
    """Gives the `answers` in turn, and notes who asked."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.answers, self.asked = [], []


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, headers, body = self.server.answers.pop(0)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def stand_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_an_address_has_one_spelling():
    assert (
        credentials.parse_endpoint(" HTTPS://Example.com:443/mneia/") == "https://example.com/mneia"
    )
    assert credentials.parse_endpoint("http://[::1]:8737/") == "http://[::1]:8737"


@pytest.mark.parametrize(
    "address",
    [
        *("http://example.com", "http://localhost.example.com", "http://127.0.0.1@example.com"),
        *("example.com", "https://example.com:port", "https://[", "https://example.com?token=1"),
    ],
)
def test_plain_http_is_for_loopback_and_addresses_are_bare(address):
    with pytest.raises(UsageError):
        credentials.parse_endpoint(address)


def test_a_redirect_is_not_followed(stand_in):
    stand_in.answers = [(307, {"Location": f"{stand_in.address}/moved"}, "")]
    with pytest.raises(NetworkError, match="redirect"):
        membership.log_in(None, stand_in.address, "secret")
    assert (stand_in.asked, credentials.logins()) == (["/v1/whoami"], [])


@pytest.mark.parametrize("answer", [(200, {}, "<html>"), (200, {}, "{}"), (404, {}, "")])
def test_something_else_at_the_address_is_named_as_such(stand_in, answer):
    stand_in.answers = [answer]
    with pytest.raises(NetworkError, match="does not answer as a mneia server"):
        membership.log_in(None, stand_in.address, "secret")


def test_a_client_that_is_told_to_wait_tries_again(stand_in):
    stand_in.answers = [(429, {"Retry-After": "0"}, ""), (200, {}, json.dumps({"user": "dev"}))]
    with Connection(stand_in.address, "secret") as server:
        assert server.ask("whoami") == {"user": "dev"}


def test_an_edited_binding_cannot_steer_the_token(dev, stand_in):
    dev.rebind(endpoint=stand_in.address)
    for attempt in (sync_unasked, lambda store: membership.endpoint_for_login(store, None)):
        with pytest.raises(AuthError, match="Nothing was sent"):
            attempt(dev.store)
    membership.leave(dev.store)
    with pytest.raises(AuthError, match="not logged in"):
        dev.sync()
    assert stand_in.asked == []


def test_a_proxy_in_the_environment_never_sees_loopback_traffic(dev, stand_in, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", stand_in.address)
    assert dev.sync().summary() == "Up to date."
    assert stand_in.asked == []


def test_a_project_syncs_unasked_only_once_the_person_has_joined_it(dev):
    assert os.stat(credentials.path()).st_mode & 0o777 == 0o600
    dev.remember("Keep cents")
    membership.leave(dev.store)  # As in a second repository, whose binding names the same server.
    assert sync_unasked(dev.store) is None
    assert dev.sync().sent == 2
    assert sync_unasked(dev.store).sent == 0
    membership.log_out(dev.store)
    assert (sync_unasked(dev.store), credentials.logins()) == (None, [])


def test_a_damaged_credentials_file_says_what_to_do(dev):
    with open(credentials.path(), "w") as file:
        file.write('{"logins": [3]}')
    with pytest.raises(AuthError, match="Delete it"):
        dev.sync()
