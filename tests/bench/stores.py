"""Projects of a given size for the benchmarks, made through the real pipeline."""

import random
import subprocess
from itertools import accumulate

from mneia_tui.capture.direct import import_candidates
from mneia_tui.memory.bind import bind
from mneia_tui.memory.item import Candidate, Evidence, Provenance
from mneia_tui.memory.store import Store

_SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]


def candidates(count, kind, seed=1):
    """Sentences of made-up words whose frequencies fall off as in real prose."""
    chance = random.Random(seed)
    words = ["".join(random.Random(n).choices(_SYLLABLES, k=3)) for n in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for _ in range(count):
        title = " ".join(chance.choices(words, cum_weights=weights, k=9)).capitalize()
        yield Candidate(kind, title, evidence=(Evidence(f"{title}, as I said."),))


def project(folder, *, pending=0, kept=0):
    """A bound repository with so many items in the queue, and so many kept without asking."""
    subprocess.run(["git", "init", "-q", folder], check=True)
    items = [*candidates(kept, "fact"), *candidates(pending, "constraint", seed=2)]
    with Store(bind(folder)) as store:
        import_candidates(store, items, Provenance(extractor="import"), ask=True)
    return folder
