"""Score the offline extractor: `python -m tests.bench.score_extraction DATA_FOLDER`.

Each session goes through a real checkpoint into a store of its own.
"""

import argparse
import os
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median

from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.capture.extractors.offline import OfflineExtractor
from mneia_tui.memory.bind import bind
from mneia_tui.memory.store import Store
from mneia_tui.transcripts.reader import read_transcript
from tests.bench import labelled_sessions as labelled

_COLUMNS = (
    "Sessions",
    "Cards",
    "Card precision",
    "Must-have recall",
    "Precision",
    "Median cards",
    "Items from empty sessions",
)


def captured(session, *, piecemeal=False):
    """The live items after checkpointing a session: once, or before each of its prompts too."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, MNEIA_HOME=os.path.join(scratch, "home"))
        project, copy = Path(scratch, "shop"), Path(scratch, session.path.name)
        project.mkdir()
        bind(project)
        lines = session.path.read_bytes().split(b"\n")
        with Store.open(project) as store:
            for stop in [*(_stops(session.path) if piecemeal else ()), len(lines)]:
                copy.write_bytes(b"\n".join(lines[:stop]) + b"\n")
                checkpoint(store, copy, extractor=OfflineExtractor())
            return store.items(store.ids())


def _stops(path):
    turns = read_transcript(path).turns
    prompts = [t.line for t in turns[1:] if t.role == "user" and t.form == "message" and t.line]
    return sorted({line - 1 for line in prompts})


def figures(results):
    """One row of the table, from (session, items) pairs."""
    total, cards = Counter(), []
    for session, items in results:
        asked = [item for item in items if item.needs_review]
        paired = labelled.pair_off(asked, session.labels).values()
        cards.append(len(asked))
        total.update(
            items=len(items),
            hit=len(labelled.pair_off(items, session.labels)),
            cards=len(asked),
            cards_hit=len(paired),
            must=sum(label.must for label in session.labels),
            must_hit=sum(label.must for label in paired),
            empty=0 if session.labels else len(items),
        )
    shares = (("cards_hit", "cards"), ("must_hit", "must"), ("hit", "items"))
    rates = [f"{total[part] / max(total[whole], 1):.2f}" for part, whole in shares]
    return [len(results), total["cards"], *rates, f"{median(cards):g}", total["empty"]]


def show(results):
    for session, items in results:
        print(f"\n{session.path.name}")
        paired = labelled.pair_off(items, session.labels)
        for place, item in enumerate(items):
            verdict, card = "hit" if place in paired else "noise", "card" * item.needs_review
            print(f"  {verdict:<6}{card:<5}{item.confidence:<5}{item.kind:<14}{item.title}")
        for label in session.labels:
            if label.must and label not in paired.values():
                print(f"  MISS  {label.statement}")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds transcripts/ and labels.jsonl")
    parser.add_argument("--show", action="store_true", help="list every item and every miss")
    given = parser.parse_args(arguments)
    if not (given.folder / "labels.jsonl").is_file():
        parser.error(f"{given.folder} has no labels.jsonl.")
    sessions = labelled.load(given.folder)
    rows = {
        "One checkpoint": [(session, captured(session)) for session in sessions],
        "A checkpoint after every reply": [(s, captured(s, piecemeal=True)) for s in sessions],
    }
    if given.show:
        show(rows["One checkpoint"])
    print(f"\n| | {' | '.join(_COLUMNS)} |\n|{'---|' * (len(_COLUMNS) + 1)}")
    for name, results in rows.items():
        print(f"| {name} | {' | '.join(map(str, figures(results)))} |")


if __name__ == "__main__":
    main()
