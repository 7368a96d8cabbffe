"""A scope travels by sync. A guard and a personal item do not."""

from dataclasses import replace

from mneia_tui.capture import direct
from mneia_tui.memory.item import Wording
from tests.team.devices import Device

SCOPED = Wording(
    "constraint",
    "Never edit the generated client",
    "It is overwritten.",
    True,
    paths=("gen/**", "*.pb.go"),
    commands=("protoc",),
    on_branch="next",
    expires="2099-01-31",
)


def test_the_scope_arrives_and_the_guard_stays(team, dev, teammate):
    item = direct.add(dev.store, dev.person, replace(SCOPED, guard=True)).item
    team.settle()
    assert teammate.store.get(item.id).wording == SCOPED
    assert "guard" not in team.server.dump()
    teammate.verdicts.edit(item.id, replace(SCOPED, guard=True))
    team.settle()
    assert dev.store.get(item.id).guard
    teammate.verdicts.edit(item.id, replace(SCOPED, paths=("**",), guard=True))
    team.settle()
    assert dev.store.get(item.id).wording == replace(SCOPED, paths=("**",))


def test_personal_words_never_reach_the_server(team, dev, teammate):
    direct.add(dev.store, dev.person, Wording("fact", "I live in zanzibar", personal=True))
    item = dev.remember("Answer briefly")
    team.settle()
    dev.verdicts.edit(item.id, replace(item.wording, body="zanzibar", personal=True))
    team.settle()
    assert teammate.titles() == ["Answer briefly"]
    dev.verdicts.edit(item.id, replace(item.wording, title="Answer in one line"))
    team.settle()
    assert teammate.titles() == ["Answer in one line"]
    assert "zanzibar" not in team.server.dump()


def test_a_client_of_another_version_is_told_to_upgrade_and_stores_nothing(team):
    device = Device(team.server.endpoint, team.server.token(team.workspace, "old"), team)
    del device.place["protocol"]
    for reply in (device.post("pull"), device.offer([])):
        assert reply.status_code == 426
        assert "Upgrade mneia on your machine" in reply.json()["error"]["message"]
    device.http.close()
