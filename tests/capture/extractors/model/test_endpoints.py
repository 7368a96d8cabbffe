import json
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from mneia_tui.capture.extractors import endpoints
from mneia_tui.capture.extractors.call import Usage
from tests.capture.extractors.model.server import (
    HANG,
    HANG_UP,
    TRICKLE,
    Raw,
    Says,
    configure,
    covered,
    error,
    found,
    item,
    read,
    titles,
)

GOOD = Says(found(item()))
KEY = "a-made-up-key"


@pytest.fixture(params=["openai", "anthropic"])
def route(request, server, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", f"{KEY}\n")
    configure(name=request.param, url=server.url, model="small", key_variable="MODEL_KEY")
    return request.param


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    clock = SimpleNamespace(sleep=taken.append, monotonic=time.monotonic, time=time.time)
    monkeypatch.setattr(endpoints, "time", clock)
    return taken


def test_an_answer_becomes_a_candidate_with_its_cost(server, route):
    server.will(GOOD)
    (part,), failure = read()
    assert (failure, part.covered, part.usage) == (None, 1, Usage("small", 900, 50))
    assert titles([part]) == ["Never store money as floats"]


def test_each_protocol_gets_its_own_request(server, route):
    read()
    (heard,) = server.heard
    if route == "openai":
        assert heard.path == "/v1/chat/completions"
        assert heard.headers["authorization"] == f"Bearer {KEY}"
        schema = heard.body["response_format"]["json_schema"]["schema"]
        assert schema["properties"]["items"]["maxItems"] == 10
    else:
        assert (heard.path, heard.headers["x-api-key"]) == ("/v1/messages", KEY)
        assert heard.headers["anthropic-version"] == "2023-06-01"
        schema = heard.body["output_config"]["format"]["schema"]
        assert "maxItems" not in json.dumps(schema)
    assert schema["required"] == ["items", "withdrawn"]
    assert heard.body["model"] == "small"
    assert "tools" not in heard.body


@pytest.mark.parametrize(
    ("name", "typed", "path"),
    [
        ("openai", "/v1/", "/v1/chat/completions"),
        ("openai", "/v1/chat/completions", "/v1/chat/completions"),
        ("anthropic", "", "/v1/messages"),
        ("anthropic", "/v1/messages", "/v1/messages"),
    ],
)
def test_an_address_works_however_much_of_it_was_pasted(server, name, typed, path):
    configure(name=name, url=server.url.removesuffix("/v1") + typed)
    read()
    assert server.heard[0].path == path


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_a_vendors_key_goes_to_no_other_address(server, monkeypatch, name):
    monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
    configure(name=name, url=server.url)
    read()
    assert KEY not in str(server.heard[0].headers)


def test_a_local_model_is_reached_without_the_proxy(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.url.removesuffix("/v1"))
    read()
    assert server.heard[0].path == "/v1/chat/completions"


@pytest.mark.parametrize("value", ["", "clé", "two\nlines"])
def test_without_a_usable_key_nothing_is_sent(server, route, monkeypatch, value):
    monkeypatch.setenv("MODEL_KEY", value)
    parts, failure = read()
    assert (parts, server.heard) == ([], [])
    assert "Export MODEL_KEY" in failure.fix


@pytest.mark.parametrize(
    ("header", "pause"), [("7", 7), ("1.5", 1.5), ("soon", 0.5), ("-3", 0.5), ("nan", 0.5)]
)
def test_429_waits_as_long_as_it_is_told(server, route, pauses, header, pause):
    server.will(error(429, "Slow down", retry_after=header), GOOD)
    parts, failure = read()
    assert (pauses, failure, covered(parts)) == ([pause], None, 1)


def test_retry_after_may_be_a_date(server, pauses):
    server.will(error(429, "Slow", retry_after=formatdate(time.time() + 50, usegmt=True)), GOOD)
    read()
    assert 1 < pauses[0] <= 50


def test_a_long_wait_is_left_to_a_later_checkpoint(server, pauses):
    server.will(error(429, "Slow down", retry_after=3600))
    parts, failure = read()
    assert (parts, pauses) == ([], [])
    assert "wait 3,600 s" in failure.fix


@pytest.mark.parametrize("trouble", [error(529, "Overloaded"), Raw(502, "<h1>Bad</h1>"), HANG_UP])
def test_passing_trouble_is_tried_three_times(server, pauses, trouble):
    server.will(trouble)
    parts, failure = read()
    assert (parts, len(server.heard), pauses) == ([], 3, [0.5, 1.0])
    assert "tries again" in failure.fix


@pytest.mark.parametrize(
    ("reply", "fix"),
    [
        (error(401, f"Incorrect API key: {KEY}"), "Set MODEL_KEY"),
        (error(429, "You exceeded your quota", "insufficient_quota"), "Add credit"),
        (error(429, "Monthly limit", "enforced_spend_limit_reached"), "Add credit"),
        (error(402, "Billing"), "Add credit"),
        (error(500, "Stop", x_should_retry="false"), "tries again"),
        (Raw(404, {"error": "model 'small' not found \x1b[2J"}), "extractor.model"),
        (Raw(307, "", {"location": "/elsewhere"}), "extractor.url"),
        (Raw(200, "<html>Sign in to the network</html>"), "extractor.url"),
        (Raw(200, "[" * 100_000), "extractor.url"),
        (Raw(200, " " * 5_000_000), "extractor.url"),
    ],
)
def test_lasting_trouble_is_reported_at_once_with_its_fix(server, route, reply, fix):
    server.will(reply)
    parts, failure = read()
    assert (parts, len(server.heard)) == ([], 1)
    assert fix in failure.fix
    assert KEY not in str(failure)
    assert str(failure).isprintable()


def test_a_server_that_is_not_running_is_named(server):
    server.close()
    _, failure = read()
    assert server.url in failure.message
    assert failure.fix.startswith("Start the server")


@pytest.mark.parametrize("stall", [HANG, TRICKLE])
def test_a_time_out_covers_nothing_and_counts_against_the_cap(server, stall):
    configure(name="openai", url=server.url, timeout=1)
    server.will(stall)
    (part,), failure = read()
    assert (part.covered, len(server.heard)) == (0, 1)
    assert part.usage.tokens_in > 500
    assert "extractor.timeout" in failure.fix


@pytest.mark.parametrize(("ending", "said"), [("cut", "cut off"), ("refused", "declined")])
def test_an_unfinished_answer_is_not_used_even_if_it_parses(server, route, ending, said):
    server.will(Says(found(item()), ending))
    parts, failure = read()
    assert (covered(parts), titles(parts)) == (0, [])
    assert said in failure.message
    assert "--extractor offline" in failure.fix


def test_a_request_is_reworded_for_a_server_that_says_how(server):
    server.will(
        error(400, "Unsupported parameter 'max_tokens'. Use 'max_completion_tokens' instead."),
        error(400, "This response_format type is unavailable"),
        error(400, "Unknown parameter: reasoning_effort"),
        GOOD,
    )
    parts, _ = read()
    assert covered(parts) == 1
    assert set(server.heard[-1].body) == {"model", "messages", "max_completion_tokens"}


def test_a_server_of_ones_own_is_told_not_to_think(server):
    server.will(
        lambda heard: GOOD if heard.body.get("reasoning_effort") == "none" else Says("", "cut")
    )
    assert covered(read()[0]) == len(server.heard) == 1
