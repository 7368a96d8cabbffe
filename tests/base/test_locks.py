import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mneia_tui.base.locks import STALE_SECONDS, Lock


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


@pytest.mark.parametrize("stale", [False, True])
def test_exactly_one_contender_wins(tmp_path, stale):
    together = threading.Barrier(8)

    def contend(path):
        together.wait()
        return Lock(path).claim()

    with ThreadPoolExecutor(8) as pool:
        for number in range(100):
            path = tmp_path / f"{number}.lock"
            if stale:
                path.touch()
                age(path, STALE_SECONDS + 1)
            assert sum(pool.map(contend, [str(path)] * 8)) == 1


def test_a_holder_that_was_taken_over_cannot_release_its_successor():
    old, new = Lock("lock"), Lock("lock")
    assert old.claim()
    age("lock", STALE_SECONDS - 30)
    assert not new.claim()
    age("lock", STALE_SECONDS + 1)
    assert new.claim()
    old.release()
    assert not Lock("lock").claim()
    new.release()
    assert Lock("lock").claim()


def test_a_death_in_the_middle_of_a_takeover_is_got_over(tmp_path):
    (lock := tmp_path / "lock").touch()
    age(lock, 2 * STALE_SECONDS)
    (prize := tmp_path / f"lock.{lock.stat().st_ino}-{lock.stat().st_mtime_ns}").touch()
    assert not Lock(str(lock)).claim()
    age(prize, STALE_SECONDS + 1)
    assert Lock(str(lock)).claim()


def test_a_dead_holder_s_lock_is_free_at_once():
    holder = "from mneia_tui.base.locks import Lock; assert Lock('lock').wait(0)"
    subprocess.run([sys.executable, "-c", holder], check=True)
    assert Lock("lock").wait(0)
    assert not Lock("lock").wait(0)
