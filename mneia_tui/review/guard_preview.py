"""What a guard would have caught in past sessions, so that one that is too wide is seen at once."""

from __future__ import annotations

import time
from collections import Counter
from contextlib import suppress

from mneia_tui.base import git
from mneia_tui.capture import backfill
from mneia_tui.capture.actions import Places
from mneia_tui.capture.quotes import on_the_record
from mneia_tui.errors import BadInputError
from mneia_tui.memory.item import Worded
from mneia_tui.memory.store import Store
from mneia_tui.recall.calls import Call, Step
from mneia_tui.review.page import BLANK, Paragraph, paragraph
from mneia_tui.text.plaintext import one_line, plural, shorten
from mneia_tui.text.redaction import redact
from mneia_tui.transcripts.reader import read_transcript

# The person waits for it, so only the newest sessions that this time allows are read.
_SECONDS = 1.0
_MOST_SHOWN = 8


def would_catch(store: Store, guard: Worded) -> list[Paragraph]:
    """A line that sums it up, and then the most frequent calls. Empty with no past session."""
    root, deadline = store.binding.root, time.monotonic() + _SECONDS
    checkouts = git.worktrees(root)
    sessions: list[list[str]] = []
    for session in backfill.all_sessions(store):
        with suppress(BadInputError):
            reading = read_transcript(session.path)
            places, caught = Places(root, reading.cwd, checkouts), []
            for turn in on_the_record(store.binding, session.path, reading):
                files = list(filter(None, map(places.inside, turn.changed)))
                command = places.shortened(turn.command)
                call = (files or command) and Call(
                    store.binding, Step(root, writes=files, command=command)
                )
                if call and call.is_caught_by(guard.paths, guard.commands):
                    shown = places.shortened(turn.about) if command else f"Edit {', '.join(files)}"
                    caught.append(one_line(redact(shown)))
            sessions.append(caught)
        if time.monotonic() > deadline:
            break
    if not sessions:
        return []
    counts = Counter(call for calls in sessions for call in calls)
    lately = plural(len(sessions), "past session")
    if not counts:
        return [paragraph(f"In {lately} it would have caught nothing.")]
    found = f"{plural(counts.total(), 'call')} in {sum(map(bool, sessions)):,} of {lately}"
    return [
        paragraph(f"It would have caught {found}:"),
        BLANK,
        *(
            paragraph((shorten(call, 100), "code"), label=(f"{count:>3}×", "muted"))
            for call, count in counts.most_common(_MOST_SHOWN)
        ),
    ]
