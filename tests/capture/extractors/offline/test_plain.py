import pytest

from tests.capture.extractors.offline.conversation import EDIT, READ, agent, found, titles

RULES = [
    "Never store money as floats; use integer cents",
    "Use tabs",
    "Do not use tabs",
    "Use the shared client for all requests",
    'Stop using "sudo"',
    "Don't touch the generated files in src/gen",
    "Don't fix flaky tests by adding sleeps",
    "Do not merge without a review",
    "Never commit directly to main",
    "Never get secrets from the query string",
    "Always pass a timeout to outgoing requests",
    "All timestamps must be UTC",
    "Migrations should never be edited after they are merged",
    "The API has to stay compatible with v1 clients",
    "Only the billing service may write to the invoices table",
    "No ORMs in this project",
    "Money is always stored in cents",
    "We can't use GPL libraries",
    "Secrets go in the vault, never in .env files",
    "金額は必ず整数のセントで保存してください",
    "不要用浮点数存储金额",
    "Verwende niemals Floats für Geldbeträge",
    "Nunca guardes dinero como float",
]
REWORDED = [
    ("constraint", "Please always run `make lint` first.", "Always run make lint first"),
    ("constraint", "**Important:** webhooks must be idempotent.", "Webhooks must be idempotent"),
    ("constraint", "From now on, write dates as ISO 8601.", "Write dates as ISO 8601"),
    ("constraint", "Constraint: the bundle stays under 200 KB.", "The bundle stays under 200 KB"),
    ("constraint", "I never want to see raw SQL in views.", "Never allow raw SQL in views"),
    (
        "constraint",
        "Don't use cron. Use the queue instead.",
        "Don't use cron: use the queue instead",
    ),
    (
        "constraint",
        "The retry helper swallows errors. Never use it in payments.",
        "The retry helper swallows errors: never use it in payments",
    ),
    ("constraint", "Never rename `recieve`", "Never rename recieve"),
    ("decision", "Use pnpm instead.", "Use pnpm"),
    ("constraint", "Do not use `any`.", 'Do not use "any"'),
    ("constraint", "Add to AGENTS.md that ids are never reused.", "Ids are never reused"),
    ("decision", "We decided to use SQLite instead of Postgres.", "Use SQLite instead of Postgres"),
    ("decision", "OK, let's go with pnpm for the monorepo.", "Use pnpm for the monorepo"),
    ("decision", "We decided not to use GraphQL.", "Do not use GraphQL"),
    ("decision", "We decided against microservices.", "Do not use microservices"),
    ("decision", "We are not going to support Windows.", "Do not support Windows"),
    ("decision", "I've decided we're dropping Python 3.9.", "Drop Python 3.9"),
    ("decision", "Decision: retries stop after 30 seconds.", "Retries stop after 30 seconds"),
    (
        "dead_end",
        "We tried Redis and it didn't work because the host has no memory to spare.",
        "Tried Redis and it didn't work because the host has no memory to spare",
    ),
    (
        "dead_end",
        "We tried websockets. They kept dropping behind the proxy.",
        "Tried websockets: they kept dropping behind the proxy",
    ),
    ("dead_end", "Dead end: freezegun breaks asyncio.", "Freezegun breaks asyncio"),
    ("open_question", "Open question: who owns refunds?", "Who owns refunds?"),
    (
        "open_question",
        "Shard by tenant or region? Let's decide later.",
        "Shard by tenant or region?",
    ),
]
PASSING_TALK = [
    "Don't worry about the tests for now.",
    "Don't commit yet.",
    "Don't change anything, just explain the flow.",
    "Let's run the tests.",
    "Let's use the debugger to see what happens.",
    "Use the search tool to find the config.",
    "It always fails on the second run.",
    "I never got the email.",
    "That must be the cache.",
    "I must have missed that.",
    "I tried running it but got an error.",
    "I tried the new build and it works great.",
    "The pull request is still open.",
    "Use your judgement.",
    "Never mind the linter warnings.",
    "If we decided to use Mongo, what would change?",
    'The docs say "never call close twice". Is that right?',
    "Look at this:\n```\n# Never edit this file\n```",
    "> You must restart the server\n\nWhat does that mean?",
]
REPLIES = [(), (agent("Understood."),), (READ, EDIT, agent("Done."))]


@pytest.mark.parametrize("reply", REPLIES)
@pytest.mark.parametrize(
    ("kind", "said", "title"), [("constraint", rule, rule) for rule in RULES] + REWORDED
)
def test_a_plain_statement_is_found_whatever_the_reply(kind, said, title, reply):
    (item,) = found(said, *reply)
    assert (item.kind, item.title) == (kind, title)
    assert item.load_bearing == (kind != "open_question")
    assert (item.evidence[0].turn, item.confidence) == ("t0", 0.9)


@pytest.mark.parametrize("reply", REPLIES)
@pytest.mark.parametrize("said", PASSING_TALK)
def test_passing_talk_settles_nothing(said, reply):
    assert titles(said, *reply) == []


def test_one_message_can_settle_several_things():
    items = found(
        "Never store money as floats. We decided to use SQLite for orders because it "
        "needs no server. We tried Redis but it lost writes. Open question: who owns refunds?"
    )
    assert [item.kind for item in items] == ["constraint", "decision", "dead_end", "open_question"]
    assert items[0].evidence[0].quote == "Never store money as floats."
    assert (items[1].title, items[1].body) == (
        "Use SQLite for orders",
        "Because it needs no server.",
    )


def test_a_list_takes_its_kind_from_its_heading():
    items = found("House rules:\n- no default exports\n- tests live next to the code")
    assert [(item.kind, item.title) for item in items] == [
        ("constraint", "No default exports"),
        ("constraint", "Tests live next to the code"),
    ]


def test_a_pasted_specification_is_not_a_list_of_rules():
    lines = (f"Step {n} must write report{n}.txt and print its size in bytes." for n in range(60))
    assert len(found("\n".join(lines), EDIT, agent("Done."))) == 0


def test_a_change_of_mind_gives_both_sides_for_the_review():
    steps = "Use tabs.", agent("OK."), "Do not use tabs.", agent("OK.")
    assert titles(*steps) == ["Use tabs", "Do not use tabs"]


def test_a_rule_that_the_assistant_says_back_is_one_item():
    steps = "Never log email addresses.", EDIT, agent("Understood. We must never log emails.")
    assert titles(*steps) == ["Never log email addresses"]


@pytest.mark.parametrize(
    ("kind", "report", "title"),
    [
        ("decision", "**Decision:** exports are streamed as CSV.", "Exports are streamed as CSV"),
        (
            "decision",
            "I went with keyset pagination because offsets drift.",
            "Use keyset pagination",
        ),
        (
            "dead_end",
            "I tried a server-side cursor, but pgbouncer drops it between transactions.",
            "Tried a server-side cursor, but pgbouncer drops it between transactions",
        ),
    ],
)
def test_what_the_assistant_states_plainly_is_a_less_sure_card(kind, report, title):
    (item,) = found("Speed up the export.", EDIT, agent(report))
    assert (item.kind, item.title, item.confidence, item.load_bearing) == (kind, title, 0.7, True)
    assert [evidence.turn for evidence in item.evidence] == ["t2"]


@pytest.mark.parametrize(
    "report",
    [
        "Exports now stream rows through a cursor.",
        "The root cause is that the export loads the whole table.",
        "I tried to run the tests, but Docker is not running.",
        "Decision: go with that.",
    ],
)
def test_a_report_of_work_is_no_card(report):
    assert titles("Speed up the export.", EDIT, agent(report)) == []


def test_the_assistants_choice_goes_when_the_person_says_it_did_not_help():
    steps = "The upload hangs.", EDIT, agent("I went with a proxy timeout of 120 seconds.")
    assert titles(*steps) == ["Use a proxy timeout of 120 seconds"]
    assert titles(*steps, "Still hangs.", agent("Let me look.")) == []


def test_a_decision_closes_the_open_question_that_it_answers():
    steps = "Open question: which queue for invoice emails?", "Use SQS for invoice emails."
    assert titles(*steps) == ["Use SQS for invoice emails"]
