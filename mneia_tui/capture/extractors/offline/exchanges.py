"""A conversation as exchanges: something the person said, and all that the assistant did next."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from mneia_tui.capture.extractors.offline.sentences import Sentence, excerpt, sentences
from mneia_tui.capture.extractors.offline.vocabulary import lowered, pattern
from mneia_tui.capture.transcripts.turn import Turn
from mneia_tui.memory.item import Evidence

_EDITS = pattern(r"(?i)^\W*(?!todo)\w*(?:edit|write|patch|replace)")
_REPORTS_WORK = pattern(r"""
    \b(?:done|updat(?:ed|ing|es)|added|removed|changed|fixed|implemented|switched|replaced|renamed|moved)\b
    |\b(?:i'll|i will|let me|i'm) (?:now )?(?:updat|add|remov|chang|fix|implement|switch|replac
    |renam|mov|rewrit|creat|patch|us|mak|wir|convert|simplif)(?:e|y|ing|ying)?\b""")
_AGREES = pattern(r"""^(?:\w+[,.!—– -]{1,4})?(?:you(?:'re| are) (?:\w+ly )?(?:right|correct)
    |(?:that's a )?(?:good|great|fair|excellent|nice) (?:call|point|idea|catch|feedback|thinking
    |suggestion|instinct)|agreed|i agree|(?:that )?makes sense|(?:i )?underst(?:oo|an)d|got it|noted
    |my (?:mistake|bad|apologies)|exactly|will do)
    |^(?:承知|了解|なるほど|收到|明白|你[说說]得[对對])""")
_TAKES_NOTE = pattern(r"""(?:understood|got it|noted|will do|agreed|makes sense
    |good to know|ok(?:ay)?|sounds good|sure)\b(?!.{0,40}\b(?:let me|here|look|check|\?))""")
_RECALL = pattern(r"""^\W*(?:(?:ok|please|let's),? )*(?:hi|hello|hey|continue|resume|go on
    |carry on)\W*$
    |\b(?:what do you (?:know|remember)|where (?:were|are|did) we|recap|remind me|summari[sz]e
    |catch me up|what (?:did|have) we (?:decide|agree|settle)|what(?: are|'s| is) (?:the
    |our) (?:\w+ )?(?:rules|status|decisions|constraints|conventions)
    |(?:the|your) (?:brief|memory))""")


@dataclass(eq=False)
class Exchange:
    prompt: Turn | None
    before: Exchange | None = None
    # The assistant's prose and its tool calls, in order.
    steps: list[Turn] = field(default_factory=list)
    _sentences: dict[str, list[Sentence]] = field(default_factory=dict, init=False)

    def sentences(self, turn: Turn) -> list[Sentence]:
        if turn.key not in self._sentences:
            self._sentences[turn.key] = sentences(turn)
        return self._sentences[turn.key]

    def quote(self, sentence: Sentence, *, with_neighbours: bool = True) -> Evidence:
        around = self.sentences(sentence.turn) if with_neighbours else []
        return Evidence(excerpt(sentence, around).strip(), turn=sentence.turn.key)

    @property
    def turns(self) -> list[Turn]:
        return [self.prompt, *self.reply] if self.prompt else self.reply

    @property
    def reply(self) -> list[Turn]:
        return [step for step in self.steps if step.form != "tool"]

    @property
    def said(self) -> list[Sentence]:
        """The person's sentences. The options of a dialog are the assistant's words."""
        if self.prompt is None or self.prompt.form == "answer":
            return []
        return self.sentences(self.prompt)

    @property
    def is_document(self) -> bool:
        """A specification or a borrowed template is full of "must", all of it for one task."""
        return bool(self.prompt and len(self.prompt.text) > 2500 and len(self.said) > 30)

    @property
    def is_recap(self) -> bool:
        """Whether the assistant was asked for nothing new, and so may be retelling its brief."""
        return self.prompt is None or bool(_RECALL.search(lowered(self.prompt.text[:200])))

    @property
    def follows_work(self) -> bool:
        return bool(self.before and self.before.steps)

    @cached_property
    def answers(self) -> list[Sentence]:
        """Where the assistant would say the point back: at the start or the end of its reply."""
        turns = self.reply[:1] + self.reply[1:][-1:]
        return [s for t in turns for s in self.sentences(t)[:8] if s.is_prose and not s.asks]

    @cached_property
    def agreed(self) -> bool:
        return bool(self.reply and _AGREES.match(lowered(self.reply[0].text[:80])))

    @cached_property
    def acknowledged(self) -> bool:
        """Whether the assistant only took note, as it does of a rule and never of a task."""
        if len(self.steps) != 1 or not self.reply or len(self.reply[0].text) > 300:
            return False
        return bool(_TAKES_NOTE.match(lowered(self.reply[0].text)))

    @cached_property
    def acted(self) -> bool:
        """Whether the assistant changed something, as opposed to only talking."""
        if any(step.form == "tool" and _EDITS.match(step.about[:60]) for step in self.steps):
            return True
        # Edits made through a shell, and all those in an exported chat, show only in the prose.
        return any(_REPORTS_WORK.search(lowered(turn.text[:160])) for turn in self.reply[-12:])


def exchanges(turns: Iterable[Turn]) -> Iterator[Exchange]:
    current = Exchange(None)
    for turn in turns:
        if turn.form in ("summary", "paste"):
            continue
        if turn.form == "tool" or turn.role != "user":
            current.steps.append(turn)
        elif not turn.text.startswith('{"'):
            yield current
            # Only one step back is ever needed, and the rest may be freed.
            current.before = None
            current = Exchange(turn, current)
    yield current
