"""A made-up fortnight on a web shop, written as Claude Code would keep it and read it."""

from __future__ import annotations

import json
import subprocess
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mneia_tui.base import clock
from mneia_tui.capture import direct
from mneia_tui.capture.extractors.call import Options, Reply, Request, Usage
from mneia_tui.capture.extractors.interface import Extractor
from mneia_tui.capture.extractors.reading import ModelExtractor
from mneia_tui.memory.actor import Actor
from mneia_tui.memory.bind import bind
from mneia_tui.memory.item import Wording
from mneia_tui.memory.store import Store

TASK = "add refunds to the checkout"
SESSION = str(uuid.uuid5(uuid.NAMESPACE_URL, "sample"))

# Confirmed on an earlier day.
_KNOWN = (
    Wording("constraint", "Never log card numbers, not even the last four digits"),
    Wording("decision", "Use Redis for the job queue", load_bearing=True),
)
_CONVERSATION = (
    ("user", "The order total on the receipt is a cent lower than the cart. Can you find out why?"),
    (
        "assistant",
        "The cart rounds each line and the receipt rounds the sum, and both hold prices as "
        "floats. I can round in one place, or change the type.",
    ),
    (
        "user",
        "That's the third rounding bug this month. Never store money as floats in this repo; "
        "always use integer cents.",
    ),
    ("assistant", "Prices are integer cents now, and the receipt matches the cart."),
    ("user", "Good. Next, make the confirmation email go out after the order is saved."),
    ("assistant", "I can send it from a database trigger, or from a background job."),
    (
        "user",
        "We tried sending emails from a database trigger and it didn't work, because a rolled "
        "back order still sent its email.",
    ),
    ("assistant", "A background job it is. The queue runs on Redis at the moment."),
    ("user", "We decided to use Postgres for the job queue instead of Redis. One less service."),
    ("assistant", "The job is enqueued in the order's own transaction, and the tests pass."),
    ("user", "ok. the payment tests are flaky again, can you look"),
    (
        "assistant",
        "They fail only near midnight UTC: the fixtures use today's date, and the gateway's "
        "sandbox closes its day at 23:50. I could (A) retry them or (B) freeze the clock.",
    ),
    ("user", "B. and no retries in tests, they just hide stuff"),
    ("assistant", "The payment tests now run on a frozen clock, and pass."),
    ("user", "Open question: should a partial refund also return the shipping fee?"),
    ("assistant", "I have left refunds as they are until that is answered."),
)


_REFUSED = 'OperationalError: connection to server at "localhost", port 5432 failed: refused'
# Commands, each with what it printed.
_DATABASE = (
    ("failed", "pytest tests/{area}", _REFUSED),
    ("ran", "make db", "database is ready"),
    ("ran", "pytest tests/{area}", "12 passed"),
)
_FORMAT = (
    ("failed", "git commit -m wip", "ruff format....Failed\nerror: 2 files would be reformatted"),
    ("ran", "make format", "2 files reformatted"),
    ("ran", "git commit -m wip", "1 file changed"),
)
_EARLIER_DAYS = {
    "cart": ("Let people save a cart for later.", _DATABASE, "add it to the changelog too"),
    "search": ("Search should ignore accents.", _DATABASE + _FORMAT, "thanks"),
    "stock": ("Show how many are left in stock.", _FORMAT, "you forgot CHANGELOG.md again"),
    "coupons": ("Coupons need an end date.", _DATABASE, "changelog entry please"),
    "shipping": ("Add pickup in store as a shipping method.", _DATABASE + _FORMAT, "looks good"),
    "reviews": ("Let buyers rate a product.", _DATABASE, "and note it in the changelog"),
}


class _RecordedModel:
    """Gives the answer that a model gave to mneia's own request about these sessions."""

    label = "a recorded model"
    chunk_tokens = 16_000

    def ask(self, request: Request) -> Reply:
        answers = json.loads(Path(__file__).with_name("sample_answer.json").read_text("utf-8"))
        is_look_back = "patterns" in request.schema["properties"]
        return Reply(json.dumps(answers["look back" if is_look_back else "task"]), Usage())


def recorded_extractor() -> Extractor:
    return ModelExtractor(Options("claude-code", actions=True), _RecordedModel())


def make_project(folder: Path) -> Store:
    """A bound repository in `folder`, with a few items from earlier days."""
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        subprocess.run(["git", "init", "-q", "-b", "main"], cwd=folder, capture_output=True)
    store = Store(bind(folder, "acme", "shop"))
    for wording in _KNOWN:
        direct.add(store, Actor("you", "command"), wording)
    return store


def write_files(folder: Path) -> None:
    """Empty ones, since a scope must name files that exist."""
    for name in (
        "src/orders/emails.py",
        "src/jobs/queue.py",
        "src/refunds.py",
        "tests/payments/test_gateway.py",
    ):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def write_transcript(path: Path, cwd: Path) -> Path:
    """The afternoon that has just ended."""
    return _write(path, cwd, "sample", _CONVERSATION, 0)


def write_earlier_days(folder: Path, cwd: Path) -> list[Path]:
    paths = []
    for number, (area, (task, commands, last_word)) in enumerate(_EARLIER_DAYS.items()):
        steps = [(how, command.format(area=area), output) for how, command, output in commands]
        turns = [("user", task), *steps, ("assistant", "That is done."), ("user", last_word)]
        days_ago = 2 * (len(_EARLIER_DAYS) - number)
        paths.append(_write(folder / f"{area}.jsonl", cwd, area, turns, days_ago))
    return paths[::-1]


def _write(path: Path, cwd: Path, name: str, turns: Sequence[Sequence[str]], days_ago: int) -> Path:
    messages = [message for number, turn in enumerate(turns) for message in _said(number, *turn)]
    parent, lines = None, []
    for number, message in enumerate(messages):
        ago = days_ago * clock.DAY + (len(messages) + 2 - number) * clock.MINUTE
        record = {
            "parentUuid": parent,
            "cwd": str(cwd),
            "sessionId": str(uuid.uuid5(uuid.NAMESPACE_URL, name)),
            "gitBranch": "main",
            "type": message["role"],
            "message": message,
            "uuid": (parent := str(uuid.uuid5(uuid.NAMESPACE_URL, f"{name}/{number}"))),
            "timestamp": clock.to_stamp(clock.seconds() - ago),
        }
        lines.append(json.dumps(record) + "\n")
    path.write_text("".join(lines), encoding="utf-8")
    return path


def _said(number: int, who: str, text: str, output: str = "") -> list[dict[str, object]]:
    if who == "user":
        return [{"role": who, "content": text}]
    if who == "assistant":
        return [{"role": who, "content": [{"type": "text", "text": text}]}]
    call = {"type": "tool_use", "id": str(number), "name": "Bash", "input": {"command": text}}
    result = {"type": "tool_result", "tool_use_id": str(number), "content": output}
    return [
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [result | {"is_error": who == "failed"}]},
    ]
