"""Time as mneia stores it: UTC, in a fixed-width ISO 8601 form that sorts as text."""

from __future__ import annotations

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from datetime import UTC, datetime
else:
    # The same classes. Python 3.11's `datetime` first defines them in Python, which slows a hook.
    from _datetime import UTC, datetime

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
# 9999-12-31T23:59:59Z. Some programs write "never" as the very end of that second.
_LAST = 253_402_300_799


def seconds() -> float:
    """Now, in epoch seconds. `MNEIA_NOW` pins it, for tests and screenshots."""
    pinned = to_seconds(os.environ.get("MNEIA_NOW"))
    return time.time() if pinned is None else pinned


def now() -> str:
    return to_stamp(seconds())


def today() -> str:
    """The person's own date, as 2027-01-31."""
    return time.strftime("%Y-%m-%d", time.localtime(seconds()))


def days_ago(days: float) -> str:
    return to_stamp(seconds() - days * DAY)


def to_stamp(epoch_seconds: float) -> str:
    moment = datetime.fromtimestamp(min(epoch_seconds, _LAST), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def to_seconds(stamp: object) -> float | None:
    """Read any ISO 8601 time, taken as UTC if it names no zone. Anything else is None."""
    if not isinstance(stamp, str):
        return None
    try:
        moment = datetime.fromisoformat(stamp)
        return (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None


def normalise(stamp: object) -> str | None:
    epoch_seconds = to_seconds(stamp)
    return None if epoch_seconds is None else to_stamp(epoch_seconds)


def ago(stamp: str) -> str:
    """Say how long ago a stored time was: "12 minutes ago", or the date after a month."""
    elapsed = seconds() - (to_seconds(stamp) or 0)
    if not -MINUTE < elapsed < 30 * DAY:
        return stamp[:10]
    for size, unit in ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")):
        if (count := int(elapsed // size)) > 0:
            return f"{count} {unit}{'' if count == 1 else 's'} ago"
    return "just now"


def wait_until(holds: Callable[[], object], at_most: float, every: float) -> None:
    """For what another process does. Gives up in silence; the times are real seconds."""
    deadline = time.monotonic() + at_most
    while not holds() and time.monotonic() < deadline:
        time.sleep(every)
