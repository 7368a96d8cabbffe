"""Short conversations for the tests. A bare string is the person's."""

from dataclasses import replace

from mneia_tui.capture.extractors.interface import Passage
from mneia_tui.capture.extractors.offline.extractor import OfflineExtractor
from mneia_tui.capture.transcripts.turn import Turn


def agent(text, form="message"):
    return Turn("", "assistant", form, text)


def tool(call, failure=""):
    return Turn("", "tool", "tool", failure, about=call, failed=bool(failure))


def answer(question, options, choice):
    about = "\n".join([question, *(f"- {option}" for option in options)])
    return Turn("", "user", "answer", choice, about=about)


READ = tool("Read src/shop.py")
EDIT = tool("Edit src/shop.py")


def turns(*steps):
    spoken = (Turn("", "user", "message", s) if isinstance(s, str) else s for s in steps)
    return [replace(turn, key=f"t{number}") for number, turn in enumerate(spoken)]


def extract(passage):
    (extraction,) = OfflineExtractor().extract(passage)
    assert extraction.covered == len(passage.turns)
    texts = {turn.key: (turn.text, turn.about) for turn in [*passage.context, *passage.turns]}
    for candidate in extraction.candidates:
        assert candidate.evidence
        assert all(any(e.quote in text for text in texts[e.turn]) for e in candidate.evidence)
    return extraction


def found(*steps):
    return list(extract(Passage(turns(*steps))).candidates)


def titles(*steps):
    return [candidate.title for candidate in found(*steps)]
