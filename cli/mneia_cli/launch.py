"""Putting the review in front of a person: in the app, or at a line prompt."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mneia_cli import output
from mneia_tui.base import git
from mneia_tui.capture import pauses, progress
from mneia_tui.errors import MneiaError, NotSetUpError
from mneia_tui.hooks import background, in_passing
from mneia_tui.hooks.background import sync_soon
from mneia_tui.memory import actor
from mneia_tui.memory.binding import Binding, config_for, find_binding, known_bindings, store_path
from mneia_tui.memory.db import journal_rows, shelves
from mneia_tui.memory.entries import CHECKPOINT_RECORDED
from mneia_tui.memory.store import Store
from mneia_tui.review.page import paragraph
from mneia_tui.review.session import Review
from mneia_tui.review.status import Task, just_finished, whole_session_id

# A screen that freezes for longer than this looks broken; an error says what is going on.
_WAIT_SECONDS = 8
_FIRST_REVIEW_CARDS = 15


def open_app(
    *,
    first_run: bool = False,
    catch_up: bool = True,
    session: str | None = None,
    of_task: bool = True,
) -> int:
    """Returns the exit code."""
    limit = None
    try:
        binding = find_binding()
        root = Path(binding.root) if first_run and _is_new_here(binding) else None
    except NotSetUpError:
        root = git.top_level(".") if first_run else None
        if first_run and root is None and known_bindings():
            return open_all()
        if root is None or config_for(str(root)):
            raise
    if root:
        from mneia_cli.first_run import run_first_run

        if not run_first_run(root):
            return 0
        binding, limit = find_binding(), _FIRST_REVIEW_CARDS

    with Store(binding, _WAIT_SECONDS) as store:
        in_passing.check_staleness(store)
        task = task_to_review(store, session) if of_task and not limit else None
        review = Review(store, actor.at_keyboard(binding.root, "app"), limit, task)
        return _sit(review, on_open=(lambda: _catch_up(store)) if catch_up else None)


def _is_new_here(binding: Binding) -> bool:
    """Bound on another machine and never used on this one, as a teammate's clone is."""
    if os.path.exists(store_path(binding)):
        return False
    return all(known.id != binding.id for known in known_bindings())


def open_review(
    *, plain: bool = False, catch_up: bool = True, session: str | None = None, of_task: bool = True
) -> int:
    if output.has_screen() and not plain:
        return open_app(catch_up=catch_up, session=session, of_task=of_task)
    with Store.open() as store:
        in_passing.check_staleness(store)
        person = actor.at_keyboard(store.binding.root, "prompt")
        task = task_to_review(store, session) if of_task else None
        return _sit(Review(store, person, task=task), plain=True)


def open_from_client(client: str, session: str, summary_file: str, words: str = "") -> int:
    """For a mod, which lends the client's terminal. Left without a summary, it shows the form."""
    from mneia_tui.hooks import notices, stop

    binding = find_binding()
    person = actor.at_keyboard(binding.root, "app")
    is_paused = pauses.is_switched_off() or pauses.in_force(binding, session)
    if not (is_paused or summary_file):  # The terminal is busy, and only the words are kept.
        stop.take_words(binding, client, session, words.strip())
        return 0
    if is_paused or not (person.is_person and output.has_screen()):
        return 1
    if known := stop.take_words(binding, client, session, words.strip()):
        Path(summary_file).write_text(known, encoding="utf-8")
        return 0
    with Store(binding, _WAIT_SECONDS) as store:
        in_passing.check_staleness(store)
        transcript = stop.read_now(binding, client, session)
        is_reading = transcript and progress.is_reading(binding, transcript)
        is_about_task = is_reading or shelves.waiting_from(store.db, session)
        review = Review(store, person, task=Task.load(store, session) if is_about_task else None)
        code = _sit(review, in_client=True) if is_about_task or store.queue(1) else 0
        said = [review.summary(), *notices.of_reading(binding, client, session)]
        Path(summary_file).write_text(" ".join(said), encoding="utf-8")
    return code


def open_all(*, plain: bool = False) -> int:
    plain = plain or not output.has_screen()
    with all_stores() as stores:
        if not stores:
            raise NotSetUpError("No project has a memory yet.", "Run `mneia` in a repository.")
        person = actor.at_keyboard(stores[0].binding.root, "prompt" if plain else "app")
        return _sit(Review(stores[0], person, others=stores[1:]), plain=plain)


@contextmanager
def all_stores() -> Iterator[list[Store]]:
    """Of each project, the one used last first. One that cannot be opened is named."""
    with ExitStack() as stack:
        stores = []
        for binding in known_bindings():
            try:
                stores.append(stack.enter_context(Store(binding, _WAIT_SECONDS)))
            except MneiaError as error:
                output.warn(f"Left out {binding.name}: {error}")
        yield sorted(stores, key=_last_capture, reverse=True)


def _last_capture(store: Store) -> str:
    return max((e.at for e in journal_rows.of_type(store.db, CHECKPOINT_RECORDED, 1)), default="")


def _sit(
    review: Review,
    *,
    plain: bool = False,
    on_open: Callable[[], None] | None = None,
    in_client: bool = False,
) -> int:
    code = 0
    review.list_news()
    if plain:
        from mneia_cli.prompt import run_prompt
        from mneia_tui.review import consent

        run_prompt(review)
        if question := consent.ask_about_actions():
            output.show(
                [paragraph("Your model could also see what the agent did."), *question.page()]
            )
    else:
        from mneia_tui.app.main import MneiaApp

        app = MneiaApp(review, on_open, escape_quits=in_client)
        app.run()
        code = app.return_code or 0
    if not in_client and (plain or os.isatty(sys.stdout.fileno())):
        output.say(review.summary())
    for verdicts in review.projects.each:
        in_passing.after_deciding(verdicts.store)
    return code


def task_to_review(store: Store, session: str | None) -> Task | None:
    if session is None:
        return just_finished(store)
    return Task.load(store, whole_session_id(store, session))


def _catch_up(store: Store) -> None:
    """In a detached child, so that quitting cuts nothing short. The app notices its cards."""
    from mneia_tui.capture import watermark

    is_due = background.chores_are_due(store.binding) or store.local(progress.BACKFILL)
    if is_due or watermark.unread(store):
        with suppress(OSError):
            background.start(store.binding.root, "catch-up")
    else:
        sync_soon(store)
