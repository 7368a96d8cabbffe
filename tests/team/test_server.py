"""The server's own promises, asked of it over HTTP."""

from contextlib import closing
from types import SimpleNamespace

import httpx
import pytest

from mneia_tui.errors import StoreError
from mneia_tui.memory import entries
from mneia_tui.memory.item import Wording
from mneia_tui.team import protocol
from mneia_tui.team.server import schema
from tests.memories import SCRIPT
from tests.team.devices import Device, confirmed_items
from tests.waiting import eventually


@pytest.fixture
def device_of(team):
    def make(user="dev", role="member", workspace=team.workspace):
        token = team.server.token(workspace, user, role)
        place = SimpleNamespace(workspace=workspace, project=team.project)
        return Device(team.server.endpoint, token, place)

    return make


def encoded(count=1):
    return [protocol.encode(entry) for entry in confirmed_items(count)]


def test_every_route_but_health_needs_a_live_token(server, device_of):
    device = device_of(role="admin")
    paths = device.http.get("/openapi.json").json()["paths"]
    assert httpx.get(f"{server.endpoint}/health").json()["status"] == "ok"
    schema.revoke_token(server.database, device.http.get("/v1/whoami").json()["id"])
    routes = [(verb, path) for path in paths for verb in paths[path] if path != "/health"]
    assert len(routes) == 5
    for verb, path in routes:
        assert device.http.request(verb, path, json={}).status_code == 401
    del device.http.headers["Authorization"]
    assert {device.http.request(*route, json={}).status_code for route in routes} == {401}


def test_roles(device_of):
    reader, member, admin = (device_of(role, role) for role in ("reader", "member", "admin"))
    assert [d.offer(encoded()).status_code for d in (reader, member, admin)] == [403, 200, 200]
    assert len(reader.pull()) == 4
    assert [d.http.get("/v1/tokens").status_code for d in (reader, member, admin)] == [
        403,
        403,
        200,
    ]
    admin.http.delete(f"/v1/tokens/{member.http.get('/v1/whoami').json()['id']}")
    assert member.offer([]).status_code == 401


def test_one_workspace_can_neither_read_nor_detect_another(team, device_of):
    ours, theirs = device_of(), device_of("lead", "admin", f"other-{team.workspace}")
    ours.push(made := confirmed_items(1))
    assert theirs.pull() == []
    theirs.push(made)  # The same ids, in the same project, are new to them.
    answers = [theirs.post("pull", workspace=name) for name in (team.workspace, "no-such")]
    assert {(answer.status_code, answer.text) for answer in answers} == {(403, answers[0].text)}
    assert [token["user"] for token in theirs.http.get("/v1/tokens").json()["tokens"]] == ["lead"]
    our_id = ours.http.get("/v1/whoami").json()["id"]
    assert theirs.http.delete(f"/v1/tokens/{our_id}").status_code == 404


def test_the_author_is_the_tokens_user(device_of):
    device = device_of("teammate")
    device.push(confirmed_items(1))
    assert {entry["actor"]["name"] for entry in device.pull()} == {"teammate"}


def test_a_script_cannot_overrule_a_person(device_of):
    device = device_of()
    device.push(made := confirmed_items(1))
    wording, after = Wording("fact", "Changed"), [made[1].id]
    change = entries.stance(entries.EDITED, made[1].item, SCRIPT, wording, "active", after)
    change.version = 3
    (refusal,) = device.offer([protocol.encode(change)]).json()["refused"]
    assert refusal == {"id": change.id, "reason": "Only a person overrules a person."}
    assert len(device.pull()) == 2


def test_a_push_can_be_repeated_but_not_started_from_elsewhere(device_of):
    device, body = device_of(), {"previous": "", "watermark": "2", "entries": encoded()}
    assert [device.post("push", **body).json()["accepted"] for _ in range(2)] == [2, 0]
    assert device.post("pull").json()["watermark"] == "2"
    assert device.post("push", previous="7", watermark="9", entries=[]).status_code == 409


def test_a_malformed_entry_is_refused_and_the_rest_are_kept(device_of):
    def changed(**fields):
        entry = encoded()[1]
        return entry | fields | {"data": entry["data"] | fields.get("data", {})}

    bad = [
        "text",
        changed(type="memory.injected"),
        changed(type=entries.FORGOTTEN, item=None),
        changed(type="handoff.created", item=None),
        changed(data={"settles": None}),
        changed(data={"status": "pending"}),
        changed(data={"by": "x" * protocol.MAX_ENTRY_BYTES}),
        changed(text={"title": "x" * 301, "body": ""}),
        changed(actor={"name": "dev", "via": "two\nlines"}),
    ]
    odd = changed(text={"title": "Café 価格 \0 '; --", "body": ""})
    device = device_of()
    receipt = device.offer([*bad, odd]).json()
    assert (receipt["accepted"], len(receipt["refused"])) == (1, len(bad))
    assert [entry["text"] for entry in device.pull()] == [odd["text"]]


def test_limits_of_size_and_count(device_of):
    device, too_much = device_of(), b" " * (protocol.MAX_REQUEST_BYTES + 1)
    for content in (too_much, iter([too_much])):
        answer = device.http.post("/v1/push", content=content)
        assert (answer.status_code, "4 MiB" in answer.json()["error"]["message"]) == (413, True)
    assert "at most 1000" in device.offer([{}] * 1001).json()["error"]["message"]
    as_json = {"Content-Type": "application/json"}
    assert device.http.post("/v1/push", content="[" * 100_000, headers=as_json).status_code == 400


def test_long_items_travel_in_pages_that_fit(team, dev, teammate):
    made = confirmed_items(100)
    for entry in made:
        entry.text["body"] = "価" * 8000
    dev.store.record(*made)
    assert dev.sync().sent == 200
    assert Device(team.server.endpoint, dev.token, team).post("pull").json()["more"]
    assert teammate.sync().received == 200


def test_a_token_past_its_rate_is_told_when_to_come_back(server, device_of):
    device, other = device_of(), device_of()
    spent = schema.tokens.c.id == device.http.get("/v1/whoami").json()["id"]

    def refusal():
        with server.database.transaction() as db:
            db.execute(schema.tokens.update().where(spent).values(requests=100_000))
        answer = device.post("pull")  # Let through only if a new minute has just begun.
        return answer.status_code == 429 and answer.headers

    assert 0 < int(eventually(refusal)["Retry-After"]) <= 60
    assert other.post("pull").status_code == 200


def test_neither_the_log_nor_the_database_holds_a_token(team, dev):
    dev.remember("Keep quiet about okapis")
    dev.sync()
    log = team.server.log.read_text()
    assert "POST /v1/push 200" in log
    assert "okapis" not in log
    assert dev.token not in log + team.server.dump(schema.tokens)


def test_upgrades_go_forward_only_and_whole(new_database, tmp_path, monkeypatch):
    released = schema.MIGRATIONS
    with closing(schema.Database(new_database() or f"sqlite:///{tmp_path}/old.db")) as database:
        database.upgrade()
        token, grant = schema.issue(database, "acme", "dev", "member")
        step = "ALTER TABLE tokens ADD COLUMN note TEXT"
        monkeypatch.setattr(schema, "MIGRATIONS", (*released, (step, "NOT SQL")))
        with pytest.raises(StoreError):
            database.upgrade()
        monkeypatch.setattr(schema, "MIGRATIONS", (*released, (step,)))
        database.upgrade()
        assert schema.admit(database, token, 10) == grant
        monkeypatch.setattr(schema, "MIGRATIONS", released)
        with pytest.raises(StoreError, match="later mneia"):
            database.upgrade()
