"""Score recall: `python -m tests.bench.score_recall [--evals DIR] [--faq DIR] [--model NAME]`.

--evals holds the hosted Mneia's `rehydration-*.json`, itself or in `mneia-evals/`.
--faq holds public FAQs: Perl's `perlfaq*.pod`, and the `*.rst` of Python's `Doc/faq`.
--model also scores search with that embedding model.
"""

import argparse
import json
import os
import random
import re
import sqlite3
import tempfile
from math import log2
from pathlib import Path
from statistics import mean

from mneia_tui.base import clock, toml_edit
from mneia_tui.memory import entries, semantic
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.binding import Binding
from mneia_tui.memory.item import MAX_BODY, MAX_TITLE, Candidate, Provenance, Wording
from mneia_tui.memory.store import Store
from mneia_tui.recall import brief, lookup, ranking
from mneia_tui.recall.request import Request
from mneia_tui.text import words

_HEADINGS = {"Perl": r"^=head2 (.+)\n", "Python": r"^(.+)\n-{4,}\n"}
_PATTERNS = {"Perl": "perlfaq*.pod", "Python": "*.rst*"}


def new_store(name):
    return Store(Binding(os.getcwd(), "bench", name))


def put(store, candidate, status="active", verdicts=(), at=None):
    """Record an item as it is given, without reconciling it."""
    made = entries.proposal(candidate, Actor("agent", "agent"), Provenance(), status=status)
    wording = Wording(candidate.kind, candidate.title, candidate.body, candidate.load_bearing)
    for verdict, outcome in verdicts:
        person, after = Actor("dev", "app"), [made[-1].id]
        made.append(entries.stance(verdict, made[0].item, person, wording, outcome, after))
    for entry in made:
        entry.at = at or entry.at
    store.record(*made)
    return made[0].item


def ndcg(ranked, grades):
    def gain(order):
        return sum((2**grade - 1) / log2(place + 2) for place, grade in enumerate(order[:10]))

    return gain([grades.get(slug, 0) for slug in ranked]) / gain(sorted(grades.values())[::-1])


def load_corpus(store, corpus):
    """Only text, kind, status, age and trust are used: the hand-written vectors are not."""
    slugs = {}
    for item in sorted(corpus["items"], key=lambda item: -item["ageDays"]):
        expired = item["validToAgeDays"] is not None and item["status"] == "active"
        if item["status"] in ("retired", "disputed") or expired:
            continue
        verdicts = [(entries.CONFIRMED, "active")] * item["humanConfirmed"]
        verdicts += [(entries.SUPERSEDED, "superseded")] * (item["status"] == "superseded")
        wording = item["kind"], item["title"], item["body"] or "", item["loadBearing"]
        candidate = Candidate(*wording, confidence=item["confidence"])
        at = clock.days_ago(item["ageDays"])
        slugs[put(store, candidate, verdicts=verdicts, at=at)] = item["slug"]
    return slugs


def score_briefs(folder):
    folder = folder / "mneia-evals" if (folder / "mneia-evals").is_dir() else folder
    corpus, tasks = (
        json.loads((folder / f"rehydration-{name}.json").read_bytes())
        for name in ("corpus", "tasks")
    )
    os.environ["MNEIA_NOW"] = corpus["now"]
    print(f"{'task':<32}{'must-have':>12}{'at 2,500':>12}{'nDCG@10':>12}")
    rows = []
    with new_store("evals") as store:
        slugs = load_corpus(store, corpus)
        for task in tasks["tasks"]:
            needed = {slug for slug, grade in task["relevance"].items() if grade == 2}
            row = []
            for budget in (task["tokenBudget"], None):
                lines = brief.compose(store.db, store.binding, Request(task["task"], budget)).lines
                row.append(len(needed & {slugs[line.id] for line in lines}) / len(needed))
            ranked = ranking.rank(store.db, Request(task["task"]))
            row.append(ndcg([slugs[entry.row["id"]] for entry in ranked], task["relevance"]))
            rows.append(row)
            print(f"{task['id']:<32}" + "".join(f"{value:>12.3f}" for value in row))
    print(f"{'mean':<32}" + "".join(f"{mean(column):>12.3f}" for column in zip(*rows, strict=True)))
    del os.environ["MNEIA_NOW"]


def read_faq(folder, name):
    """Each question, with its answer as an item: the first sentence is the title."""
    for path in sorted(folder.glob(_PATTERNS[name])):
        _, *parts = re.split(_HEADINGS[name], path.read_text(errors="replace"), flags=re.M)
        for question, answer in zip(parts[::2], parts[1::2], strict=True):
            answer = re.sub(r"X<[^>]*>|\(contributed by [^)]*\)|^\.\. _.*", "", answer, flags=re.M)
            answer = " ".join(re.split(r"^=head1|^.+\n={4,}$", answer, flags=re.M)[0].split())
            title = answer.partition(". ")[0][:MAX_TITLE]
            if "?" in question and title:
                yield question, Candidate("fact", title, answer[len(title) + 1 :][:MAX_BODY])


def plain_bm25(candidates, terms_of):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE docs USING fts5(text, tokenize = 'porter unicode61')")
    db.executemany("INSERT INTO docs VALUES (?)", [(f"{c.title} {c.body}",) for c in candidates])

    def search(question):
        query = " OR ".join(f'"{term}"' for term in terms_of(question))
        sql = "SELECT rowid - 1 FROM docs WHERE docs MATCH ? ORDER BY rank LIMIT 10"
        return [row[0] for row in db.execute(sql, (query,))]

    return search


def all_words(question):
    return re.findall(r"[^\W_]+", question.lower())


def score_search(folder, model):
    places = {}
    for name in _HEADINGS:
        if not (pairs := list(read_faq(folder, name))):
            continue
        questions, candidates = zip(*pairs, strict=True)
        with new_store(name) as store:
            numbers = {put(store, candidate): n for n, candidate in enumerate(candidates)}

            def ours(question, store=store, numbers=numbers):
                return [numbers[item_id] for item_id in lookup.find(store, question, 10)]

            rankers = {
                "BM25, every word": plain_bm25(candidates, all_words),
                "BM25, no stop words": plain_bm25(
                    candidates, lambda text: words.query_terms(" ".join(all_words(text)))
                ),
                "mneia": ours,
            } | ({"mneia, semantic": ours} if model else {})
            print(f"\n{name} FAQ, {len(questions)} questions")
            for label, search in rankers.items():
                toml_edit.change_setting(
                    "semantic", "model", model if "semantic" in label else None
                )
                semantic.catch_up(store)
                found = enumerate(map(search, questions))
                ranks = [top.index(n) + 1 if n in top else None for n, top in found]
                places.setdefault(label, []).extend(ranks)
                report(label, ranks)
    print("\nAll")
    for label, ranks in places.items():
        report(label, ranks)
    for better, worse in (("mneia", "BM25, no stop words"), ("mneia, semantic", "mneia")):
        if better in places:
            low, high = interval(places[better], places[worse])
            print(f"  R@10 of {better} less {worse}: 95% interval {low:+.3f} to {high:+.3f}")


def report(label, ranks):
    recalls = [mean(rank is not None and rank <= k for rank in ranks) for k in (5, 10)]
    reciprocal = mean(1 / rank if rank else 0 for rank in ranks)
    print(f"  {label:<22}R@5 {recalls[0]:.3f}  R@10 {recalls[1]:.3f}  MRR@10 {reciprocal:.3f}")


def interval(ours, theirs):
    """A paired bootstrap over the questions."""
    gains = [bool(a) - bool(b) for a, b in zip(ours, theirs, strict=True)]
    chance = random.Random(1)
    means = sorted(sum(chance.choices(gains, k=len(gains))) / len(gains) for _ in range(2000))
    return means[50], means[-51]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evals", type=Path)
    parser.add_argument("--faq", type=Path)
    parser.add_argument("--model")
    chosen = parser.parse_args()
    if not (chosen.evals or chosen.faq):
        parser.error("give --evals, --faq or both")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MNEIA_HOME"] = scratch
        if chosen.evals:
            score_briefs(chosen.evals)
        if chosen.faq:
            score_search(chosen.faq, chosen.model and semantic.prepare(chosen.model))


if __name__ == "__main__":
    main()
