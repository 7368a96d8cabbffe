"""What a model costs for a real session: `python -m tests.bench.score_schedule FOLDER`.

Each transcript's stops are replayed at their own times through the real schedule. The requests are
the real ones, and their tokens are mneia's estimate. Sessions with no times are left out.
"""

import sys
from itertools import pairwise
from pathlib import Path
from statistics import mean, median

from mneia_tui.base import clock, settings
from mneia_tui.capture import schedule
from mneia_tui.capture.extractors.call import Options, Reply, Usage
from mneia_tui.capture.extractors.interface import Passage
from mneia_tui.capture.extractors.reading import ModelExtractor
from mneia_tui.transcripts.reader import read_transcript


class Counting:
    label, chunk_tokens = "counting", 16_000

    def __init__(self):
        self.tokens = []

    def ask(self, request):
        self.tokens.append(request.tokens)
        return Reply('{"items": []}', Usage())


def replay(turns):
    """The number of stops, and the tokens of each request."""
    prompts = [n for n, turn in enumerate(turns) if (turn.role, turn.form) == ("user", "message")]
    route, reads, done = Counting(), [], 0
    for _, end in pairwise([*prompts, len(turns)]):
        stopped, unread = clock.to_seconds(turns[end - 1].at), turns[done:end]
        commits = any(turn.form == "tool" and "git commit" in turn.about for turn in unread)
        is_due = schedule.for_a_model(len(unread), commits, reads, stopped) == schedule.NOW
        silence = clock.to_seconds(turns[end].at) - stopped if end < len(turns) else clock.DAY
        if is_due or silence >= settings.get("capture.idle_seconds"):
            extractor = ModelExtractor(Options("claude-code"), route)
            list(extractor.extract(Passage(unread, turns[max(done - 60, 0) : done])))
            reads.append(stopped)
            done = end
    return len(prompts), route.tokens


def main(folder):
    sessions = [read_transcript(path).turns for path in sorted(Path(folder).iterdir())]
    replays = [replay(turns) for turns in sessions if turns and all(turn.at for turn in turns)]
    print(f"{len(replays)} sessions: median, mean, most")
    for name, values in (
        ("stops", [stops for stops, _ in replays]),
        ("calls", [len(tokens) for _, tokens in replays]),
        ("tokens in", [sum(tokens) for _, tokens in replays]),
    ):
        print(f"{name}: {median(values):,.0f}, {mean(values):,.1f}, {max(values):,}")


if __name__ == "__main__":
    main(sys.argv[1])
