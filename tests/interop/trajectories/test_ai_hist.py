import gzip
import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mneia_tui.errors import BadInputError
from mneia_tui.interop.importing import import_paths
from tests.interop.trajectories.runs import COMPACTED, PER_RUN, RAW, save
from tests.memories import titles

RULE = "Never store money as floats in this repo."
FLAT = (
    "run_7\nshop\ncompleted\nPick a search engine\nWhich search engine?\nFTS5\nNo server.\nSolr\n"
    "Chose.\nMeasured\n0.8\nStemming helps"
)


def said(prompt, project="/home/dev/shop", source="claude", session="s1"):
    row = {"source": source, "session_id": session, "project": project, "prompt": prompt}
    return row | {"timestamp_ms": 1767225600000}


def stored(document, path="gone.json"):
    is_compacted = document.get("type") == "compacted"
    return {
        "id": document["id"],
        "project_id": document.get("projectId"),
        "task_title": document.get("task", {}).get("title"),
        "status": document.get("status"),
        "decisions_json": json.dumps(document.get("decisions", [])),
        "retrospective_json": json.dumps(document if is_compacted else document["retrospective"]),
        "path": str(path),
    }


def database(**tables):
    path = Path("ai history #1.db")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA journal_mode = WAL")
        for name, rows in tables.items():
            db.execute(f"CREATE TABLE {name} ({', '.join(rows[0])})")
            db.executemany(f"INSERT INTO {name} VALUES (:{', :'.join(rows[0])})", rows)
    return path


def imported(store, path):
    return set(titles(store, import_paths(store, [path]).new))


def test_a_database_gives_what_its_files_would(store):
    others = PER_RUN | {"id": "run_8", "projectId": "blog", "decisions": []}
    others["retrospective"] = {"learnings": ["Posts need dates"]}
    raw = save("raw.json", RAW)
    runs = [stored(RAW, raw.resolve()), stored(COMPACTED), stored(PER_RUN), stored(others)]
    path = database(trajectories=runs, history=[said(FLAT, "shop", "trajectory", "run_7")])
    before = path.read_bytes()
    assert len(imported(store, path)) == 10
    assert path.read_bytes() == before
    for again in (path, raw, save("c.json", COMPACTED), save("p.json", PER_RUN)):
        assert imported(store, again) == set()


@pytest.mark.parametrize("form", ["jsonl", "gz", "sqlite"])
def test_an_export_gives_runs_and_what_was_laid_down_in_this_project(store, form):
    rows = [
        said(FLAT, "shop", "trajectory", "run_7"),
        said(RULE),
        said("Could you run the tests again?"),
        said("Never use semicolons in this repo.", "/home/dev/blog", session="s2"),
        said("Never merge on Fridays in this repo.", source="relay"),
    ]
    lines = "".join(f"{json.dumps(row)}\n\n" for row in rows).encode()
    path = Path(f"export.{form}")
    path.write_bytes(gzip.compress(lines) if form == "gz" else lines)
    path = database(history=rows) if form == "sqlite" else path
    choice, learning, rule = store.items(import_paths(store, [path]).new)
    assert (choice.title, choice.body) == ("Which search engine? FTS5", "No server.")
    assert learning.title == "Stemming helps"
    assert (rule.kind, rule.evidence[0].speaker) == ("constraint", "user")
    digest = hashlib.sha256(RULE.encode()).hexdigest()[:16]
    assert rule.evidence[0].source == f"{path}#prompt:1767225600000:{digest}"
    assert imported(store, path) == set()


def test_prompts_of_several_other_projects_are_left_out_and_named(store):
    path = database(history=[said(RULE, "blog"), said(RULE, "wiki")])
    done = import_paths(store, [path])
    assert done.new == []
    assert "several projects" in done.refused[0].message


def test_a_damaged_line_is_named_and_the_rest_kept(store):
    Path("export.jsonl").write_text(f"// from the laptop\n{json.dumps(said(RULE))}\n")
    done = import_paths(store, [Path("export.jsonl")])
    assert (len(done.new), [refusal.place for refusal in done.refused]) == (1, ["line 1"])


def test_what_is_not_ai_hists_is_refused(store):
    Path("cut.db").write_bytes(b"SQLite format 3\0" + b"x" * 200)
    Path("cut.gz").write_bytes(gzip.compress(json.dumps(said(RULE)).encode())[:-12])
    for path in (database(orders=[{"id": 1}]), Path("cut.db"), Path("cut.gz")):
        with pytest.raises(BadInputError, match=path.name):
            import_paths(store, [path])
