"""What 1,000 shared files add to a session's start, against the same items in the store."""

from mneia_tui.memory.actor import Actor
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.team import sharing
from tests.bench import stores
from tests.bench.bench_hooks import ROUNDS, Session
from tests.bench.measure import Figure, compare

FILES = 1000


def run(scratch):
    own, clone = scratch / "own", scratch / "clone"
    stores.project(own, pending=FILES, kept=0)
    stores.project(clone, pending=0, kept=0)
    with Store.open(own) as store:
        with store.transaction():
            for item_id in store.ids():
                Verdicts(store, Actor("dev", "app")).confirm(item_id)
        assert len(sharing.share(store).written) == FILES
        folder = (own / ".mneia/memory").rename(clone / ".mneia/memory")
    with Store.open(own) as store, store.transaction():
        store.db.execute("DELETE FROM checkouts")  # As if it had never had shared files.

    stored, followed = Session(own), Session(clone)
    yield Figure(f"the first start after a clone with {FILES:,} files", start(followed), unit=" s")
    yield compare(
        "  none changed, against the same items in the store",
        lambda: start(followed),
        lambda: start(stored),
        target=1.1,
        rounds=ROUNDS,
    )

    def after_an_edit():
        with min(folder.iterdir()).open("a") as file:
            file.write("More.\n")
        return start(followed)

    yield compare("  one changed", after_an_edit, lambda: start(stored))


def start(session):
    return session.cost("session-start")
