from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mneia_tui.memory.compare import compare, may_repeat
from mneia_tui.memory.item import KINDS, MAX_BODY, Candidate
from tests.compare.labelled import PAIRS, item, load

CASES = load(PAIRS / "development.txt")
WORDS = sorted({word for case in CASES for word in case.new.title.split()})
GRAMMAR = "not never only all except without instead of use be to from in , ; : and or ` 不 5 per"
titles = st.lists(st.sampled_from(GRAMMAR.split()) | st.sampled_from(WORDS), max_size=9)


def relation(new, old):
    return compare(item(new), item(old)).relation


def relations(*labels):
    return [compare(c.new, c.olds[0]).relation for c in CASES if c.label in labels]


@pytest.mark.parametrize(
    ("new", "old", "reason"),
    [
        ("Do not use tabs", "Use tabs", "one denies the other"),
        ("The timeout is 60 seconds", "The timeout is 30 seconds", "60 against 30"),
        ("Store sessions in Redis", "Store sessions in Postgres", "redis against postgres"),
        ("Use Owl, not Pigeon", "Use Pigeon, not Owl", "owl against pigeon"),
        ("Mail with Owl instead of Pigeon", "We decided to mail with Pigeon", "owl against pigeon"),
        ("Build on Alpine", "dead_end: Build on Alpine", "it was tried, and failed"),
    ],
)
def test_a_conflict_in_nearly_the_same_words_is_found_in_either_order(new, old, reason):
    assert compare(item(new), item(old)).reason == reason
    assert relation(old, new) == "conflict"


def test_nothing_but_a_restatement_is_merged():
    assert "repeat" not in relations("conflict", "unrelated", "different")


def test_few_conflicts_are_invented():
    others = relations("unrelated", "same", "repeat")
    assert others.count("conflict") <= 0.02 * len(others)


def test_items_from_different_pairs_seldom_conflict():
    items = [case.new for case in CASES[::3]]
    found = [compare(new, old).relation for new, old in permutations(items, 2)]
    assert found.count("conflict") < len(found) / 200


def test_a_shared_opening_merges_nothing():
    opening = "The nightly importer must never overwrite rows in the"
    assert relation(f"{opening} orders table", f"{opening} refunds table") == "unrelated"


def test_a_rule_is_not_merged_into_an_observation():
    title = "Deploys go through the pipeline"
    assert relation(f"constraint: {title}", f"fact: {title}") == "unrelated"
    assert relation(f"constraint: {title}", f"decision: {title}") == "repeat"


def test_a_reason_may_be_added_to_a_title_but_not_an_exception():
    assert relation("Use pnpm // Because it is faster.", "Use pnpm") == "repeat"
    assert relation("Use pnpm // Except in the docs site.", "Use pnpm") != "repeat"
    assert relation("Cache TTL // It is 10 minutes", "Cache TTL // It is 5 minutes") == "conflict"


@settings(max_examples=500)
@given(titles, titles, titles, st.sampled_from(KINDS), st.sampled_from(KINDS))
def test_any_two_titles_can_be_compared(shared, ours, theirs, kind, other_kind):
    new = Candidate(kind, " ".join(shared + ours))
    old = Candidate(other_kind, " ".join(theirs + shared))
    found = compare(new, old)
    assert bool(found.reason) == (found.relation != "unrelated")
    assert compare(new, new).relation == "repeat"
    assert not (found.relation == "conflict" and may_repeat(new, old))


@pytest.mark.parametrize("unit", ["a-", "not ", "1,", "`", "use x; ", "不", "9", "."])
def test_a_body_of_the_largest_size_is_compared(unit):
    body = (unit * MAX_BODY)[: MAX_BODY - 10]
    new, old = (Candidate("fact", "A title", f"{body} {end}") for end in ("red", "blue"))
    assert compare(new, old).relation != "repeat"


@pytest.mark.parametrize(
    ("new", "old", "expected"),
    [
        ("Use UTC for timestamps", "Use ISO 8601 for timestamps", "unrelated"),
        ("Write docs in English", "Write docs in Dutch", "conflict"),
        ("Use UTC for timestamps", "Use Europe/Berlin for timestamps", "conflict"),
        ("Free plans get 3 projects", "Free plans get 5 members", "unrelated"),
        ("The timeout is 60 seconds", "The timeout is 1 minute", "unrelated"),
        ("Pin numpy >=2.0", "Pin numpy <3.0", "unrelated"),
        ("Require Python >=3.9", "Require Python <3.12", "unrelated"),
        ("Pin numpy >=2.0", "Pin pandas <=2.0", "unrelated"),
        ("Use tabs in Makefiles", "Do not use tabs in YAML", "unrelated"),
        ("Python files: Use 4 spaces", "JavaScript files: Use 2 spaces", "unrelated"),
        ("Use 4 spaces in Python files", "Use 2 spaces in JavaScript files", "unrelated"),
        ("Python files: Use 4 spaces", "Python files: Use 2 spaces", "conflict"),
        ("Anti-patterns: Use global state", "Never use global state", "unrelated"),
    ],
)
def test_aspects_bounds_and_scopes_are_told_apart(new, old, expected):
    assert relation(new, old) == relation(old, new) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Never run `git branch -d`", "Never run `git branch -D`"),
        ("Never run git branch -d", "Never run git branch -D."),
        ("Pass -d, not -D", "Pass -D, not -d"),
        ("Cap uploads at 10 Mb", "Cap uploads at 10 MB"),
        ("Cap uploads at 10Mb", "Cap uploads at 10 MB"),
        ("Give each pod 500m", "Give each pod 500M"),
        ("Never use `any`", "Never use `Any`"),
        ("Never use any", "Never use `Any`"),
        ("Name it userId", "Name it userID"),
        ("Run `git add .`", "Run `git add`"),
        ("Change the A record", "Change the record"),
        ("Back up to Glacier", "Keep backups in Azure"),
        ("Clean up // Run git branch -d", "Clean up // Run git branch -D"),
    ],
)
def test_another_flag_unit_name_or_piece_of_code_is_never_merged(one, other):
    for new, old in permutations((item(one), item(other))):
        assert compare(new, old).relation != "repeat"
        assert not may_repeat(new, old)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Never run `git branch -D`", "NEVER run git branch -D."),
        ("Host it on GitHub", "host it on Github"),
        ("Use `Redis` for queues", "Use Redis for queues"),
    ],
)
def test_case_in_prose_and_backticks_make_no_difference(one, other):
    assert relation(one, other) == relation(other, one) == "repeat"


def test_verbs_that_only_share_a_stem_are_not_merged():
    assert relation("Authorize releases", "Author releases") == "unrelated"
    assert relation("Releases are authorized", "Author releases") == "unrelated"


@pytest.mark.parametrize(
    "body",
    [
        "Except in unit tests.",
        "Unit tests may.",
        "Not in unit tests.",
        "In integration tests.",
        "This does not apply to scripts.",
        "Use a real one instead.",
        "Sauf dans les tests unitaires.",
        "Кроме модульных тестов.",
    ],
)
def test_a_body_that_says_more_is_no_repeat_of_the_bare_title(body):
    assert relation(f"Never mock the database // {body}", "Never mock the database") == "unrelated"


def test_a_model_may_merge_a_paraphrase_but_not_an_exception():
    old = item("Never mock the database")
    assert may_repeat(item("Do not fake the database"), old)
    assert not may_repeat(item("Never mock the database // Except in unit tests."), old)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Use type hints everywhere.", "Do not use `Any` in type hints.", "unrelated"),
        ("Use type hints everywhere.", "Do not use Any in type hints.", "unrelated"),
        ("Use `git branch -d`.", "Never use `git branch -D`.", "unrelated"),
        (
            "fact: The preview needs the output of `make site`.",
            "constraint: Do not run `make site` unless it is needed.",
            "unrelated",
        ),
        (
            "The preview needs the output of make site.",
            "Do not run make site unless it is needed.",
            "unrelated",
        ),
        ("fact: `make clean` deletes the cache.", "Never run `make clean`.", "unrelated"),
        ("Always squash merge requests.", "Never squash merge requests.", "conflict"),
    ],
)
def test_a_ban_conflicts_only_with_what_it_bans(one, other, expected):
    assert relation(one, other) == relation(other, one) == expected


def test_rules_that_only_share_words_do_not_conflict():
    cases = load(PAIRS / "project_rules.txt")
    compatible = [case for case in cases if case.label == "unrelated"]
    assert {compare(case.new, case.olds[0]).relation for case in compatible} == {"unrelated"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Never write import *", "Import the settings lazily"),
        (
            "Use `undefined`, not `void`, in hook return unions.",
            "The linter warns on `void` in union types; use `undefined`.",
        ),
        (
            "`make test` fails when DB_URL is unset, since its e2e test needs a database.",
            "`make test` fails unless DB_URL is set, because its e2e test needs it.",
        ),
        ("Avoid DELETE", "Show deleted drafts in grey"),
        ("Put helpers (dates, money) in utils.py, not this module", "Give each module a docstring"),
        ("Read the port from the config, not its name", "Name each worker after its queue"),
        ("Prefer fixtures over global state", "Global options come first"),
        ("Write a public guide, not an internal memo", "Prefix internal routes with an underscore"),
        ("If you are not linting, you are behind", "Lint the templates"),
        ("Call `warn()` for slow queries", "Do not pass the query: `warn(id)` not `warn(sql)`"),
        ("Linting needs no network", "The gate covers linting, types, audits and the network"),
        ("Depend on the SDK and never on the admin app", "The admin app is written in Elm"),
        ("Needs no [daemon](daemon.md)", "Each night [a daemon](jobs.md) prunes stale exports"),
        ("All changes must be reviewed", "The weekly review is the only audit of vendor licences"),
        ("The probe always exits 0", "Unattended imports of large archives exit 2 unless forced"),
    ],
)
def test_a_word_in_common_is_no_conflict(one, other):
    assert relation(one, other) == relation(other, one) == "unrelated"


def test_a_comma_can_change_what_is_banned():
    assert relation("Do not deploy and test", "Do not deploy, and test") == "unrelated"
