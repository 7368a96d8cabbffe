"""The way people really type, through a real checkpoint."""

import pytest

READ = ("tool", "cat src/shop.py", "def shop(): ...", False)
STATED = {
    "constraint": {
        "from now on run ruff before you commit": "Run ruff before you commit",
        "dont ever force push to release branches": "Don't ever force push to release branches",
        "the public api cant change, customers depend on it": "The public api can't change",
        "keep in mind we have to support safari 15": "Support safari 15",
        "please stop adding docstrings to tests": "Stop adding docstrings to tests",
        "we don't do default exports": "We don't do default exports",
        "indent with tabs please, thats the convention here": "Indent with tabs",
        "on staging we should never send real email": "On staging, never send real email",
        "Never write code that throws strings": "Never write code that throws strings",
        "JWT claims must be checked on the server": "JWT claims must be checked on the server",
        "dont mock the db. use the real one": "Don't mock the db: use the real one",
    },
    "decision": {
        "let's go with zod for validation, yup is too clunky": "Use zod for validation",
        "hey! I talked to the team and we're gonna stick with REST": "Stick with REST",
        "after sleeping on it I think we go with the monorepo": "Use the monorepo",
        "the team agreed to drop IE11 support": "Drop IE11 support",
        "we'll be using stripe checkout for payments": "Use stripe checkout for payments",
    },
    "dead_end": {
        "the connection pool didnt work, reverting": "The connection pool didn't work",
        "nope, the debounce didn't fix it. rolling that back": "The debounce didn't fix it",
        "tried a 4g heap, still OOMs": "Tried a 4g heap, still OOMs",
        "sharding by user id was a mistake": "Sharding by user id was a mistake",
        "gave up on wasm, the bundle was 9mb": "Gave up on wasm, the bundle was 9mb",
    },
    "open_question": {
        "TBD whether we bill per seat": "Whether we bill per seat",
        "not sure yet if we need multi region, park that for now": "Whether we need multi region",
        "we still need to figure out how to refund gift cards": "How to refund gift cards",
        "jury's still out on whether we keep the admin": "Whether we keep the admin",
        "open question for the team: do we backfill orders?": "Do we backfill orders?",
    },
}
SETTLES_NOTHING = [
    "if we went with mongo we'd never need migrations right",
    "suppose we never validated the input",
    "use port 3001 for now, 3000 is taken on my machine",
    "don't run the full suite, it takes forever. just the auth tests",
    "use the screenshot I attached as reference",
    "use gh to open the PR",
    "go with whatever you think is best",
    "let's go with your suggestion",
    "switch to the main branch and pull",
    "let's switch gears and look at the login page",
    "change the error text to: password must be at least 8 characters",
    "remove the console.logs, don't need them anymore",
    "I must be going crazy, where is the config",
    "the tests must be failing because of the timezone",
    "I tried logging in but nothing happens",
    "I looked at your change but it's not right",
    "your fix didn't help",
    "use the admin account to check the invoice page",
    "don't restart the worker, I'll do that myself",
    "create a report that must list every overdue invoice",
    "the dropdown doesn't work: nothing opens",
    "nah doesn't matter, skip it",
]


@pytest.mark.parametrize(
    ("kind", "said", "title"),
    [(kind, said, title) for kind, cases in STATED.items() for said, title in cases.items()],
)
def test_a_casual_statement_is_found_and_titled(read, kind, said, title):
    (item,) = read([("user", said), READ, ("assistant", "Done.")])
    assert (item.kind, item.title, item.evidence[0].speaker) == (kind, title, "user")


@pytest.mark.parametrize("said", SETTLES_NOTHING)
@pytest.mark.parametrize("reply", [[("assistant", "OK.")], [READ, ("assistant", "Let me look.")]])
def test_casual_talk_settles_nothing(read, said, reply):
    assert not read([("user", said), *reply])


@pytest.mark.parametrize("reply", ["ok, I'll think about it", "ok interesting", "ok thanks"])
def test_a_polite_ok_adopts_nothing(read, reply):
    advice = "It could be. We should use Redis only if you need shared state."
    assert not read([("user", "is redis a good fit"), ("assistant", advice), ("user", reply)])


def test_advice_after_a_casual_remark_is_the_assistants(read):
    advice = "Got it. Then never keep state in module globals."
    items = read([("user", "we run everything on lambda btw"), ("assistant", advice)])
    assert {item.title: item.evidence[0].speaker for item in items} == {
        "We run everything on lambda": "user",
        "Never keep state in module globals": "assistant",
    }


@pytest.mark.parametrize(
    ("later", "left"),
    [
        ("oh nvm uploads work, i was on the wrong vpn", 0),
        ("false alarm, uploads were fine all along", 0),
        ("ignore what I said about uploads, I was looking at an old build", 0),
        ("great, uploads work fine now", 1),
    ],
)
def test_a_false_alarm_takes_a_dead_end_back_and_a_fix_does_not(read, later, left):
    tried = "I tried signed URLs for uploads, but the bucket denies writes from the app role."
    assert len(read([("user", "uploads are broken"), READ, ("assistant", tried)])) == 1
    assert len(read([("user", later), ("assistant", "OK.")])) == left


@pytest.mark.parametrize(
    "pasted",
    [
        "CI says: lockfile must not be modified in frozen mode",
        "the linter keeps saying imports must be sorted, fix it",
        "here's the output\nrow 3: value must not be null\nrow 9: value must not be null",
        "psql:schema.sql:14: ERROR: id must not be null\nDETAIL: rows must never be empty",
    ],
)
def test_what_a_program_demands_is_no_rule(read, pasted):
    assert not read([("user", pasted), READ, ("assistant", "Let me look.")])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("always squash merge", "we no longer squash merge"),
        ("lets use npm for this project", "changed my mind, no npm, use pnpm"),
        ("indent with tabs, thats our convention", "stop using tabs"),
    ],
)
def test_after_a_change_of_mind_only_the_later_statement_is_asked(read, first, second):
    items = read([("user", first), ("assistant", "OK."), ("user", second), ("assistant", "OK.")])
    assert [(item.evidence[0].quote, item.needs_review) for item in items] == [(second, True)]
