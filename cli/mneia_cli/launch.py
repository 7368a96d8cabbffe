"""Putting the review in front of a person: in the app, or at a line prompt."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

from mneia_cli import output
from mneia_tui.base import git
from mneia_tui.capture import progress
from mneia_tui.errors import NotSetUpError
from mneia_tui.jobs import background, staleness
from mneia_tui.jobs.background import sync_soon
from mneia_tui.memory import actor
from mneia_tui.memory.binding import config_for, find_binding
from mneia_tui.memory.store import Store
from mneia_tui.review.session import Review
from mneia_tui.review.task import Task, just_finished, whole_session_id

# A screen that freezes for longer than this looks broken; an error says what is going on.
_WAIT_SECONDS = 8
_FIRST_REVIEW_CARDS = 5


def open_app(*, first_run: bool = False, catch_up: bool = True, session: str | None = None) -> int:
    """Returns the exit code."""
    limit = None
    try:
        binding = find_binding()
    except NotSetUpError:
        root = git.top_level(".") if first_run else None
        if root is None or config_for(str(root)):
            raise
        from mneia_cli.first_run import run_first_run

        if not run_first_run(root):
            return 0
        binding, limit = find_binding(), _FIRST_REVIEW_CARDS

    from mneia_tui.app.main import MneiaApp

    with Store(binding, _WAIT_SECONDS) as store:
        staleness.check_in_passing(store)
        task = None if limit else task_to_review(store, session)
        review = Review(store, actor.at_keyboard(binding.root, "app"), limit, task)
        app = MneiaApp(review, (lambda: _catch_up(store)) if catch_up else None)
        app.run()
        sync_soon(store)
        if os.isatty(sys.stdout.fileno()):
            output.say(review.summary())
        # Ties what was just confirmed to the files as they are now, committed or not.
        staleness.check_in_passing(store)
    return app.return_code or 0


def task_to_review(store: Store, session: str | None) -> Task | None:
    if session is None:
        return just_finished(store)
    return Task.load(store, whole_session_id(store, session))


def _catch_up(store: Store) -> None:
    """In a detached child, so that quitting cuts nothing short. The app notices its cards."""
    from mneia_tui.capture import unread

    is_due = background.chores_are_due(store.binding) or store.local(progress.BACKFILL)
    if is_due or unread.unread(store):
        with suppress(OSError):
            background.start(store.binding.root, "catch-up")
    else:
        sync_soon(store)


def open_review(*, plain: bool = False, catch_up: bool = True, session: str | None = None) -> int:
    if output.has_screen() and not plain:
        return open_app(catch_up=catch_up, session=session)

    from mneia_cli.prompt import run_prompt

    with Store.open() as store:
        staleness.check_in_passing(store)
        person = actor.at_keyboard(store.binding.root, "prompt")
        review = Review(store, person, task=task_to_review(store, session))
        run_prompt(review)
        sync_soon(store)
        output.say(review.summary())
        staleness.check_in_passing(store)
    return 0
