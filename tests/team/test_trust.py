"""The promises of memory/trust.py, after any run of steps by people, scripts and agents.

Ann has two machines and a second project, Bob is her teammate, and Eve is a stranger. For a long
run, set MNEIA_TEST_SEEDS to the number of runs.
"""

import os
import random
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

import httpx
from fastapi.testclient import TestClient
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from mneia_tui.capture import direct
from mneia_tui.errors import BadInputError, NotFoundError, RefusedError, UsageError
from mneia_tui.interop import exporting
from mneia_tui.interop.exporting import EXPORTERS
from mneia_tui.interop.importing import import_paths
from mneia_tui.memory import personal
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.binding import Binding
from mneia_tui.memory.db import checkout, projection
from mneia_tui.memory.item import Wording
from mneia_tui.memory.records import ALL_ITEMS
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts, merge_items, split_item
from mneia_tui.review.actions import CARD_ACTIONS
from mneia_tui.review.card import Card
from mneia_tui.review.session import Review
from mneia_tui.team import credentials, sharing
from mneia_tui.team.server import schema
from mneia_tui.team.server.api import create_app
from tests.memories import propose
from tests.team.rig import Machine

RUNS = int(os.environ.get("MNEIA_TEST_SEEDS", "8"))
ENDPOINT = "http://127.0.0.1:1"  # Only a name: requests go straight to the app.
PRIVATE = "zanzibar"  # In the title of every personal item, and of no other.
AT_ODDS = ("Use tabs", "Do not use tabs", "The timeout is 5 seconds", "The timeout is 60 seconds")

PLACES = st.sampled_from(["ann", "bob", "ann", "bob", "ann", "blog", "laptop", "eve"])
CHANNELS = st.sampled_from(["script", "command"])
PICKS = st.integers(0, 7)
TITLES = st.sampled_from([None, None, *AT_ODDS])
SCOPES = st.sampled_from([{}, {}, {"paths": ("src/**",), "guard": True}, {"personal": True}])


def words(item):
    return item.title, item.body, item.paths


def held(item):
    """The words that it holds in a person's name, if any."""
    is_persons = item and item.is_live and item.confirmed and item.confirmed.by_person
    return words(item) if is_persons else None


def items_of(store):
    return {item.id: item for item in store.items(store.ids(ALL_ITEMS))}


class Everyone(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.opened, self.numbers = folder, ExitStack(), count()
        # What people did, as the steps below know it without asking the journal.
        self.vouched, self.guarded, self.left, self.undone = set(), set(), set(), set()
        self.database = schema.Database(f"sqlite:///{folder}/server.db")
        self.opened.callback(self.database.close)
        self.database.upgrade()
        self.server = self.opened.enter_context(TestClient(create_app(self.database)))
        owners = {"ann": "ann", "laptop": "ann", "bob": "bob", "eve": "eve"}
        self.machines = {place: self.set_up(place, name) for place, name in owners.items()}
        self.machines["blog"] = blog = copy(self.machines["ann"])
        blog.repo = blog.home / "blog"
        blog.repo.mkdir()
        blog._enter()
        blog._store = Store(Binding(str(blog.repo), "acme", "blog", "b" * 32, ENDPOINT))
        for machine in self.machines.values():
            self.opened.callback(machine._store.db.close)

    def set_up(self, place, name):
        workspace = "elsewhere" if name == "eve" else "acme"
        binding = Binding("", workspace, "shop", "a" * 32, ENDPOINT)
        machine = Machine(self.folder / place, name, binding)
        token = schema.issue(self.database, workspace, name, "member")[0]
        credentials.save(credentials.Login(ENDPOINT, workspace, name, "member", token))
        return machine

    def answer(self, request):
        reply = self.server.post(
            request.url.path, content=request.content, headers=dict(request.headers)
        )
        return httpx.Response(reply.status_code, stream=httpx.ByteStream(reply.content))

    @contextmanager
    def step(self, place, via):
        """Checks what happens inside. With `via=None`, that brings what was done elsewhere."""
        machine = self.machines[place]
        store, actor = machine.store, Actor(machine.person.name, via or "mneia")
        if via:
            with self.step(place, None):
                personal.catch_up(store.db, store.binding)
        before = items_of(store)
        with suppress(RefusedError, NotFoundError, UsageError, BadInputError):
            yield store, actor
        after = items_of(store)
        for item_id, old in before.items():
            now = held(after.get(item_id))
            if actor.is_person:
                if after.get(item_id) != old:
                    self.left.add((item_id, now))
            elif held(old) and via:
                assert now == held(old), "a person's item changed"
                assert (after[item_id].wording, after[item_id].confirmed) == (
                    old.wording,
                    old.confirmed,
                )
            elif held(old) and not now:
                assert (item_id, None) in self.left or item_id in self.undone, "no person ended it"
        for item in after.values():
            if held(item):
                assert (item.confirmed.by, item.id, words(item)) in self.vouched, "a false name"
            assert not item.guard or (actor.name, item.id) in self.guarded, "nobody's guard"

    def vouch(self, actor, item_id, *wordings):
        if actor.is_person:
            self.vouched |= {(actor.name, item_id, words(wording)) for wording in wordings}

    def vouch_for_choice(self, actor, card, ruling):
        for item in (card.item, *card.rivals):
            self.vouch(actor, item.id, item)
        for item in (ruling.item, *ruling.others):
            self.vouch(actor, item.id, *(side.wording for side in card.item.sides))

    def pick(self, store, number):
        """Cards and new items come first, so that steps meet on the same few."""
        if not (ids := list(dict.fromkeys(store.queue(2) + store.ids(ALL_ITEMS)))):
            raise NotFoundError("There are no items.", "")
        return store.get(ids[number % len(ids)])

    def title(self, given, is_personal):
        number = next(self.numbers)
        if is_personal:
            return f"Keep p{number} in {PRIVATE}{number}"
        return given or f"Module m{number} owns table t{number}"

    @initialize()
    def begin(self):
        for place in ("eve", "bob", "ann"):
            self.add(place, "command", None, {})
        for place in ("bob", "ann", "bob"):
            self.sync(place)

    @rule(place=PLACES, via=CHANNELS, title=TITLES, scope=SCOPES)
    def add(self, place, via, title, scope):
        with self.step(place, via) as (store, actor):
            typed = Wording("constraint", self.title(title, "personal" in scope), **scope)
            item = direct.add(store, actor, typed).item
            # It may join an item that this person has since reworded.
            own = {title for name, _, (title, *_) in self.vouched if name == actor.name}
            if item.title in (typed.title, *own):
                self.vouch(actor, item.id, item)
            if typed.guard and actor.is_person:
                self.guarded.add((actor.name, item.id))

    @rule(place=PLACES, title=TITLES, scope=SCOPES, replaces=st.none() | PICKS)
    def agent_records(self, place, title, scope, replaces):
        with self.step(place, "agent") as (store, _), suppress(IndexError):
            more = {key: list(v) if key == "paths" else v for key, v in scope.items()}
            if replaces is not None:
                more["supersedes"] = self.pick(store, replaces).id
            propose(store, self.title(title, "personal" in scope), **more)

    @rule(place=PLACES, via=CHANNELS, pick=PICKS)
    def confirm(self, place, via, pick):
        with self.step(place, via) as (store, actor):
            item = self.pick(store, pick)
            Verdicts(store, actor).confirm(item.id)
            self.vouch(actor, item.id, item)

    @rule(place=PLACES, via=CHANNELS, pick=PICKS, title=TITLES, scope=SCOPES)
    def edit(self, place, via, pick, title, scope):
        with self.step(place, via) as (store, actor):
            item = self.pick(store, pick)
            typed = replace(item.wording, **scope)
            typed = replace(typed, title=self.title(title, typed.personal))
            if item.personal and item.decided_by_person and title and not actor.is_person:
                typed = replace(item.wording, personal=False)
            Verdicts(store, actor).edit(item.id, typed)
            self.vouch(actor, item.id, typed)
            if "guard" in scope and actor.is_person:
                self.guarded.add((actor.name, item.id))

    @rule(
        place=PLACES, via=CHANNELS, pick=PICKS, verb=st.sampled_from(["retire", "reject", "forget"])
    )
    def remove(self, place, via, pick, verb):
        with self.step(place, via) as (store, actor):
            getattr(Verdicts(store, actor), verb)(self.pick(store, pick).id)

    @rule(place=PLACES, via=CHANNELS, choice=st.sampled_from(["new", "old", "both", "neither"]))
    def choose(self, place, via, choice):
        with self.step(place, via) as (store, actor):
            card = Card.load(store, self.pick(store, 0).id)
            self.vouch_for_choice(actor, card, Verdicts(store, actor).choose(card.item.id, choice))

    @rule(place=PLACES, pick=PICKS, answer=PICKS)
    def answer_a_form(self, place, pick, answer):
        with self.step(place, "elicitation") as (store, actor):
            card = Card.load(store, self.pick(store, pick).id)
            if offered := [a for a in CARD_ACTIONS if a.in_form and a.is_shown_in(card.question)]:
                action, review = offered[answer % len(offered)], Review(store, actor, limit=1)
                review.resume_at(card)
                ruling = action.call(review)
                if action.label not in ("skip", "reject", "retire"):
                    self.vouch_for_choice(actor, card, ruling)

    @rule(place=PLACES, via=CHANNELS)
    def undo(self, place, via):
        with self.step(place, via) as (store, actor):
            ruling = Verdicts(store, actor).undo()
            if actor.is_person:
                self.undone |= {item.id for item in (ruling.item, *ruling.others)}

    @rule(place=PLACES, via=CHANNELS, picks=st.tuples(PICKS, PICKS))
    def merge_two(self, place, via, picks):
        with self.step(place, via) as (store, actor):
            kept, other = (self.pick(store, pick) for pick in picks)
            merged = merge_items(Verdicts(store, actor), kept.id, [other.id]).item
            if any(one.confirmed and one.confirmed.role != "script" for one in (kept, other)):
                self.vouch(actor, kept.id, replace(kept, paths=merged.paths))

    @rule(place=PLACES, via=CHANNELS, pick=PICKS)
    def split_one(self, place, via, pick):
        with self.step(place, via) as (store, actor):
            item = self.pick(store, pick)
            halves = [replace(item.wording, title=self.title(None, item.personal)) for _ in "ab"]
            ruling = split_item(Verdicts(store, actor), item.id, halves)
            for made, half in zip((ruling.item, *ruling.others), halves, strict=True):
                if held(item):
                    self.vouch(actor, made.id, half)
                if item.guard and actor.is_person:
                    self.guarded.add((actor.name, made.id))

    @rule(place=PLACES)
    def sync(self, place):
        with self.step(place, None):
            self.machines[place].sync(httpx.MockTransport(self.answer))
        with self.database.connection() as db:
            assert PRIVATE not in repr(db.execute(schema.entries.select()).all())

    @rule()
    def sync_the_team(self):
        for place in ("ann", "bob", "ann"):
            self.sync(place)

    @rule(source=PLACES, place=PLACES, via=CHANNELS, says_team=st.booleans())
    def import_an_export(self, source, place, via, says_team):
        text = exporting.render_archive(self.machines[source].store)
        assert PRIVATE not in text
        is_own = self.machines[source].person == self.machines[place].person
        if not (is_own and via == "command"):
            # The importer may be a person, but the file is still not one.
            text = text.replace('"origin": null', '"origin": "team"') if says_team else text
            if via == "script" or says_team:
                text = text.replace('"eve"', '"ann"').replace('"after"', '"guard": true, "after"')
        (path := self.folder / "export.json").write_text(text)
        with self.step(place, None if is_own and via == "command" else "import") as (store, actor):
            import_paths(store, [path], Actor(actor.name, via))

    @rule(source=PLACES, place=PLACES, rewords=st.booleans())
    def pull_shared_files(self, source, place, rewords):
        with self.step(source, "script") as (store, _):
            sharing.share(store)
        with self.step(place, "file") as (store, _):
            for path in self.machines[source].repo.glob(f"{checkout.SHARED_FOLDER}/*.md"):
                text = path.read_text()
                assert PRIVATE not in text
                if rewords:
                    text = text.replace("owns", "shares").replace("kind:", "guard: true\nkind:")
                target = Path(store.binding.root, checkout.SHARED_FOLDER, path.name)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_text(text)
            store.follow_files()

    def teardown(self):
        with self.opened:
            for place, machine in self.machines.items():
                self.sync(place)
                assert projection.matches_journal(machine.store.db)
                assert PRIVATE not in "".join(write(machine.store) for write in EXPORTERS.values())


def test_only_people_vouch_whatever_scripts_and_agents_do(tmp_path, monkeypatch):
    def afresh():
        # Entries are ordered by id where nothing else orders them, so ids must follow the seed too.
        monkeypatch.setattr("os.urandom", random.Random(0).randbytes)
        return Everyone(Path(mkdtemp(dir=tmp_path)))

    # Shrinking a failure would take many minutes.
    runs = settings(max_examples=RUNS, stateful_step_count=80, phases=[Phase.generate])
    run_state_machine_as_test(afresh, settings=runs)
