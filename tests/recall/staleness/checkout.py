"""A small code base to change."""

import time
from pathlib import Path

from mneia_tui.recall import staleness
from tests.commands import git

BILLING = """\
MAX_RETRIES = 3


def charge_card(order, gateway):
    total = sum(line.cents for line in order.lines)
    receipt = gateway.charge(order.customer, total, key=order.id)
    return {'receipt': receipt.id, 'total': total}


def refund_order(order, gateway):
    for payment in order.payments:
        gateway.refund(payment.reference, payment.cents)
    order.mark_refunded(reason='requested by customer')
    return order.payments
"""
REFORMATTED = (
    BILLING.replace("'", '"')
    .replace("(order, gateway)", "(\n    order,\n    gateway,\n)")
    .replace("    ", "\t")
    .replace("\n", "\r\n")
)
REWRITTEN = """\
class Cache:
    def post(self, entry):
        self.rows.append(entry.as_row())
        self.balance += entry.amount
"""


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())


def pause():
    """Long enough for files' times to tell before from after."""
    time.sleep(0.03)


def commit():
    git("add", "-A")
    git("commit", "-qm", "Change")


def doubt(store, item):
    """Why the item is in doubt after a check, or None."""
    staleness.check(store)
    found = store.get(item.id).doubt
    return found and found.summary
