"""A small shop's week: rules and notes, and sessions that were told, held, cited and read."""

from mneia_tui import clients
from mneia_tui.base import clock
from mneia_tui.capture import direct, failures
from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.capture.look_back import look_back
from mneia_tui.errors import ExtractorError
from mneia_tui.hooks import background, dispatch
from mneia_tui.hooks.event import Event
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.item import Wording
from mneia_tui.memory.verdicts import Verdicts
from mneia_tui.team import sharing
from tests.capture.sessions import write_session
from tests.memories import propose

YOU = Actor("you", "app")
RULES = {
    "Never store money as floats": {"paths": ("src/billing/**",)},
    "Never log card numbers": {},
    "Note each feature in CHANGELOG.md": {"commands": ("git commit",)},
    "Answer briefly": {"personal": True},
    "Never force-push": {"commands": ("git push --force",), "guard": True, "ask": True},
    "Use pnpm, never npm": {"commands": ("npm install",), "guard": True},
}
NOTES = {
    "The refund test mocks the whole ledger": "tests/test_refunds.py",
    "Tax rounds per line, not per order": "src/billing/**",
    "Invoices are numbered by the database": "src/billing/**",
    "Prices change together with their seeds": "db/seeds/**",
    "The admin pages skip the cache": "src/admin/**",
    "Old exports keep the 2019 columns": "src/legacy/**",
    "The CSV importer expects Latin-1": "src/legacy/**",
    "Mail templates are built, never edited": "mail/**",
}
TASKS = ("Add partial refunds", "Fix the VAT on gift cards", "Upgrade the checkout's packages")
TRAP = [
    ("tool", "pytest", "OperationalError: connection refused", True),
    ("tool", "make db", "", False),
    ("tool", "pytest", "4 passed", False),
]


def live_a_week(store, shop, patch, now):
    def at(days, minutes=0):
        moment = clock.to_stamp(clock.to_seconds(now) - days * clock.DAY - (60 - minutes) * 60)
        patch.setenv("MNEIA_NOW", moment)
        return moment

    def transcript(name, turns, start):
        path = shop.parent / f"{name}.jsonl"
        return write_session(path, turns, session=name, cwd=shop, start=start)

    def fire(hook, session, **fields):
        background.note_chores(store.binding)
        fields |= {"session_id": session, "cwd": str(shop)}
        dispatch.answer(hook, Event(clients.named("claude-code"), fields))

    (shop / "src/billing").mkdir(parents=True, exist_ok=True)
    (shop / "src/billing/tax.py").touch()
    past = [transcript(f"past{n}", [("user", "Mend it"), *TRAP], at(20 + n)) for n in range(3)]
    at(10)
    Verdicts(store, YOU).confirm(*look_back(store, past).new)
    for title, path in NOTES.items():
        propose(store, title, "fact", paths=[path])
    rules = [
        direct.add(store, YOU, Wording("constraint", title, **scope)).item
        for title, scope in RULES.items()
    ]
    sharing.share(store, [rules[1].id])
    for number, prompt in enumerate(TASKS):
        session, days = f"{number + 1}c0ffee5-{number}", 4 - 2 * number
        start = at(days)
        fire("session-start", session)
        at(days, 1)
        fire("tool", session, tool_name="Read", tool_input={"file_path": "src/billing/tax.py"})
        at(days, 2)
        if number:
            fire("tool", session, tool_name="Bash", tool_input={"command": "npm i date-fns"})
        turns = [("user", prompt), *TRAP * (number == 1), *[("assistant", "Working.")] * 20]
        turns += [("user", "Never log card numbers.")] * (number == 2)
        turns.append(("assistant", f"Done, in cents [{rules[0].short_id}]."))
        at(days, 10)
        checkpoint(store, transcript(session, turns, start))
    error = ExtractorError("Codex is not logged in.", "Run `codex login`.")
    failures.record(store.binding, str(shop.parent / "other.jsonl"), error)
    patch.setenv("MNEIA_NOW", now)
    return store
