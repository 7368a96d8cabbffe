"""Run the parsers' properties on fresh inputs: `python -m tests.fuzz MINUTES [PARSER ...]`.

They are the Hypothesis tests that `make test` runs briefly from a fixed seed, and those marked
`growth`, which read the clock and so run only here.
"""

import gc
import os
import resource
import signal
import sys
import time
from functools import wraps

import pytest
from hypothesis import Phase, is_hypothesis_test, settings
from hypothesis import strategies as st

PARSERS = {
    "matching": ["tests/text/test_shell.py", "tests/text/test_globs.py"],
    "splicers": ["tests/cli/installer/test_splicers.py"],
    "shared": ["tests/team/test_shared_file_format.py"],
    "transcripts": ["tests/transcripts/test_fuzz.py"],
}
OPTIONS = ["-q", "-m", "", "-W", "ignore::pytest.PytestAssertRewriteWarning"]
MEMORY_CAP = 1024**3
MOST_SECONDS = 20


def growth(test):
    """Marks a timed property. A slow input is reported as found: shrinking it takes minutes."""
    return pytest.mark.growth(settings(max_examples=10, phases=[Phase.generate])(test))


def texts_of(pieces, most=30):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


def repetitions(pieces):
    """A start, two units to repeat, and an end. With two, brackets can open and then close."""
    return st.tuples(*(texts_of(pieces, most) for most in (3, 4, 2, 2)))


def assert_linear(read, repetition, size):
    """A text of `size` characters may take 24 times as long as an eighth of it. A square is 64."""
    start, first, second, end = repetition

    def seconds(length):
        count = length // max(len(first + second), 1)
        text = start + first * count + second * count + end
        signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail(f"Over {MOST_SECONDS} seconds"))
        signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
        gc.disable()  # A collection takes as long as the whole process is large.
        began = time.process_time()
        try:
            read(text)
            return time.process_time() - began
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            gc.enable()

    # Noise does not come three times in a row, and below 50 ms there is little else.
    assert any((whole := seconds(size)) < 0.05 or whole < 24 * seconds(size // 8) for _ in range(3))


class Repeater:
    """A pytest plugin that gives each property an equal share of its parser's time."""

    def __init__(self, seconds):
        self.seconds = seconds
        self.inputs = 0

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if is_hypothesis_test(item.obj)]
        for handle in {
            item.obj.hypothesis.inner_test: item.obj.hypothesis for item in items
        }.values():
            handle.inner_test = self._counted(handle.inner_test)

    def pytest_runtest_call(self, item):
        items = item.session.items
        end = time.monotonic() + self.seconds / len(items)
        while time.monotonic() < end:
            item.runtest()

    def _counted(self, test):
        @wraps(test)
        def counted(*arguments, **named):
            self.inputs += 1
            return test(*arguments, **named)

        return counted


def main(minutes, *names):
    if unknown := set(names) - set(PARSERS):
        sys.exit(f"No parser named {', '.join(unknown)}. Choose from: {', '.join(PARSERS)}")
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    os.environ["MNEIA_TEST_PROFILE"] = "fresh"
    failed = False
    for name in names or PARSERS:
        repeater, began = Repeater(float(minutes) * 60), time.monotonic()
        failed |= bool(pytest.main([*OPTIONS, *PARSERS[name]], [repeater]))
        print(f"{name}: {repeater.inputs:,} inputs in {(time.monotonic() - began) / 60:.1f} min")
    sys.exit(failed)


if __name__ == "__main__":
    main(*sys.argv[1:])
