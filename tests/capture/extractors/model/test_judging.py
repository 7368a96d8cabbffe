"""Items that no reading brought are compared by the model, in the background."""

from mneia_tui.hooks import chores
from tests.capture.extractors.model.server import Says, configure, error
from tests.memories import propose, remember

KEPT, NEW = "Invoices are immutable once sent", "Admins may edit invoices that were sent"


def says(relation):
    def reply(heard):
        numbers = range(1, len(heard.data["pairs"]) + 1)
        return Says(
            {"answers": [{"pair": n, "relation": relation, "reason": "why"} for n in numbers]}
        )

    return reply


def compare(store):
    return next(chore for chore in chores.run(store) if chore["name"] == "compare")


def test_a_contradiction_in_other_words_becomes_one_card_and_is_paid_for_once(store, server):
    kept, new = remember(store, KEPT), propose(store, NEW)
    assert not server.heard
    server.will(says("conflict"))
    assert compare(store)["did"] == "The model found 1 contradiction."
    assert store.get(new.id).conflicts_with == (kept.id,)
    assert store.get(kept.id).confirmed
    compare(store)
    assert len(server.heard) == 1


def test_a_paraphrase_of_a_confirmed_item_is_not_asked(store, server):
    remember(store, KEPT)
    again = propose(store, "Sent invoices stay immutable")
    server.will(says("repeat"))
    compare(store)
    assert not store.get(again.id).is_live


def test_a_failed_comparison_is_tried_again(store, server):
    remember(store, KEPT), propose(store, NEW)
    server.will(error(401, "no"), says("conflict"))
    assert compare(store)["error"]
    assert compare(store)["did"]


def test_without_a_model_nothing_is_sent(store, server):
    configure(name="offline", url=server.url)
    remember(store, KEPT), propose(store, NEW)
    assert compare(store) == {"name": "compare", "did": "", "error": None}
    assert not server.heard
