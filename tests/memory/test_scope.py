"""An item's scope: what is accepted, who may set a guard, and how scopes compare."""

import json
from dataclasses import replace

import pytest

from mneia_tui.capture import direct
from mneia_tui.capture.inputs import parse_items
from mneia_tui.errors import BadInputError, RefusedError
from mneia_tui.interop.exporting import EXPORTERS
from mneia_tui.memory import entries
from mneia_tui.memory.bind import bind
from mneia_tui.memory.item import Wording
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.scope import can_meet, clean
from mneia_tui.memory.store import Store
from mneia_tui.memory.verdicts import Verdicts, merge_items
from mneia_tui.review import card, phrases
from tests.commands import git, run, run_json
from tests.memories import PERSON, SCRIPT, propose

RULE = Wording("constraint", "Never run the migrations by hand", load_bearing=True)
GUARDED = replace(RULE, commands=("alembic upgrade",), guard=True)


def add(store, wording=RULE, by=PERSON, **fields):
    return direct.add(store, by, replace(wording, **fields)).item


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("./src/billing/", ["src/billing/"]),
        (r"src\billing\*.py", ["src/billing/*.py"]),
        (r".\src\money.py", ["src/money.py"]),
        (r"app/\[id\]/page.tsx", [r"app/\[id\]/page.tsx"]),
        ("/Makefile", ["/Makefile"]),
        (".github/**", [".github/**"]),
        ("web/*.{ts,tsx}", ["web/*.ts", "web/*.tsx"]),
        (".", ["**"]),
        (" ", []),
    ],
)
def test_a_path_is_kept_in_one_spelling(typed, kept):
    assert list(clean(replace(RULE, paths=(typed,))).paths) == kept


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"paths": "src/**"}, "Give a list"),
        ({"commands": [1]}, "not a list of texts"),
        ({"paths": [r"C:\shop\src"]}, "not a path inside"),
        ({"paths": ["../other/**"]}, "not a path inside"),
        ({"paths": ["~/notes"]}, "not a path inside"),
        ({"paths": ["!docs/**"]}, "no file would match"),
        ({"paths": [f"f{n}" for n in range(51)]}, "limit is 50"),
        ({"paths": ["{a,b}" * 40]}, "limit is 50"),
        ({"commands": ["x" * 301]}, "limit is 300"),
        ({"paths": ["“src/**”"]}, "curly quotes"),
        ({"on_branch": "release/*"}, "not a branch"),
        ({"expires": "Friday"}, "not a date"),
        ({"expires": "2027-02-30"}, "not a date"),
        ({"expires": "20270131"}, "not a date"),
    ],
)
def test_a_bad_scope_is_refused_with_its_cause(fields, said):
    with pytest.raises(BadInputError) as refusal:
        parse_items([RULE.to_json() | fields])
    assert said in f"{refusal.value.message} {refusal.value.fix}"


def test_the_flags_set_and_clear_each_part(store):
    flags = ["--path", "db/**", "--path", "*.sql", "--command", "alembic  upgrade"]
    flags += ["--on-branch", "next", "--expires", "2099-01-31", "--personal"]
    (added,) = run_json("add", RULE.title, "--kind", "constraint", *flags)["items"]
    assert phrases.scope(Wording.from_json(added)) == (
        "Told when an agent touches db/**, *.sql or runs `alembic upgrade`, "
        "on the branch next, through 2099-01-31, in all your projects"
    )
    cleared = ["--path", "", "--command", "", "--on-branch", "", "--expires", "", "--no-personal"]
    run("edit", added["id"], *cleared)
    assert store.get(added["id"]).wording == RULE


def test_a_scripts_change_of_scope_waits_for_the_person(store):
    item = add(store)
    assert run_json("edit", item.id, "--path", "db/**")["outcomes"] == ["referred"]
    assert store.get(item.id).paths == ()
    Verdicts(store, PERSON).choose(store.queue()[0], "new")
    assert "Replaced" not in run("brief").stdout


def test_only_a_person_sets_a_guard_and_only_where_it_can_hold(store):
    with pytest.raises(RefusedError):
        add(store, GUARDED, SCRIPT)
    with pytest.raises(BadInputError):
        add(store, GUARDED, commands=())
    assert 'Ignored "guard"' in parse_items([GUARDED.to_json()]).warnings[0]
    proposed = propose(store, **GUARDED.to_json())
    assert not Verdicts(store, PERSON).confirm(proposed.id).item.guard
    assert Verdicts(store, PERSON).edit(proposed.id, GUARDED).item.guard
    assert not Verdicts(store, PERSON).edit(proposed.id, replace(GUARDED, commands=())).item.guard


def test_a_scripts_edit_neither_carries_a_guard_nor_lifts_one(store):
    item = add(store, GUARDED)
    for wish in (replace(GUARDED, commands=("git",)), replace(GUARDED, guard=False)):
        assert not Verdicts(store, SCRIPT).edit(item.id, wish).item.guard
    assert store.get(item.id).guard


@pytest.mark.parametrize(("actor", "origin"), [(SCRIPT, None), (PERSON, "team")])
def test_replay_ignores_a_guard_that_no_person_set_here(store, actor, origin):
    item = add(store, GUARDED, SCRIPT, guard=False)
    last = store.history(item.id).heads[0]
    data = last.data | {"guard": True, "after": [last.id]}
    store.record(Entry(entries.EDITED, actor, data, last.text, item=item.id, origin=origin))
    assert not store.get(item.id).guard


@pytest.mark.parametrize("format", ["json", "markitect"])
def test_an_export_carries_the_scope_but_no_guard(store, tmp_path, format):
    item = add(store, GUARDED, paths=("db/**",), on_branch="next", expires="2099-01-31")
    (export := tmp_path / "export.json").write_text(EXPORTERS[format](store))
    git("init", "-q", str(other := tmp_path / "other"))
    with Store(bind(other)) as restored:
        run("import", export, cwd=other)
        (copy,) = restored.items(restored.ids())
    assert copy.wording == replace(item.wording, guard=False)


@pytest.mark.parametrize(
    ("one", "other", "meet"),
    [
        ("*.go", "*.py", False),
        ("web/**", "api/**", False),
        ("src/api", "src/api_v2/**", False),
        ("src/**/*.go", "**/*_test.py", False),
        ("src/a.py", "src/b.py", False),
        ("src/**", "src/billing/money.py", True),
        ("*.py", "web/**", True),
        ("tests", "api/**", True),
        ("*.ts", "*.d.ts", True),
        ("*.[ch]", "*.c", True),
        ("chart.js", "*.css", True),
        ("**/api/**", "web/**", True),
        ("src/a*", "src/ab/**", True),
    ],
)
def test_paths_meet_unless_they_plainly_cannot(one, other, meet):
    pair = [replace(RULE, paths=(glob,)) for glob in (one, other)]
    assert can_meet(*pair) == can_meet(*pair[::-1]) == meet


@pytest.mark.parametrize(
    ("first", "second", "meet"),
    [
        ({"paths": ("*.go",)}, {"paths": ["*.py"]}, False),
        ({"on_branch": "v1"}, {"on_branch": "v2"}, False),
        ({"expires": "2001-01-01"}, {}, False),
        ({"paths": ("*.go",)}, {}, True),
    ],
)
def test_items_that_cannot_meet_are_neither_rivals_nor_repeats(store, first, second, meet):
    old = add(store, title="Always indent with tabs", **first)
    assert (propose(store, old.title, **second).id == old.id) == meet
    assert (old.id in propose(store, "Never indent with tabs", **second).conflicts_with) == meet


def test_a_repeat_widens_a_candidate(store):
    first = propose(store, RULE.title, commands=["alembic upgrade"])
    again = propose(store, RULE.title, commands=["flask db"])
    assert (again.id, again.commands) == (first.id, ("alembic upgrade", "flask db"))


def test_a_repeat_with_a_wider_scope_asks_the_person_once(store):
    item = add(store, paths=("db/old/**",))
    card = propose(store, RULE.title, paths=["db/**"])
    assert (card.supersedes, card.paths) == (item.id, ("db/old/**", "db/**"))
    assert propose(store, RULE.title, paths=["db/**"]).id == card.id
    Verdicts(store, PERSON).choose(card.id, "old")
    propose(store, RULE.title, paths=["db/**"])
    assert (store.queue(), store.get(item.id).paths) == ([], ("db/old/**",))


def test_adding_it_again_for_another_command_keeps_both(store):
    add(store, GUARDED)
    item = add(store, commands=("flask db",))
    assert (item.commands, item.guard) == (("alembic upgrade", "flask db"), True)


def test_the_choices_end_with_everywhere(store):
    item = add(store, paths=("db/old/seed.sql",), on_branch="next")
    assert [(one.paths, one.on_branch) for one in card.scope_choices(store, item)] == [
        (("db/old/seed.sql",), "next"),
        (("db/old/**",), "next"),
        ((), "next"),
        ((), None),
    ]


@pytest.mark.parametrize("line", [{"guard": True}, {"paths": "db"}, {"expires": "soon"}, "{"])
def test_a_line_that_is_no_sound_scope_stays_in_the_body(line):
    wording = replace(RULE, body=f"Why.\n\nmneia-scope: {json.dumps(line)}")
    assert clean(wording) == wording


def test_a_merge_keeps_both_scopes_and_takes_in_no_personal_item(store):
    go, python = add(store, paths=("*.go",)), add(store, paths=("*.py",))
    own = add(store, title="Answer briefly", personal=True)
    verdicts = Verdicts(store, PERSON)
    with pytest.raises(RefusedError):
        merge_items(verdicts, go.id, [own.id])
    assert merge_items(verdicts, go.id, [python.id]).item.paths == ("*.go", "*.py")
    verdicts.undo()
    assert store.get(go.id).paths == ("*.go",)


def test_a_leading_slash_is_the_repositorys_root(repo):
    (item,) = parse_items([RULE.to_json() | {"paths": ["/lib/**", "/home/**"]}]).candidates
    assert item.paths == ("/lib/**", "/home/**")
    with pytest.raises(BadInputError, match="not a path inside"):
        parse_items([RULE.to_json() | {"paths": [f"{repo}/src/**"]}])
