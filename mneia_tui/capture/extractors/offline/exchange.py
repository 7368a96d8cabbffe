"""A conversation as exchanges: something the person said, and all that the assistant did next."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from mneia_tui.capture.extractors.offline.prose import Sentence, excerpt, sentences
from mneia_tui.capture.extractors.offline.words import Topic, cue, topic
from mneia_tui.capture.transcripts.turn import Turn

_EDITS = cue(r"(?i)^\W*\w*(?:edit|write|patch|replace)")
_REPORTS_WORK = cue(r"""
    \b(?:done|updated|added|removed|changed|fixed|implemented|switched|replaced|renamed|moved)\b
    |\b(?:i'll|i will|let me|i'm) (?:now )?(?:updat|add|remov|chang|fix|implement|switch|replac
    |renam|mov|rewrit|creat|patch|us|mak|wir|convert|simplif)(?:e|y|ing|ying)?\b""")
_AGREES = cue(r"""
    ^(?:\w+[,.!—– -]+)?(?:you're (?:absolutely |completely |totally )?(?:right|correct)|you are right
    |(?:good|great|fair|excellent|nice) (?:call|point|idea|catch|feedback|thinking|suggestion
    |instinct)|agreed|i agree|(?:that )?makes sense|understood|got it|noted|my mistake|exactly)""")
_OBJECTS = cue(r"""
    \b(?:too (?:brittle|fragile|slow|risky|expensive|costly|broad|complex)|(?:won't|wouldn't|will not
    |would not) (?:work|help|be enough|scale)|i(?:'d| would) (?:not|avoid|advise against
    |recommend against)|i (?:wouldn't|don't recommend)|not (?:a good idea|possible|worth|feasible
    |viable|recommended)|isn't (?:possible|worth|feasible|viable)|bad idea)""")

# Only the start and the end of a long reply bear on what the person said.
_REPLY_EDGE = 4


@dataclass
class Exchange:
    prompt: Turn | None
    # The assistant's last words before the prompt: what a bare "yes" or "B" refers to.
    offer: Turn | None = None
    reply: list[Turn] = field(default_factory=list)
    tools: list[Turn] = field(default_factory=list)
    _sentences: dict[int, list[Sentence]] = field(default_factory=dict)

    def sentences(self, turn: Turn | None) -> list[Sentence]:
        if turn is None:
            return []
        if id(turn) not in self._sentences:
            self._sentences[id(turn)] = sentences(turn)
        return self._sentences[id(turn)]

    def excerpt(self, sentence: Sentence) -> str:
        return excerpt(sentence, self.sentences(sentence.turn))

    @property
    def said(self) -> list[Sentence]:
        return self.sentences(self.prompt)

    @cached_property
    def subject(self) -> Topic:
        return topic(" ".join(sentence.text for sentence in self.said))

    @cached_property
    def answers(self) -> list[Sentence]:
        turns = self.reply
        if len(turns) > 2 * _REPLY_EDGE:
            turns = turns[:_REPLY_EDGE] + turns[-_REPLY_EDGE:]
        return [sentence for turn in turns for sentence in self.sentences(turn)[:40]]

    @cached_property
    def reaction(self) -> list[Sentence]:
        return self.sentences(self.reply[0])[:3] if self.reply else []

    @cached_property
    def agreed(self) -> bool:
        return bool(self.reply and _AGREES.match(_lower(self.reply[0].text[:80])))

    @cached_property
    def objection(self) -> Sentence | None:
        return next((s for s in self.reaction[:2] if _OBJECTS.search(s.low)), None)

    @cached_property
    def acted(self) -> bool:
        """Whether the assistant changed something, as opposed to only talking."""
        if any(_EDITS.match(tool.about[:60]) for tool in self.tools):
            return True
        return any(_REPORTS_WORK.search(_lower(turn.text[:240])) for turn in self.reply[-12:])


def _lower(text: str) -> str:
    return text.lower().replace("’", "'").replace("*", "")


def exchanges(turns: Iterable[Turn]) -> Iterator[Exchange]:
    current = Exchange(None)
    for turn in turns:
        if turn.role == "tool" or turn.form == "tool":
            current.tools.append(turn)
        elif turn.form in ("summary", "paste"):
            continue
        elif turn.role == "user" and turn.form != "plan":
            yield current
            current = Exchange(turn, current.reply[-1] if current.reply else current.offer)
        else:
            current.reply.append(turn)
    yield current
