"""Importing from ai-hist: its SQLite database, or an export as SQLite or JSON lines."""

from __future__ import annotations

import gzip
import hashlib
import json
import re
import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from mneia_tui.base import files
from mneia_tui.errors import BadInputError
from mneia_tui.interop.source import Batch, Source
from mneia_tui.interop.trajectories import as_batch, candidates_of, is_trajectory, stamp, text
from mneia_tui.memory.item import Candidate, Provenance, Refusal
from mneia_tui.transcripts.source import mapping
from mneia_tui.transcripts.turn import Turn

Row = dict[str, Any]

MAX_ROWS = 500_000

_SQLITE = b"SQLite format 3\0"
_GZIP = b"\x1f\x8b"
_ROW_KEYS = {"source", "prompt", "timestamp_ms"}
# Rows from these sources were written by programs, not typed by a person.
_NOT_TYPED = ("trajectory", "relay")
_CONFIDENCE_LINE = re.compile(r"[01](?:\.\d+)?|null")
_EXPORT = "Make one with `ai-hist export FILE --project NAME`."


def recognises(source: Source) -> bool:
    if source.head.startswith((_SQLITE, _GZIP)):
        return True
    opening = () if source.path.is_dir() else source.text.lstrip().split("\n", 5)[:5]
    return any(_loaded(line).keys() >= _ROW_KEYS for line in opening if line.lstrip()[:1] == "{")


def parse(source: Source) -> list[Batch]:
    refused: list[Refusal] = []
    if source.head.startswith(_SQLITE):
        runs, history = _read_database(source.path)
    else:
        runs, history = [], _read_lines(source, refused)
    stored = {run.get("id") for run in runs}
    mirrored = [r for r in history if r.get("source") == "trajectory"]
    runs += [_unflattened(r) for r in mirrored if str(r.get("session_id")) not in stored]
    if own := _own(runs, "project_id", source.root):
        # A compacted file names no project, and neither do some runs.
        runs = own + [run for run in runs if not run.get("project_id")]
    documents = map(_document, runs)
    candidates = [c for document in documents for c in candidates_of(document, source.name)]

    typed = [row for row in history if row.get("source") not in _NOT_TYPED]
    prompts = _own(typed, "project", source.root)
    if not prompts and len({text(row.get("project")) for row in typed} - {""}) > 1:
        why = "They come from several projects, and none is this one."
        refused.append(Refusal(f"the prompts in {source.name}", why, _EXPORT))
        typed = []
    said = list(_stated_in(prompts or typed, source.name))
    return [as_batch(candidates, refused), Batch(said, Provenance(extractor="ai-hist"), ask=True)]


def _read_database(path: Path) -> tuple[list[Row], list[Row]]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
            db.row_factory = sqlite3.Row
            db.text_factory = lambda data: data.decode(errors="replace")
            names = {
                row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            }
            if not names & {"trajectories", "history"}:
                raise BadInputError(f"{path} is a database, but not ai-hist's.", _EXPORT)
            runs, history = (
                [dict(row) for row in db.execute(f"SELECT * FROM {table} LIMIT {MAX_ROWS + 1}")]
                if table in names
                else []
                for table in ("trajectories", "history")
            )
    except sqlite3.Error as error:
        raise BadInputError(f"Cannot read the database {path}: {error}.", _EXPORT) from error
    if max(len(runs), len(history)) > MAX_ROWS:
        raise BadInputError(f"{path} has more than {MAX_ROWS:,} rows.", _EXPORT)
    return runs, history


def _read_lines(source: Source, refused: list[Refusal]) -> list[Row]:
    if source.head.startswith(_GZIP):
        try:
            with gzip.open(source.path) as file:
                content = files.read_stream(file, str(source.path))  # type: ignore[arg-type]
        except (OSError, EOFError, zlib.error) as error:
            raise BadInputError(f"Cannot unpack {source.path}: {error}.", _EXPORT) from error
    else:
        content = source.text
    rows = []
    for number, line in enumerate(content.split("\n"), 1):
        if line.strip() and (row := _loaded(line)).keys() >= _ROW_KEYS:
            rows.append(row)
        elif line.strip():
            refused.append(Refusal(f"line {number}", "It is not a row of ai-hist.", _EXPORT))
            if len(refused) > 100:
                break
    if not rows or len(refused) > 100:
        raise BadInputError(f"{source.path} is not an export of ai-hist.", _EXPORT)
    return rows


def _own(rows: list[Row], column: str, root: str) -> list[Row]:
    """The rows whose project is this checkout or has its name. One database serves them all."""
    name = Path(root).name
    return [row for row in rows if name in re.split(r"[/\\]", str(row.get(column)))]


def _document(run: Row) -> dict[str, Any]:
    """A row lacks a raw trajectory's decisions, so its file is read where that is still there."""
    with suppress(BadInputError, OSError, ValueError):
        if isinstance(path := run.get("path"), str) and Path(path).is_file():
            document = files.parse_json(files.read_text(path), path)
            if is_trajectory(document) and document["id"] == run.get("id"):
                return mapping(document)
    retrospective = _loaded(run.get("retrospective_json"))
    if retrospective.get("type") == "compacted":
        return retrospective
    return {
        "id": run.get("id"),
        "task": {"title": run.get("task_title")},
        "status": run.get("status"),
        "startedAt": run.get("started_at"),
        "completedAt": run.get("completed_at"),
        "decisions": _value(run.get("decisions_json")),
        "retrospective": retrospective,
    }


def _unflattened(row: Row) -> Row:
    """What can be told apart in an export, which has a run's fields a line each, unlabelled.

    The title follows the status, a choice and its reasoning follow a question, and learnings
    follow the confidence.
    """
    lines = str(row["prompt"]).split("\n") if "prompt" in row else []
    statuses = (
        n for n, line in enumerate(lines[:4]) if line in ("active", "completed", "abandoned")
    )
    start = next(statuses, None)
    status, title = (None, None) if start is None else [*lines, None][start : start + 2]
    lines = lines[0 if start is None else start + 2 :]
    end = max((n for n, line in enumerate(lines) if _CONFIDENCE_LINE.fullmatch(line)), default=-1)
    # The summary and the approach stand just before the confidence.
    body, learnings = (lines[: max(end - 2, 0)], lines[end + 1 :]) if end >= 0 else (lines, [])
    decisions = [
        dict(zip(("question", "chosen", "reasoning"), _answer(body[n : n + 3]), strict=False))
        for n, line in enumerate(body)
        if line.endswith("?") or body[n + 1 : n + 2] == [line]
    ]
    retrospective = {"summary": lines[end - 2] if end >= 2 else "", "learnings": learnings}
    return {
        "id": row.get("session_id") or "trajectory",
        "project_id": row.get("project"),
        "task_title": title,
        "status": status,
        "completed_at": row.get("timestamp_ms"),
        "decisions_json": json.dumps(decisions),
        "retrospective_json": json.dumps(retrospective),
    }


def _answer(lines: list[str]) -> list[str]:
    """A question's lines, up to the next question."""
    return lines[: next((n for n, line in enumerate(lines) if n and line.endswith("?")), None)]


def _stated_in(prompts: list[Row], file_name: str) -> Iterator[Candidate]:
    """What the person laid down in their prompts, as the offline extractor reads them."""
    from mneia_tui.capture.extractors.interface import Passage
    from mneia_tui.capture.extractors.offline import OfflineExtractor

    sessions: defaultdict[str, dict[str, Turn]] = defaultdict(dict)
    for row in sorted(prompts, key=lambda row: stamp(row.get("timestamp_ms")) or ""):
        if prompt := text(row.get("prompt")):
            digest = hashlib.sha256(row["prompt"].encode(errors="replace")).hexdigest()[:16]
            key = f"prompt:{row.get('timestamp_ms')}:{digest}"
            turn = Turn(key, "user", "message", prompt, at=stamp(row.get("timestamp_ms")))
            sessions[text(row.get("session_id"))][key] = turn
    for session, turns in sessions.items():
        for extraction in OfflineExtractor().extract(Passage(list(turns.values()))):
            for candidate in extraction.candidates:
                evidence = tuple(
                    replace(
                        said,
                        speaker="user",
                        at=turns[said.turn or ""].at,
                        source=f"{file_name}#{said.turn}",
                        session=session or None,
                    )
                    for said in candidate.evidence
                )
                yield replace(candidate, evidence=evidence)


def _loaded(encoded: object) -> Row:
    return mapping(_value(encoded))


def _value(encoded: object) -> Any:
    try:
        return files.parse_json(encoded, "A value") if isinstance(encoded, str) else None
    except BadInputError:
        return None
