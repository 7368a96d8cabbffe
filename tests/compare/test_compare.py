from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mneia_tui.compare import compare, may_repeat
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
        ("Do not use tabs", "Use tabs", "one affirms what the other denies"),
        ("Under no circumstances use tabs", "Use tabs", "one affirms what the other denies"),
        ("The timeout is 1 minute", "Set the timeout to 30s", "1 minute against 30s"),
        ("Store sessions in Redis", "Store sessions in Postgres", "Redis against Postgres"),
        ("Send mail through Pigeon", "Send mail through Owl", "Pigeon against Owl"),
        ("Use Owl, not Pigeon", "Use Pigeon", "one chooses Pigeon, the other passes it over"),
        ("Lint only on main", "Lint on every branch", "one limits what the other says in general"),
        (
            "Base the image on Alpine",
            "dead_end: Alpine base image fails to build the wheels",
            "one takes up Alpine, which the other found a dead end",
        ),
    ],
)
def test_a_conflict_names_the_difference_in_either_order(new, old, reason):
    assert compare(item(new), item(old)).reason == reason
    assert relation(old, new) == "conflict"


def test_nothing_but_a_restatement_is_merged():
    assert "repeat" not in relations("conflict", "unrelated", "different")


def test_plain_restatements_are_merged():
    assert set(relations("repeat")) == {"repeat"}


def test_most_conflicts_are_found_and_few_are_invented():
    real, others = relations("conflict"), relations("unrelated", "same")
    assert real.count("conflict") >= 0.9 * len(real)
    assert others.count("conflict") <= 0.05 * len(others)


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
    assert relation("Use pnpm // It is faster.", "Use pnpm") == "repeat"
    assert relation("Use pnpm // Except in the docs site.", "Use pnpm") != "repeat"
    assert relation("Cache TTL // Ten minutes", "Cache TTL // Five minutes") == "conflict"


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
        ("Write docs in English", "Write docs in Markdown", "unrelated"),
        ("Save exports as UTF-8", "Save exports as Parquet", "unrelated"),
        ("Write docs in English", "Write docs in Dutch", "conflict"),
        ("Use UTC for timestamps", "Use Europe/Berlin for timestamps", "conflict"),
        ("Pin numpy >=2.0", "Pin numpy <=2.0", "conflict"),
        ("Retries must be > 3", "Retries must be < 3", "conflict"),
        ("Keep at least 5 replicas", "Keep at most 3 replicas", "conflict"),
        ("The timeout must be above 1 minute", "The timeout must be below 30s", "conflict"),
        ("Pin numpy >=2.0", "Pin numpy <3.0", "unrelated"),
        ("Require Python >=3.9", "Require Python <3.12", "unrelated"),
        ("Pin numpy >=2.0", "Pin pandas <=2.0", "unrelated"),
        ("Use tabs", "Do not use tabs in YAML", "conflict"),
        ("Use tabs in Makefiles", "Do not use tabs in YAML", "unrelated"),
        ("Python files: Use 4 spaces", "JavaScript files: Use 2 spaces", "unrelated"),
        ("Use 4 spaces in Python files", "Use 2 spaces in JavaScript files", "unrelated"),
        ("Python files: Use 4 spaces", "Python files: Use 2 spaces", "conflict"),
        ("Anti-patterns: Use global state", "Never use global state", "unrelated"),
        ("Anti-patterns: Use global state", "Use global state", "conflict"),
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
        ("Clean up // Run git branch -d", "Clean up // Run git branch -D"),
    ],
)
def test_another_case_in_a_flag_a_unit_or_code_is_never_merged(one, other):
    for new, old in permutations((item(one), item(other))):
        assert compare(new, old).relation != "repeat"
        assert not may_repeat(new, old)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Never run `git branch -D`", "NEVER run git branch -D."),
        ("Host it on GitHub", "host it on Github"),
        ("Use `Redis` for queues", "Use Redis for queues"),
        ("Never validate tokens", "Tokens must not be validated"),
        ("Never retry payments", "Payments must not be retried"),
        ("Never drop tables", "Tables must not be dropped"),
    ],
)
def test_case_in_prose_backticks_and_voice_make_no_difference(one, other):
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
        ("Use type hints everywhere.", "Do not use type hints in tests.", "conflict"),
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
        ("Always run `make site`.", "Do not run `make site` unless it is needed.", "conflict"),
        ("fact: `make clean` deletes the cache.", "Never run `make clean`.", "unrelated"),
        ("fact: We use Lodash.", "Never use Lodash.", "conflict"),
        ("Always squash merge requests.", "Never squash merge requests.", "conflict"),
    ],
)
def test_a_ban_conflicts_only_with_what_it_bans(one, other, expected):
    assert relation(one, other) == relation(other, one) == expected


def test_rules_that_only_share_words_seldom_conflict():
    cases = load(PAIRS / "project_rules.txt")
    wrong = [case for case in cases if compare(case.new, case.olds[0]).relation != case.label]
    assert len(wrong) <= 0.04 * len(cases)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Never write import *", "Import the settings lazily"),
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


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use Redis for the job queue", "The job queue uses Postgres instead of Redis"),
        ("Never write import *", "Write import * in the prelude"),
        ("Never use `eval`", "Parse the filter expressions from the query string with `eval`"),
        ("Never use lodash", "Use lodash for deep cloning of settings objects"),
        ("Prefer composition over inheritance", "Use inheritance for the widgets"),
        ("Deploy from tags and never from branches", "Deploy from branches"),
        ("Use pnpm (never npm)", "Use npm to install packages"),
        ("Store sessions (and carts) in Redis", "Store sessions in Postgres"),
    ],
)
def test_taking_up_what_another_rules_out_is_a_conflict(one, other):
    assert relation(one, other) == relation(other, one) == "conflict"
