"""Search, with its ten items loaded, against the bare FTS5 query for the same words."""

from functools import partial

from mneia_tui.memory.store import Store
from mneia_tui.recall.lookup import find
from mneia_tui.text import words
from tests.bench import stores
from tests.bench.measure import compare, cpu_seconds

ITEMS = 100_000
_BARE = "SELECT rowid, title, body FROM item_words WHERE item_words MATCH ? ORDER BY rank LIMIT 10"


def run(scratch):
    sentences = [candidate.title.split() for candidate in stores.candidates(40, "fact", seed=3)]
    questions = {
        "one word": [sentence[0] for sentence in sentences],
        "three words": [" ".join(sentence[:3]) for sentence in sentences[:20]],
        "a question of nine words": [" ".join(sentence) for sentence in sentences[:10]],
    }
    with Store.open(stores.project(scratch / "large", kept=ITEMS)) as store:

        def search(texts):
            for text in texts:
                store.items(find(store, text, 10))

        def bare(texts):
            for text in texts:
                query = " OR ".join(f'"{term}"' for term in words.query_terms(text))
                store.db.execute(_BARE, (query,)).fetchall()

        for name, texts in questions.items():
            ours, theirs = (partial(cpu_seconds, partial(side, texts)) for side in (search, bare))
            yield compare(f"{name} at {ITEMS:,} items / bare FTS5", ours, theirs, target=2)
