import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mneia_tui.errors import BadInputError
from mneia_tui.interop.importing import import_paths
from mneia_tui.interop.trajectories import candidates_of
from mneia_tui.memory.db import journal_rows
from mneia_tui.memory.scope import clean
from mneia_tui.memory.verdicts import Verdicts
from tests.commands import run, run_json
from tests.interop.mutations import mutations
from tests.interop.trajectories.runs import COMPACTED, PER_RUN, RAW, decided, save
from tests.memories import PERSON, titles
from tests.terminal import as_person


def found(document):
    return {c.evidence[0].source: (c.kind, c.title) for c in candidates_of(document)}


def test_a_raw_run_gives_its_real_decisions_and_why_it_was_abandoned():
    assert found(RAW) == {
        "decision:traj_raw:chapter:0:event:1": ("decision", "Keep jobs in one table"),
        "decision:traj_raw:chapter:0:event:2": ("decision", "Skip the cache on retries"),
        "finding:traj_raw:chapter:0:event:3": (
            "dead_end",
            "Move the queue to Redis was abandoned: jobs were lost",
        ),
    }
    first = candidates_of(RAW)[0]
    assert first.body == "See ~/shop/jobs.py.\nInstead of: a table each; files (no locking)"
    assert first.evidence[0].at == "2026-01-01T00:00:00.000Z"


def test_a_compacted_file_gives_each_decision_once_with_its_advice():
    assert found(COMPACTED) == {
        "decision:compact_week:0": ("decision", "Sign all webhooks with a rotating key"),
        "decision:compact_week:group:0:1": ("decision", "Ship on Mondays"),
        "reflection:compact_week:convention:0": ("constraint", "Name migrations by date"),
        "reflection:compact_week:lesson:0": ("fact", "Clocks drift in CI"),
        "finding:compact_week:openquestion:1": ("open_question", "Who owns the pager?"),
    }


def test_a_short_choice_keeps_its_question():
    assert found(PER_RUN) == {
        "decision:run_7:0": ("decision", "Which search engine? FTS5"),
        "finding:run_7:learning:0": ("fact", "Stemming helps"),
    }


def test_a_long_choice_is_kept_whole_in_the_body():
    chosen = "Keep " + "every word " * 60 + "of it"
    (candidate,) = candidates_of(
        PER_RUN | {"decisions": [decided(chosen)["raw"]], "retrospective": 0}
    )
    assert (clean(candidate).title[-1], candidate.body) == ("…", chosen)


@settings(max_examples=300)
@given(st.sampled_from([RAW, COMPACTED, PER_RUN]).flatmap(mutations))
def test_an_odd_field_never_gives_a_candidate_that_cannot_be_stored(document):
    assert all(clean(candidate).title for candidate in candidates_of(document))


def test_a_folder_goes_in_is_reviewed_and_comes_out_as_a_valid_graph(store, home):
    root = Path(".agentworkforce/trajectories")
    save(root / "completed/2026-01/traj_raw/trajectory.json", RAW)
    save(root / "completed/again.json", RAW | {"id": "traj_again"})
    save(root / "compacted/week.json", COMPACTED)
    for name in ("index.json", "completed/run.trace.json", "completed/run.compaction.json"):
        save(root / name, PER_RUN)
    save(root / "active/cut.json", {}).write_text('{"id": "traj_')

    imported = run_json("import", ".")
    assert len(imported["items"]) == 8
    assert [refusal["place"] for refusal in imported["refused"]] == [f"{root}/active/cut.json"]
    assert not any(b"/Users/dev" in p.read_bytes() for p in home.rglob("*") if p.is_file())
    dead_end, *others = sorted(store.items(store.queue()), key=lambda item: item.kind != "dead_end")
    assert [said.session for said in dead_end.evidence] == ["traj_raw", "traj_again"]
    assert len(others) == 3

    as_person("confirm", *(item.id for item in others))
    Verdicts(store, PERSON).reject(dead_end.id)
    written = journal_rows.last_seq(store.db)
    assert run_json("import", root)["items"] == []
    assert journal_rows.last_seq(store.db) == written

    run("export", "--format", "markitect", "-o", "graph.json")
    assert run_json("markitect", "validate", "graph.json")["diagnostics"] == []
    nodes = json.loads(Path("graph.json").read_text())["nodes"]
    assert sum("reviewed" in node["policy"]["labels"] for node in nodes) == 3
    assert all("selector" in node["source_spans"][0] for node in nodes)


def test_a_file_from_windows_reads_like_any_other(store):
    Path("run.json").write_bytes(
        json.dumps(PER_RUN, indent=2).replace("\n", "\r\n").encode("utf-16")
    )
    assert "Stemming helps" in titles(store, import_paths(store, [Path("run.json")]).new)


def test_a_folder_without_trajectories_is_named(store):
    save("web/package.json", {"name": "web"})
    with pytest.raises(BadInputError, match="web is a folder with no trajectories"):
        import_paths(store, [Path("web")])
