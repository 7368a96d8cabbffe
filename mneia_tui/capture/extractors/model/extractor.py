"""Read a passage with a model, chunk by chunk, within the day's allowance."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace

from mneia_tui.capture.extractors.interface import Extraction, Passage, Usage
from mneia_tui.capture.extractors.model import answers, prompts
from mneia_tui.capture.extractors.model.call import (
    MAX_ANSWER_TOKENS,
    OR_OFFLINE,
    CutOffError,
    Reply,
    Request,
    Route,
    TimedOutError,
    TooLongError,
    as_data,
    estimate_tokens,
    setting,
)
from mneia_tui.capture.extractors.model.chunks import Chunk, next_chunk, pieces_of
from mneia_tui.capture.extractors.model.options import ENDPOINTS, Options
from mneia_tui.errors import ExtractorError
from mneia_tui.memory.compare import Comparison
from mneia_tui.memory.item import Candidate
from mneia_tui.text.plaintext import shorten

_SMALLEST_CHUNK = 500
_SMALLEST_ANSWER = 250
_INSTRUCTION_TOKENS = estimate_tokens(prompts.EXTRACT_AFTER_CARDS)
_JUDGED_BODY = 300


class ModelExtractor:
    """An `Extractor` and a `Judge`. Nothing is run or contacted until there is something to ask."""

    def __init__(
        self,
        options: Options,
        route: Route,
        spent_today: Callable[[], int] = lambda: 0,
        check_consent: Callable[[], None] = lambda: None,
    ) -> None:
        """`spent_today` is asked before each call, since other readers spend from the same cap."""
        self.name = options.name
        self._route = route
        self._check_consent = check_consent
        self._cap = options.daily_tokens
        self._spent_today = spent_today
        self._chunk_tokens = options.chunk_tokens or self._route.chunk_tokens
        # A small chunk means a small context, which the answer has to share.
        self._answer_tokens = min(self._chunk_tokens // 2, MAX_ANSWER_TOKENS)
        self._answer_limit = MAX_ANSWER_TOKENS

    def extract(self, passage: Passage) -> Iterator[Extraction]:
        """A call that cost something and gave nothing is yielded too, covering no turn."""
        pieces = pieces_of(passage.context)
        start, covered = len(pieces), 0
        pieces += pieces_of(passage.turns)
        if start == len(pieces):
            yield Extraction(len(passage.turns))
        while start < len(pieces):
            room = min(self._chunk_tokens, self._cap - self._spent_today() - _INSTRUCTION_TOKENS)
            if room < _SMALLEST_CHUNK:
                raise self._capped()
            chunk = next_chunk(pieces, start, passage.earlier, room)
            try:
                found = yield from self._read(chunk)
            except TooLongError as error:
                if not self._make_room(chunk, room, error):
                    raise
                continue
            start += chunk.length
            # A turn is covered once its last piece is read.
            reached = pieces[start].index if start < len(pieces) else len(passage.turns)
            yield replace(found, covered=reached - covered)
            covered = reached

    def judge(self, pairs: Sequence[tuple[Candidate, Candidate]]) -> tuple[list[Comparison], Usage]:
        """Pairs that one request cannot hold, or that get no answer, are compared by rule."""
        shown, room = [], self._chunk_tokens
        for number, (new, old) in enumerate(pairs[: prompts.MAX_PAIRS], 1):
            pair = {"pair": number, "new": _note(new), "old": _note(old)}
            if (room := room - estimate_tokens(as_data(pair))) < 0:
                break
            shown.append(pair)
        if not shown:
            return answers.comparisons({}, pairs), Usage()
        request = Request(
            prompts.JUDGE, as_data({"pairs": shown}), prompts.judge_schema(len(shown))
        )
        try:
            reply = self._ask(request)
        except TimedOutError:
            reply = Reply("", Usage(tokens_in=request.tokens))
        answer = answers.find_list(reply.text, "answers") or {}
        asked = answers.comparisons(answer, pairs[: len(shown)])
        return asked + answers.comparisons({}, pairs[len(shown) :]), reply.usage

    def _make_room(self, chunk: Chunk, room: int, error: TooLongError) -> bool:
        """Halve the chunk, and fit the answer's room to the error. False if nothing can change."""
        answer_tokens = self._answer_tokens
        if not isinstance(error, CutOffError):
            self._answer_limit = max(answer_tokens // 2, _SMALLEST_ANSWER)
        if self.name in ENDPOINTS:  # A client chooses the room itself.
            self._answer_tokens = min(answer_tokens * 2, self._answer_limit)
        if chunk.length == 1 or room == _SMALLEST_CHUNK:
            return self._answer_tokens != answer_tokens
        half = min(room, estimate_tokens(chunk.data)) // 2
        self._chunk_tokens = max(half, _SMALLEST_CHUNK)
        return True

    def _read(self, chunk: Chunk) -> Generator[Extraction, None, Extraction]:
        instructions = prompts.EXTRACT_AFTER_CARDS if chunk.earlier else prompts.EXTRACT
        request = Request(instructions, chunk.data, prompts.EXTRACT_SCHEMA)
        label = self._route.label
        for _ in range(2):
            try:
                reply = self._ask(request)
            except TimedOutError:
                yield Extraction(0, usage=Usage(tokens_in=request.tokens))
                raise
            unfinished = reply.cut_off or reply.refused
            answer = None if unfinished else answers.find_list(reply.text, "items")
            if answer and (found := answers.candidates(answer, chunk)) is not None:
                return Extraction(0, found, answers.withdrawn(answer, chunk), reply.usage)
            yield Extraction(0, usage=reply.usage)
            if reply.cut_off:
                raise CutOffError(f"The answer from {label} was cut off.")
            if reply.refused:
                raise ExtractorError(f"{label} declined to read part of the session.", OR_OFFLINE)
        raise ExtractorError(
            f"{label} twice answered with something other than the JSON asked for.",
            f"Name a more capable model as {setting('model')}. {OR_OFFLINE}",
        )

    def _ask(self, request: Request) -> Reply:
        if self._spent_today() + request.tokens > self._cap:
            raise self._capped()
        reply = self._route.ask(
            replace(request, answer_tokens=self._answer_tokens, check_consent=self._check_consent)
        )
        # The cap counts journaled tokens, so a route that reports none must not be free.
        tokens_in = reply.usage.tokens_in or request.tokens
        tokens_out = reply.usage.tokens_out or estimate_tokens(reply.text)
        usage = replace(reply.usage, tokens_in=tokens_in, tokens_out=tokens_out)
        return replace(reply, usage=usage)

    def _capped(self) -> ExtractorError:
        return ExtractorError(
            f"The daily cap of {self._cap:,} tokens leaves no room for another request "
            f"({self._spent_today():,} are spent).",
            f"The unread turns wait for tomorrow, or raise {setting('daily_tokens')}.",
        )


def _note(item: Candidate) -> dict[str, str]:
    return {"kind": item.kind, "title": item.title, "body": shorten(item.body, _JUDGED_BODY)}
