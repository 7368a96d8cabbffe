"""The confirmed rules that bear on a task, the work that they cover, and a broken rule's card."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from mneia_tui.base import clock, git
from mneia_tui.capture.extractors.check import Breach, Check, Step
from mneia_tui.capture.judging import may_be_sent
from mneia_tui.capture.quotes import SessionText
from mneia_tui.memory import entries
from mneia_tui.memory.actor import MNEIA
from mneia_tui.memory.db import shelves
from mneia_tui.memory.item import Doubt, Item
from mneia_tui.memory.journal import Entry
from mneia_tui.memory.store import Store
from mneia_tui.text import globs, shell
from mneia_tui.text.plaintext import one_line, shorten
from mneia_tui.text.redaction import redact
from mneia_tui.transcripts import calls
from mneia_tui.transcripts.turn import Turn

_MOST_RULES, _MOST_PLACES, _LINE_LENGTH = 30, 6, 200


def check_of(
    store: Store, text: SessionText, new: Sequence[Turn], *, is_whole: bool
) -> Check | None:
    """None if no confirmed rule bears on the new turns."""
    if not shelves.count_confirmed(store.db):
        return None
    steps, mended = _steps(text, {turn.key for turn in new})
    if not (rules := _rules(store, [step for step in steps if step.is_new])):
        return None
    everywhere = any(not (rule.paths or rule.commands) for rule in rules)
    ignored = git.ignored_among(text.checkout, list({s.file for s in steps if s.lines}))
    for step in steps:
        is_covered = everywhere or any(globs.matches(rule.paths, step.file) for rule in rules)
        if step.file in ignored or not (is_covered and step.is_new):
            step.lines = []
    return Check(rules, steps, is_whole, frozenset(mended))


def _rules(store: Store, steps: Sequence[Step]) -> list[Item]:
    """Those whose scope the steps touched, then the constraints that hold everywhere."""
    if not steps:
        return []
    files = list({step.file for step in steps if step.file})
    lines = [step.line for step in steps if step.line]
    files += {path for line in lines for path in line.writes}
    programs = {program for line in lines for program in line.programs}
    touched = [
        item_id
        for item_id, patterns, commands in shelves.scopes(store.db, files, programs)
        if any(line.runs(commands) for line in lines)
        or any(globs.matches(patterns, file) for file in files)
    ]
    branch = steps[-1].turn.branch or git.branch_of(store.binding.root)
    scoped = sorted(shelves.among(store.db, touched), key=lambda row: row["n"])
    general = (row for row in shelves.best_first(store.db, "rule", branch) if not row["commands"])
    rows = [
        row
        for row in (*scoped, *islice(general, _MOST_RULES))
        if row["shelf"] in ("rule", "confirmed")
        and (row["status"], row["kind"] == "open_question") == ("active", False)
        and row["on_branch"] in (None, branch)
        and (row["expires"] or "~") >= clock.today()
    ]
    items = store.items(row["id"] for row in rows[:_MOST_RULES])
    return [item for item in items if may_be_sent(store, item)]


def _steps(text: SessionText, new: set[str]) -> tuple[list[Step], set[str]]:
    """In order, and without the lines that were put in and taken out again; and those."""
    steps: list[Step] = []
    since_command: dict[tuple[str, bool], Step] = {}
    # By file and line: the steps that hold it.
    holders: dict[str, dict[str, list[Step]]] = {}
    mended = set()
    for turn in text.turns:
        if turn.command and (step := _command(text, turn, is_new=turn.key in new)):
            steps.append(step)
            since_command = {}
        for path in () if turn.failed else turn.changed:
            if not (file := redact(text.places.inside(path))):
                continue
            if (key := (file, turn.key in new)) not in since_command:
                since_command[key] = Step(turn, turn.key in new, file=file)
                steps.append(since_command[key])
            held = holders.setdefault(file, {})
            for line in _changed_lines(text, turn, path, held):
                reverse = {"+": "-", "-": "+"}[line[0]] + line[1:]
                if held.get(reverse):
                    held[reverse].pop().lines.remove(reverse)
                    mended.add(f"{file}: {reverse}")
                else:
                    since_command[key].lines.append(line)
                    held.setdefault(line, []).append(since_command[key])
    return steps, mended


def _command(text: SessionText, turn: Turn, *, is_new: bool) -> Step | None:
    """Its start, and then each part that did not fit. None if it only shows something."""
    masked = text.places.shortened(redact(text.reading.without_private(turn.command)))
    line, parts = shell.Line(masked), calls.doing(masked)
    if not (parts or line.writes):
        return None
    for document in line.documents:  # It may be the text of any file.
        masked = masked.replace(f"\n{document}\n", " … ")
    start = shorten(whole := one_line(masked), _LINE_LENGTH)
    spelled = (one_line(" ".join(words)) for words in parts if start != whole)
    rest = " ; ".join(shorten(part, 80) for part in spelled if part[:12] not in start)
    shown = f"{start} ; {shorten(rest, _LINE_LENGTH)}" if rest else start
    return Step(turn, is_new, shown, line)


def _changed_lines(
    text: SessionText, turn: Turn, path: str, held: dict[str, list[Step]]
) -> Iterator[str]:
    """`held` has the lines of earlier edits, which an edit may change without quoting them."""

    def lines(side: str) -> Counter[str]:
        masked = redact(text.reading.without_private(side))
        return Counter(shorten(one_line(line), _LINE_LENGTH) for line in masked.splitlines())

    for old, new in ((old, new) for its, old, new in turn.edits if its == path):
        added = (line[2:] for line, steps in held.items() if line[0] == "+" for _ in steps)
        if old is None:
            old = "\n".join(added)
        elif (part := one_line(old)) and "\n" not in old and not held.get(f"+ {part}"):
            whole = next((line for line in added if part in line), part)
            old, new = whole, whole.replace(part, new)
        before, after = lines(old), lines(new)
        yield from (f"- {line}" for line in before - after if line)
        yield from (f"+ {line}" for line in after - before if line)


def record(store: Store, check: Check, breaches: Sequence[Breach], text: SessionText) -> list[str]:
    """Raise a card for each, and drop those whose lines are gone. Returns the rules' ids."""
    for rule in store.items(rule.id for rule in check.rules):
        if (
            rule.doubt
            and rule.is_broken
            and check.mended.issuperset(rule.doubt.detail.splitlines())
        ):
            store.record(Entry(entries.DOUBT_LIFTED, MNEIA, {"cause": "broken"}, item=rule.id))
    broken = []
    for breach in breaches:
        # It may have been reworded or retired while the model read.
        now = store.lookup(breach.rule.id)
        if now and now.status == "active" and now.wording == breach.rule.wording:
            waiting = now.doubt.detail.splitlines() if now.doubt and now.is_broken else []
            places = [*breach.places, *(place for place in waiting if place not in check.mended)]
            detail = "\n".join(list(dict.fromkeys(places))[:_MOST_PLACES])
            doubt = Doubt("broken", breach.why, detail)
            where = {"client": text.reading.client, "session": text.reading.session}
            entry = entries.doubt(now.id, MNEIA, doubt, **where)
            entry.text = (entry.text or {}) | {"path": text.checkout}
            store.record(entry)
            broken.append(now.id)
    return broken
