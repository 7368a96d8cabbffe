"""A made-up afternoon on a web shop, written as Claude Code would keep it and read it."""

from __future__ import annotations

import json
import subprocess
import uuid
from contextlib import suppress
from pathlib import Path

from mneia_tui.base import clock
from mneia_tui.capture import direct
from mneia_tui.capture.extractors.call import Options, Reply, Request
from mneia_tui.capture.extractors.interface import Extractor, Usage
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


class _RecordedModel:
    """Gives the answer that a model gave to mneia's own request about the conversation."""

    label = "a recorded model"
    chunk_tokens = 16_000

    def ask(self, request: Request) -> Reply:
        return Reply(Path(__file__).with_name("sample_answer.json").read_text("utf-8"), Usage())


def recorded_extractor() -> Extractor:
    return ModelExtractor(Options("claude-code"), _RecordedModel())


def make_project(folder: Path) -> Store:
    """A bound repository in `folder`, with a few items from earlier days."""
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        subprocess.run(["git", "init", "-q", "-b", "main"], cwd=folder, capture_output=True)
    store = Store(bind(folder, "acme", "shop"))
    for wording in _KNOWN:
        direct.add(store, Actor("you", "command"), wording)
    return store


def write_transcript(path: Path, cwd: Path) -> Path:
    parent, lines = None, []
    for number, (role, text) in enumerate(_CONVERSATION):
        content = text if role == "user" else [{"type": "text", "text": text}]
        record = {
            "parentUuid": parent,
            "cwd": str(cwd),
            "sessionId": SESSION,
            "gitBranch": "main",
            "type": role,
            "message": {"role": role, "content": content},
            "uuid": (parent := str(uuid.uuid5(uuid.NAMESPACE_URL, f"sample/{number}"))),
            "timestamp": clock.to_stamp(
                clock.seconds() - (len(_CONVERSATION) + 2 - number) * clock.MINUTE
            ),
        }
        lines.append(json.dumps(record) + "\n")
    path.write_text("".join(lines), encoding="utf-8")
    return path
