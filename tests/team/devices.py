"""Speaking the protocol with no store behind it, as one of a crowd."""

import time

import httpx

from mneia_tui.memory import entries
from mneia_tui.memory.item import Candidate, Provenance, Wording
from mneia_tui.memory.journal import new_id
from mneia_tui.team import protocol
from tests.memories import PERSON


def confirmed_items(count, actor=PERSON):
    """Two entries for each: its proposal, and its confirmation."""
    made = []
    for _ in range(count):
        name = new_id()
        title = f"Module m{name[:6]} keeps its own t{name[6:12]} table"
        (proposal,) = entries.proposal(
            Candidate("fact", title), actor, Provenance(), status="active"
        )
        confirmation = entries.stance(
            entries.CONFIRMED,
            proposal.item,
            actor,
            Wording("fact", title),
            "active",
            [proposal.id],
        )
        proposal.version, confirmation.version = 1, 2
        made += [proposal, confirmation]
    return made


class Device:
    def __init__(self, endpoint, token, team):
        headers = {"Authorization": f"Bearer {token}"}
        # Only ever plain HTTP, and certificates load slowly.
        self.http = httpx.Client(base_url=endpoint, headers=headers, timeout=60, verify=False)
        self.place = {"workspace": team.workspace, "project": team.project, "device": new_id()}
        self.place["protocol"] = protocol.VERSION
        self.cursor = self.watermark = ""
        self.timings = []

    def post(self, route, **fields):
        started = time.perf_counter()
        response = self.http.post(f"/v1/{route}", json=self.place | fields)
        self.timings.append((route, time.perf_counter() - started))
        return response

    def offer(self, fields):
        previous, self.watermark = self.watermark, new_id()
        return self.post("push", previous=previous, watermark=self.watermark, entries=fields)

    def push(self, made):
        """Returns the entries' ids."""
        receipt = self.offer([protocol.encode(entry) for entry in made]).raise_for_status().json()
        assert receipt["accepted"] == len(made), receipt
        return [entry.id for entry in made]

    def pull(self):
        found, more = [], True
        while more:
            page = self.post("pull", cursor=self.cursor).raise_for_status().json()
            assert not page["restarted"]
            found += page["entries"]
            self.cursor, more = page["cursor"], page["more"]
        return found
