"""Whether a key came before or after an offer must not depend on how busy the machine is."""

import asyncio

from textual import events
from textual.message import Message

from mneia_tui.app.main import MneiaApp
from mneia_tui.app.overlays import Question
from mneia_tui.app.terminal import Decoder
from mneia_tui.review.session import Review
from tests.memories import PERSON, propose


def test_an_answer_to_the_first_frame_of_the_palette_s_offer_counts(store, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "unused")
    propose(store, "Alpha")
    app, answers = MneiaApp(Review(store, PERSON)), ["n"]

    def answer_once_it_is_drawn():
        if answers and isinstance(app.screen, Question):
            app.post_message(events.Key(answers.pop(), "n"))

    async def sit():
        async with app.run_test() as pilot:
            app.post_display_hook = answer_once_it_is_drawn
            await pilot.press(*":read sessions with ant", "enter")
            await pilot.pause()
            assert not answers
            assert not isinstance(app.screen, Question)

    asyncio.run(sit())


def test_the_keys_of_one_read_are_all_older_than_what_the_first_opens():
    keys = iter(Decoder().feed("\ry"))
    assert next(keys).key == "enter"
    opened_at = Message().time
    assert next(keys).time <= opened_at
