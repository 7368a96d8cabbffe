"""Score the offline comparison: `python -m tests.bench.score_conflicts [DATA_FOLDER]`.

DATA_FOLDER holds the hosted Mneia's `contradiction-cases.json`, itself or in `mneia-evals/`.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from mneia_tui.memory.compare import compare
from mneia_tui.memory.item import Candidate
from tests.compare.labelled import PAIRS, Case, load

_HOSTED_LABELS = {"contradiction": "conflict", "duplicate": "repeat", "novel": "unrelated"}


def hosted_cases(path):
    def candidate(entry):
        return Candidate(entry["kind"], entry["title"], entry["body"] or "")

    return [
        Case(
            _HOSTED_LABELS[case["expected"]],
            candidate(case["candidate"]),
            tuple(map(candidate, case["existing"])),
        )
        for case in json.loads(path.read_text(encoding="utf-8"))["cases"]
    ]


def verdict(case):
    """Against several items, a repeat of any merges, and else a conflict with any is a conflict."""
    relations = {compare(case.new, old).relation for old in case.olds}
    return next((found for found in ("repeat", "conflict") if found in relations), "unrelated")


def row(name, cases):
    counts = Counter((case.label, verdict(case)) for case in cases)

    def total(labels=None, found=None):
        return sum(
            number
            for (label, said), number in counts.items()
            if (not labels or label in labels) and found in (None, said)
        )

    right = counts["conflict", "conflict"]
    real = total(["conflict"])
    flagged = total(found="conflict") - counts["different", "conflict"]
    merged = total(["repeat", "same"], "repeat")
    cells = (
        name,
        len(cases),
        f"{right}/{flagged}",
        f"{right}/{real}",
        f"{2 * right / max(real + flagged, 1):.2f}",
        f"{merged}/{total(['repeat', 'same'])}",
        total(found="repeat") - merged,
    )
    return f"| {' | '.join(map(str, cells))} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_folder", nargs="?", type=Path)
    folder = parser.parse_args().data_folder
    sets = {path.stem.replace("_", " "): load(path) for path in sorted(PAIRS.glob("*.txt"))}
    if folder:
        if not (path := next(folder.rglob("contradiction-cases.json"), None)):
            parser.error(f"there is no contradiction-cases.json in {folder}")
        sets["hosted Mneia's cases"] = hosted_cases(path)
    print("| Set | Cases | Precision | Recall | F1 | Repeats merged | Wrongly merged |")
    print("|---|---|---|---|---|---|---|")
    for name, cases in sets.items():
        print(row(name, cases))


if __name__ == "__main__":
    main()
