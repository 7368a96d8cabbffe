"""Learning from earlier runs: what a trajectory settled, in any of its three shapes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mneia_tui.base import clock, files
from mneia_tui.errors import BadInputError
from mneia_tui.interop.source import Batch, Source
from mneia_tui.memory.item import (
    MAX_BODY,
    MAX_TITLE,
    Candidate,
    Evidence,
    Kind,
    Provenance,
    Refusal,
)
from mneia_tui.text import words
from mneia_tui.text.plaintext import one_line, shorten, without_colour
from mneia_tui.text.redaction import redact, without_any_home
from mneia_tui.transcripts.source import mapping

# What the tools write by themselves, or when given nothing to say.
_AUTOMATIC = re.compile(
    r"""(?ix) (?: standard\ approach | none | n/?a | tbd | todo | unknown | [\W_]* ) \.? $
    | "[^"]{1,200}"\ (?: completed | failed | skipped | retrying | \(\d+\ attempts\) )
    | .{0,400}\ succeeded\ after\ retries
    | resolved:"""
)
_ABANDONED = re.compile(r"(?:Workflow a|A)bandoned: ")
# A choice of fewer words needs its question to make sense.
_STANDS_ALONE = 5
# A grouped decision is retold if a written one has this share of its words.
_RETOLD = 0.6
# Someone chose to write these down, which is surer than any rule of thumb.
_CONFIDENCE = 0.6
_LONGEST = 50_000
_YEAR_3000_MS = 32_503_680_000_000


def is_trajectory(document: object) -> bool:
    fields = mapping(document)
    if not isinstance(fields.get("id"), str):
        return False
    is_run = "chapters" in fields or (
        "task" in fields and ("startedAt" in fields or "status" in fields)
    )
    return is_run or fields.get("type") == "compacted"


def candidates_of(document: dict[str, Any], file_name: str = "") -> list[Candidate]:
    """Each candidate's evidence has `file_name#citation` as its source."""
    return without_repeats(_Trajectory(document, file_name).candidates())


def without_repeats(candidates: Iterable[Candidate | None]) -> list[Candidate]:
    """One candidate for each statement, holding the evidence of all that made it."""
    firsts: dict[tuple[str, ...], Candidate] = {}
    evidence: dict[tuple[str, ...], list[Evidence]] = {}
    for candidate in filter(None, candidates):
        # Runs that failed alike differ only in how long they took.
        body = "" if candidate.kind == "dead_end" else candidate.body
        key = (candidate.kind, words.fingerprint(candidate.title), words.fingerprint(body))
        firsts.setdefault(key, candidate)
        evidence.setdefault(key, []).extend(candidate.evidence)
    return [replace(first, evidence=tuple(evidence[key][:10])) for key, first in firsts.items()]


class _Trajectory:
    def __init__(self, document: dict[str, Any], file_name: str) -> None:
        self._fields = document
        self._file_name = file_name
        self._id = shorten(one_line(text(document.get("id"))), 100)
        self._retrospective = mapping(document.get("retrospective"))
        times = (stamp(document.get(key)) for key in ("completedAt", "compactedAt", "startedAt"))
        self._at = next(filter(None, times), None)

    def candidates(self) -> Iterator[Candidate | None]:
        yield from self._decisions()
        yield from self._advice()
        yield from self._notes()
        if self._fields.get("status") == "abandoned":
            yield self._dead_end()

    def _decisions(self) -> Iterator[Candidate | None]:
        for place, event in self._events():
            if event.get("type") == "decision":
                raw = mapping(event.get("raw")) or {"chosen": event.get("content")}
                yield self._decision(raw, place, stamp(event.get("ts")))
        for n, fields in numbered(self._retrospective.get("decisions")):
            yield self._decision(mapping(fields), f"retrospective:{n}")
        listed = numbered(self._fields.get("decisions"))
        written = [self._decision(mapping(fields), str(n)) for n, fields in listed]
        yield from written
        told = [set(words.terms(f"{c.title} {c.body}")) for c in written[:200] if c]
        for g, group in numbered(self._fields.get("decisionGroups")):
            for n, fields in numbered(mapping(group).get("decisions")):
                if grouped := self._decision(mapping(fields), f"group:{g}:{n}"):
                    terms = set(words.query_terms(grouped.title))
                    if not any(len(terms & other) >= _RETOLD * len(terms) for other in told):
                        yield grouped

    def _decision(
        self, fields: dict[str, Any], place: str, at: str | None = None
    ) -> Candidate | None:
        question, chosen = text(fields.get("question")), text(fields.get("chosen"))
        # A workflow runner records this for each step that follows a failed one.
        if chosen in ("", "skip"):
            return None
        if words.fingerprint(question) == words.fingerprint(chosen):
            question = ""
        title = chosen
        if question and len(chosen.split()) < _STANDS_ALONE:
            lead = question if question.endswith("?") else f"{question.rstrip('.:')}:"
            title, question = f"{lead} {chosen}", ""
        others = "; ".join(
            filter(None, (_option(o) for _, o in numbered(fields.get("alternatives"))))
        )
        impact = text(fields.get("impact"))
        details = {
            "": text(fields.get("reasoning")),
            "Question: ": question,
            "Instead of: ": others,
            "Impact: ": impact,
        }
        citation = f"decision:{self._id}:{place}"
        weighed = bool(others or impact)
        return self._candidate("decision", title, details, citation, weighed, quote=chosen, at=at)

    def _advice(self) -> Iterator[Candidate | None]:
        sorts: tuple[tuple[str, Kind, str, tuple[str, ...]], ...] = (
            ("convention", "constraint", "pattern", ("rationale", "scope")),
            ("lesson", "fact", "lesson", ("recommendation", "context")),
        )
        for name, kind, headline, rest in sorts:
            for n, entry in numbered(self._fields.get(f"{name}s")):
                fields = mapping(entry) or {headline: entry}
                details = {f"{key.capitalize()}: ": text(fields.get(key)) for key in rest}
                citation = f"reflection:{self._id}:{name}:{n}"
                yield self._candidate(kind, text(fields.get(headline)), details, citation, True)

    def _notes(self) -> Iterator[Candidate | None]:
        lists: tuple[tuple[object, Kind, str], ...] = (
            (self._retrospective.get("learnings"), "fact", "learning"),
            (self._fields.get("keyLearnings"), "fact", "learning"),
            (self._fields.get("keyFindings"), "fact", "keyfinding"),
            (self._fields.get("openQuestions"), "open_question", "openquestion"),
        )
        for entries, kind, name in lists:
            for n, entry in numbered(entries):
                citation = f"finding:{self._id}:{name}:{n}"
                yield self._candidate(kind, text(entry), {}, citation, name == "learning")

    def _dead_end(self) -> Candidate | None:
        task = self._fields.get("task")
        title = shorten(text(mapping(task).get("title", task)), 120) or self._id
        summary = text(self._retrospective.get("summary"))
        citation, reason, at = f"reflection:{self._id}:summary", summary, None
        for place, event in self._events():
            if found := _ABANDONED.match(content := text(event.get("content"))):
                citation, at = f"finding:{self._id}:{place}", stamp(event.get("ts"))
                reason = content[found.end() :]
        # A runner wraps an error again at each level: `Step "x" failed: Step "x" failed after …`.
        cause = reason[reason.rfind(': Step "') + 2 :] if ': Step "' in reason else reason
        challenges = " ".join(text(c) for _, c in numbered(self._retrospective.get("challenges")))
        details = {"": summary if summary != reason else "", "Challenges: ": challenges.strip()}
        headline = f"{title} was abandoned{f': {cause}' if cause else ''}"
        return self._candidate("dead_end", headline, details, citation, True, reason or title, at)

    def _events(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for c, chapter in numbered(self._fields.get("chapters")):
            for e, event in numbered(mapping(chapter).get("events")):
                yield f"chapter:{c}:event:{e}", mapping(event)

    def _candidate(
        self,
        kind: Kind,
        statement: str,
        details: dict[str, str],
        citation: str,
        load_bearing: bool,
        quote: str = "",
        at: str | None = None,
    ) -> Candidate | None:
        if _AUTOMATIC.match(whole := one_line(statement)):
            return None
        title = shorten(whole, MAX_TITLE)
        parts = [whole] if title != whole else []
        parts += [label + detail for label, detail in details.items() if detail]
        source = f"{self._file_name}#{citation}" if self._file_name else citation
        evidence = Evidence(
            quote or statement, verified=True, at=at or self._at, source=source, session=self._id
        )
        body = shorten("\n".join(parts), MAX_BODY)
        return Candidate(kind, title, body, load_bearing, (evidence,), confidence=_CONFIDENCE)


def _option(alternative: object) -> str:
    fields = mapping(alternative) or {"option": alternative}
    option, reason = text(fields.get("option")), text(fields.get("reason"))
    return f"{option} ({reason})" if option and reason else option


def text(value: object) -> str:
    """Fit to store: secrets are masked before anything is cut, and home folders are gone."""
    if not isinstance(value, str):
        return ""
    return without_any_home(redact(without_colour(value[:_LONGEST]))).strip()


def numbered(value: object) -> Iterator[tuple[int, Any]]:
    return enumerate(value if isinstance(value, list) else ())


def stamp(value: object) -> str | None:
    """A time given in ISO 8601 or in epoch milliseconds."""
    if isinstance(value, int | float) and 0 < value < _YEAR_3000_MS:
        return clock.to_stamp(value / 1000)
    return clock.normalise(value)


MAX_FILES = 50_000

# Where a project keeps them, should the folder named be the project's own.
_ROOTS = (".agentworkforce/trajectories", ".trajectories")
_BOOKKEEPING = ("index.json", ".sync-state.json", "compaction.json")
_BOOKKEEPING_ENDINGS = (".trace.json", ".compaction.json")
_NEVER_ENTERED = (".git", "node_modules")


def recognises(source: Source) -> bool:
    return source.path.is_dir() or is_trajectory(source.json)


def parse(source: Source) -> list[Batch]:
    if not source.path.is_dir():
        return [as_batch(candidates_of(source.json, source.name))]
    candidates: list[Candidate] = []
    refused = []
    trajectories = 0
    for path in _files_below(source.path):
        name = path.relative_to(source.path).as_posix()
        try:
            document = files.parse_json(files.read_text(path), name)
        except BadInputError as error:
            # A run that is still being written must not keep hundreds of others out.
            refused.append(Refusal(name, error.message, error.fix))
            continue
        if is_trajectory(document):
            trajectories += 1
            candidates += candidates_of(document, name)
    if not trajectories and refused:
        raise BadInputError(refused[0].message, refused[0].fix)
    if not trajectories:
        raise BadInputError(
            f"{source.path} is a folder with no trajectories in it.",
            f"Name a file, or a folder such as {_ROOTS[0]}.",
        )
    return [as_batch(candidates, refused)]


def as_batch(candidates: Iterable[Candidate], refused: Sequence[Refusal] = ()) -> Batch:
    provenance = Provenance(extractor="trajectory")
    return Batch(without_repeats(candidates), provenance, ask=True, refused=refused)


def _files_below(folder: Path) -> list[Path]:
    roots = [folder / root for root in _ROOTS if (folder / root).is_dir()] or [folder]
    found = []
    for seen, path in enumerate(path for root in roots for path in _walk(root)):
        if seen >= MAX_FILES:
            raise BadInputError(
                f"{folder} holds more than {MAX_FILES:,} files.", "Name a folder inside it."
            )
        name = path.name.lower()
        is_bookkeeping = name in _BOOKKEEPING or name.endswith(_BOOKKEEPING_ENDINGS)
        if name.endswith(".json") and not is_bookkeeping and path.is_file():
            found.append(path)
    return sorted(found)


def _walk(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in _NEVER_ENTERED]
        yield from (Path(folder, name) for name in names)
