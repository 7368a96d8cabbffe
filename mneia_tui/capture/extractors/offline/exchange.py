"""A conversation as exchanges: something the person said, and all that the assistant did next."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from mneia_tui.capture.extractors.offline import languages
from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.prose import Sentence, excerpt, sentences
from mneia_tui.capture.extractors.offline.spelling import written_out
from mneia_tui.capture.extractors.offline.words import Topic
from mneia_tui.capture.transcripts.turn import Turn

_EDITS = Cue(r"(?i)^\W*(?!todo)\w*(?:edit|write|patch|replace)")
_REPORTS_WORK = Cue(r"""
    \b(?:done|updated|added|removed|changed|fixed|implemented|switched|replaced|renamed|moved)\b
    |\b(?:i'll|i will|let me|i'm) (?:now )?(?:updat|add|remov|chang|fix|implement|switch|replac
    |renam|mov|rewrit|creat|patch|us|mak|wir|convert|simplif)(?:e|y|ing|ying)?\b""")
_AGREES = Cue(r"""^(?:\w+[,.!—– -]{1,4})?(?:you(?:'re| are) (?:\w+ly )?(?:right|correct)
    |(?:that's a )?(?:good|great|fair|excellent|nice) (?:call|point|idea|catch|feedback|thinking
    |suggestion|instinct)|agreed|i agree|(?:that )?makes sense|(?:i )?underst(?:oo|an)d|got it|noted
    |my (?:mistake|bad|apologies)|exactly|will do)
    |^(?:承知|了解|なるほど|收到|明白|你[说說]得[对對])""")
_TAKES_NOTE = Cue(r"""(?:understood|got it|noted|will do|agreed|makes sense|good to know|ok(?:ay)?
    |sounds good|sure)\b(?!.{0,40}\b(?:let me|here|look|check|\?))""")
_RECALL = Cue(r"""^\W*(?:(?:ok|please|let's),? )*(?:hi|hello|hey|continue|resume|go on|carry on)\W*$
    |\b(?:what do you (?:know|remember)|where (?:were|are|did) we|recap|remind me|summari[sz]e
    |catch me up|what (?:did|have) we (?:decide|agree|settle)|what(?: are|'s| is) (?:the
    |our) (?:\w+ )?(?:rules|status|decisions|constraints|conventions)
    |(?:the|your) (?:brief|memory))""")
_TROUBLE = Cue(rf"""\b(?:fail|error|broke|bug|crash|wrong|flak|hang|slow|stuck|leak|regress|panic
    |why\b|problem|missing|kill|time[sd]? ?out|exception|freez|glitch|weird|strange|blank|still\b
    |(?:does|did|is|are|wo|ca|was)(?:n'?t| not)\b|not (?:work|show|visible|load|be)|no longer|cannot
    |investigate|debug)|{languages.TROUBLE}""")

# Of a long reply, only the start and the end bear on what the person said.
_FIRST_TURNS, _LAST_TURNS = 4, 8
_SENTENCES_A_TURN = 40


@dataclass(eq=False)
class Exchange:
    prompt: Turn | None
    # The assistant's last words before the prompt: what a bare "yes" or "B" refers to.
    offer: Turn | None = None
    before: Exchange | None = None
    # The assistant's prose and its tool calls, in order.
    steps: list[Turn] = field(default_factory=list)
    _sentences: dict[int, list[Sentence]] = field(default_factory=dict)

    def sentences(self, turn: Turn | None) -> list[Sentence]:
        if turn is None:
            return []
        if self.before and turn is self.offer and id(turn) in self.before._sentences:
            return self.before.sentences(turn)
        if id(turn) not in self._sentences:
            self._sentences[id(turn)] = sentences(turn)
        return self._sentences[id(turn)]

    def excerpt(self, sentence: Sentence) -> str:
        return excerpt(sentence, self.sentences(sentence.turn))

    @cached_property
    def reply(self) -> list[Turn]:
        return [step for step in self.steps if step.form != "tool"]

    @cached_property
    def tools(self) -> list[Turn]:
        return [step for step in self.steps if step.form == "tool"]

    @property
    def said(self) -> list[Sentence]:
        return self.sentences(self.prompt)

    @cached_property
    def subject(self) -> Topic:
        return Topic().union(*(sentence.words for sentence in self.said))

    @cached_property
    def answers(self) -> list[Sentence]:
        turns = self.reply[:_FIRST_TURNS] + self.reply[_FIRST_TURNS:][-_LAST_TURNS:]
        return [s for turn in turns for s in self.sentences(turn)[:_SENTENCES_A_TURN]]

    @cached_property
    def reaction(self) -> list[Sentence]:
        return self.sentences(self.reply[0])[:3] if self.reply else []

    @cached_property
    def agreed(self) -> bool:
        return bool(self.reply and _AGREES.match(lowered(self.reply[0].text[:80])))

    @cached_property
    def acknowledged(self) -> bool:
        """Whether the assistant only took note, as it does of a rule and never of a task."""
        if self.tools or len(self.reply) != 1 or len(self.reply[0].text) > 300:
            return False
        return bool(_TAKES_NOTE.match(lowered(self.reply[0].text)))

    @cached_property
    def recalling(self) -> bool:
        """Whether the assistant was asked for nothing new, and so may be retelling its brief."""
        return self.prompt is None or bool(_RECALL.search(lowered(self.prompt.text[:200])))

    @cached_property
    def troubled(self) -> bool:
        """Whether the person reported that something is wrong."""
        return bool(self.prompt and _TROUBLE.search(lowered(self.prompt.text[:2000])))

    @cached_property
    def diagnosis(self) -> Turn | None:
        """The assistant's last words before its first edit."""
        last = None
        for step in self.steps:
            if is_edit(step):
                return last
            last = last if step.form == "tool" else step
        return None

    @cached_property
    def acted(self) -> bool:
        """Whether the assistant changed something, as opposed to only talking."""
        if any(map(is_edit, self.tools)):
            return True
        # Edits made through a shell, and all those in an exported chat, show only in the prose.
        return any(_REPORTS_WORK.search(lowered(turn.text[:160])) for turn in self.reply[-12:])


def is_edit(step: Turn) -> bool:
    return step.form == "tool" and bool(_EDITS.match(step.about[:60]))


def lowered(text: str) -> str:
    return written_out(text.lower().replace("’", "'").replace("*", ""))


def exchanges(turns: Iterable[Turn]) -> Iterator[Exchange]:
    current, last_words = Exchange(None), None
    for turn in turns:
        if turn.form == "tool":
            current.steps.append(turn)
        elif turn.form in ("summary", "paste"):
            continue
        elif turn.role != "user":
            current.steps.append(turn)
            last_words = turn
        elif not turn.text.startswith('{"'):
            yield current
            # Only one step back is ever needed, and the rest may be freed.
            current.before = None
            current = Exchange(turn, last_words, current)
    yield current
