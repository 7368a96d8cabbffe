"""Syncs that start while one is running."""

import subprocess

from mneia_tui.base import locks
from tests.commands import MNEIA
from tests.waiting import eventually


def test_of_the_syncs_started_while_one_runs_one_follows_it(dev, teammate):
    running = locks.named(f"{dev.store.binding.key}.sync-running")
    with running:
        dev.remember("Keep cents")
        command = [MNEIA, "catch-up"]
        started = [
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **dev.shell)
            for _ in range(3)
        ]
        eventually(lambda: sum(process.poll() is None for process in started) == 1)
        assert teammate.sync().received == 0
    said = [process.communicate()[0] for process in started]
    assert sum("Sent 2 changes" in words for words in said) == 1
    assert [process.returncode for process in started] == [0, 0, 0]
    teammate.sync()
    assert teammate.titles() == ["Keep cents"]
