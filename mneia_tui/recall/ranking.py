"""Which items a brief should hold, best first, and fitting them into its budget."""

from __future__ import annotations

from mneia_tui.base import clock
from mneia_tui.base.git import TRUNKS
from mneia_tui.memory.db import checkout, shelves
from mneia_tui.recall import layout
from mneia_tui.text import words
from mneia_tui.text.words import without_headings

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from mneia_tui.memory.binding import Binding
    from mneia_tui.recall.request import Request

REPLACED_DAYS = 30
_MAX_REPLACED = 10
_MAX_MATCHES = 60
# In tokens: an id and two short words. It bounds how many rows are worth reading.
_CHEAPEST_LINE = 13
_HALF_LIFE_DAYS = 30


class Loaded:
    """What an agent knows without mneia, from the instruction files that its client loads."""

    __slots__ = ("_caseless", "_fingerprints", "_twins", "ids")

    def __init__(self, db: sqlite3.Connection, binding: Binding, client: str | None) -> None:
        every = checkout.lines(db, binding) if client else []
        lines = [line for line in every if client in (line["loaded_by"] or "").split()]
        said = {line["words"] for line in lines}
        self.ids = {line["item"] for line in every if line["item"] and line["words"] in said}
        # A file for some paths or tasks may never be loaded, so it stands in for no item.
        general = [line for line in lines if line["is_general"]]
        self._twins = {line["twin"] for line in general}
        self._fingerprints = {line["fingerprint"] for line in general}
        self._caseless = {fingerprint.casefold() for fingerprint in self._fingerprints}

    def says(self, row: sqlite3.Row) -> bool:
        """Whether it holds all that the brief would say of an item."""
        # A file cannot know that its line was replaced or is in doubt.
        if row["shelf"] == "replaced" or row["doubt"] or row["status"] == "disputed":
            return False
        if row["shelf"] == "instruction":
            return row["id"] in self.ids
        if not self._fingerprints:
            return False
        title, body = row["title"], row["body"]
        return (
            row["id"] in self._twins
            or (self._has(title) and (not body or self._has(body)))
            or (bool(body) and self._has(f"{title} {body}"))
        )

    def _has(self, text: str) -> bool:
        # A fingerprint is slow to make, and a brief asks about hundreds of texts.
        is_alike = words.caseless_fingerprint(text) in self._caseless
        return is_alike and words.fingerprint(text) in self._fingerprints


class Ranked:
    __slots__ = ("is_at_hand", "is_known", "nearness", "relevance", "row", "score")

    def __init__(self, row: sqlite3.Row, *, is_known: bool) -> None:
        self.row = row
        # The agent has it already, from its instruction files.
        self.is_known = is_known
        # From 0 to 1: how well it matches the task, and the branch and files being worked on.
        self.relevance = 0.0
        self.nearness = 0.0
        self.score = 0.0
        # It comes with a call that is within its scope, so the scope need not be spelled out.
        self.is_at_hand = False

    @property
    def why(self) -> str:
        shelf = self.row["shelf"]
        if self.relevance and (self.row["paths"] or self.row["commands"]):
            return "its scope or its subject came up"
        if shelf == "rule":
            return "confirmed constraint"
        if shelf == "instruction":
            return "in a file that this client does not load"
        if shelf == "replaced":
            return "recently replaced"
        if self.relevance:
            return "bears on the task"
        if self.nearness:
            return "bears on the branch or its files"
        return "confirmed" if shelf == "confirmed" else "important, and unreviewed"


def rank(db: sqlite3.Connection, request: Request, loaded: Loaded | None = None) -> list[Ranked]:
    found: dict[int, Ranked] = {}

    def ranked(row: sqlite3.Row) -> Ranked:
        return found.setdefault(row["n"], Ranked(row, is_known=bool(loaded and loaded.says(row))))

    chosen = request.chosen
    if not request.occasion:
        chosen = _asked_for(db, request)
        for row, strength in _matches(db, request.task, request):
            ranked(row).relevance = strength
    for row in shelves.among(db, chosen):
        entry = ranked(row)
        entry.relevance = entry.relevance or chosen[row["id"]]
        entry.is_at_hand = request.occasion == "tool" and entry.relevance >= 0.5
    if not request.relevant_only:
        for row, strength in _matches(db, _surroundings(request), request):
            ranked(row).nearness = strength
        for shelf, limit in _shelf_limits(request).items():
            for row in shelves.best_first(db, shelf, request.branch):
                if not (ranked(row).is_known or row["id"] in request.exclude):
                    limit -= 1
                if not limit:
                    break
        if loaded and request.client and not request.occasion:
            for row in shelves.instructions(db, loaded.ids, request.budget // _CHEAPEST_LINE):
                ranked(row)
        # One shared word is too little to tell an item ahead of its files.
        found = {
            n: entry
            for n, entry in found.items()
            if entry.row["id"] in chosen or not _waits_for_its_scope(entry.row)
        }
    now = clock.seconds()
    offered = [entry for entry in found.values() if _is_offered(entry.row, request, now)]
    for entry in offered:
        entry.score = _score(entry, request, now)
    return sorted(offered, key=lambda entry: (-entry.score, -entry.row["n"]))


def _shelf_limits(request: Request) -> dict[str, int]:
    """How many items of each shelf are worth reading."""
    most = request.budget // _CHEAPEST_LINE + 1
    if request.occasion == "subagent":
        return {"rule": most}
    return {"rule": most, "confirmed": most, "waiting": most // 4 + 1, "replaced": _MAX_REPLACED}


def _asked_for(db: sqlite3.Connection, request: Request) -> dict[str, float]:
    """The items that surely bear on the task, or on a file that is being changed."""
    if not (request.task or request.files):
        return {}
    from mneia_tui.recall import prompts  # A session's start has neither.

    return prompts.concerns(db, request.task) | prompts.for_files(db, request.files)


def _waits_for_its_scope(row: sqlite3.Row) -> bool:
    if row["commands"]:
        return is_note(row)
    return bool(row["paths"]) and row["shelf"] != "replaced"


def is_note(row: sqlite3.Row) -> bool:
    return row["shelf"] == "aside" and bool(row["paths"] or row["commands"])


def _matches(
    db: sqlite3.Connection, text: str, request: Request
) -> list[tuple[sqlite3.Row, float]]:
    if not text:
        return []
    limit = _MAX_MATCHES + len(request.exclude)
    rows = shelves.matching(db, text, limit, confirmed_only=request.confirmed_only)
    best = max((row["score"] for row in rows), default=0) or 1
    return [(row, max(row["score"] / best, 0.01)) for row in rows]


def _surroundings(request: Request) -> str:
    names = [path.rpartition("/")[2].partition(".")[0] for path in request.files]
    if request.branch not in (None, *TRUNKS):
        names.append((request.branch or "").rpartition("/")[2])
    return " ".join(names)


def _is_offered(row: sqlite3.Row, request: Request, now: float) -> bool:
    if row["shelf"] == "replaced" and now - row["changed"] > REPLACED_DAYS * clock.DAY:
        return False
    if request.confirmed_only and row["shelf"] in ("waiting", "aside"):
        return False
    if row["shelf"] == "instruction" and not request.client:
        return False
    if row["on_branch"] not in (None, request.branch):
        return False
    if row["expires"] and row["expires"] < clock.today():
        return False
    return row["id"] not in request.exclude


def _score(entry: Ranked, request: Request, now: float) -> float:
    row = entry.row
    # Set so that, with nothing to match, whatever is confirmed comes before whatever is not.
    trust = {"person": 1.3, "file": 1.2, "script": 1.1}.get(row["vouched"], 0.0)
    # A rule holds until it is retired, however long ago it was made.
    age_days = 0 if row["shelf"] == "rule" else max(now - row["changed"], 0) / clock.DAY
    freshness: float = 0.5 ** (age_days / _HALF_LIFE_DAYS)
    its_branch = row["on_branch"] or row["branch"]
    same_branch = request.branch not in (None, *TRUNKS) and its_branch == request.branch
    standing = trust + 0.5 * bool(row["load_bearing"]) + 0.5 * freshness - 0.1 * bool(row["doubt"])
    return 3 * entry.relevance + entry.nearness + 0.4 * same_branch + standing


# After this many items in a row have not fitted, the rest are not tried.
_MISSES = 12
# An item for a command can still be told when its program first runs, so a brief gives those this
# share of its budget at most.
_FOR_COMMANDS = 1 / 3
# Lines of instruction files leave this share for what the session's files and commands will bring.
_KEPT_FOR_REMINDERS = 1 / 3
# A reminder with more notes than this is skimmed.
_NOTES_AT_ONCE = 6


class Line:
    """An item in a brief."""

    __slots__ = ("body", "ranked", "section", "title", "tokens")

    def __init__(self, ranked: Ranked, title: str, cost: int) -> None:
        self.ranked = ranked
        self.section = layout.section_of(ranked.row)
        self.title = title
        self.body = ""
        self.tokens = cost

    @property
    def id(self) -> str:
        item_id: str = self.ranked.row["id"]
        return item_id

    @property
    def is_cut(self) -> bool:
        return not self.body and bool(layout.body_line(self.ranked.row))


def pack(ranked: list[Ranked], room: int, request: Request) -> list[Line]:
    """The lines that fit in `room` tokens, in the order in which they are read."""
    budget = request.budget
    # A reminder is small, and holds only what bears on the moment.
    packer = _Packer(room, room if request.occasion else budget // 4, request.margin)
    rules: list[Ranked] = []
    others: list[Ranked] = []
    can_wait: list[Ranked] = []
    notes: list[Ranked] = []
    file_lines: list[Ranked] = []
    imports: list[Ranked] = []
    for entry in ranked:
        row = entry.row
        if row["shelf"] == "instruction":
            file_lines.append(entry)
        elif not row["vouched"] and row["extractor"] == "import":
            imports.append(entry)
        elif row["commands"] and not entry.relevance and row["shelf"] != "replaced":
            can_wait.append(entry)
        elif row["shelf"] == "rule":
            rules.append(entry)
        elif is_note(row):
            notes.append(entry)
        else:
            others.append(entry)

    # The oldest rules are the ones that everything since was built on. Should not all titles
    # fit, a few that bear on the task go before them.
    pressing = [entry for entry in rules if entry.relevance][:5]
    rules.sort(key=lambda entry: (entry not in pressing, *_seniority(entry)))
    rule_lines = packer.add_titles(rules, patience=len(rules))
    for line in rule_lines:
        packer.add_body(line, keeping=room // 3)
    other_lines = packer.add_titles(others, patience=_MISSES)
    for line in (*rule_lines, *other_lines):
        packer.add_body(line)
    # A dead end is of no use after the command. An item with paths has another way to be told.
    can_wait.sort(
        key=lambda e: (not e.row["vouched"], bool(e.row["paths"]), e.row["kind"] != "dead_end")
    )
    beyond_share = max(packer.room - int(budget * _FOR_COMMANDS), 0)
    for line in packer.add_titles(can_wait, _MISSES, beyond_share):
        (rule_lines if line.section == "rule" else other_lines).append(line)
    other_lines += packer.add_titles(notes[:_NOTES_AT_ONCE], _MISSES)
    kept = int(budget * _KEPT_FOR_REMINDERS)
    # Lines of instruction files, then imports, get only the room that all else has left.
    file_lines.sort(key=lambda entry: (-entry.relevance, *_seniority(entry)))
    followed = packer.add_titles(file_lines, _MISSES, kept)
    imported = packer.add_titles(
        without_repeats(imports, [line.ranked for line in followed]), _MISSES
    )
    for line in imported:
        packer.add_body(line)
    other_lines += followed + imported

    rule_lines.sort(key=lambda line: _seniority(line.ranked))
    sections = list(layout.HEADINGS)
    return rule_lines + sorted(other_lines, key=lambda line: sections.index(line.section))


def without_repeats(entries: list[Ranked], of: list[Ranked]) -> list[Ranked]:
    def said(entry: Ranked) -> tuple[str, str | None]:
        return without_headings(entry.row["title"]).casefold().rstrip("."), entry.row["paths"]

    known = set(map(said, of)) if entries else set()
    return [entry for entry in entries if said(entry) not in known]


def _seniority(entry: Ranked) -> tuple[float, int]:
    return -entry.row["weight"], entry.row["n"]


class _Packer:
    def __init__(self, room: int, unreviewed_room: int, margin: float) -> None:
        self.room = room
        self.unreviewed_room = unreviewed_room
        self.margin = margin
        self.sections: set[str] = set()

    def add_titles(self, entries: list[Ranked], patience: int, keeping: int = 0) -> list[Line]:
        lines = []
        misses = dict.fromkeys(layout.HEADINGS, 0)
        for entry in entries:
            section = layout.section_of(entry.row)
            if misses[section] >= patience:
                continue
            title = layout.title_line(entry.row, with_scope=not entry.is_at_hand)
            heading = "" if section in self.sections else layout.HEADINGS[section]
            if not (cost := self._spend(heading + title, section, keeping)):
                misses[section] += 1
                continue
            misses[section] = 0
            self.sections.add(section)
            lines.append(Line(entry, title, cost))
            is_explained = section != "rule" and entry.relevance >= 0.5 and not is_note(entry.row)
            if keeping or is_explained:
                self.add_body(lines[-1], keeping)
        return lines

    def add_body(self, line: Line, keeping: int = 0) -> None:
        body = "" if line.body else layout.body_line(line.ranked.row)
        if body and (cost := self._spend(body, line.section, keeping)):
            line.body = body
            line.tokens += cost

    def _spend(self, text: str, section: str, keeping: int = 0) -> int:
        """What the text costs, now taken from the room; 0 if it does not fit."""
        unreviewed = section == "unreviewed"
        room = self.room - keeping
        if unreviewed:
            room = min(room, self.unreviewed_room)
        # The length alone rules out most of what is tried once the brief is nearly full.
        if len(text) > room * layout.BYTES_PER_TOKEN:
            return 0
        if (cost := layout.estimate_tokens(text, self.margin)) > room:
            return 0
        self.room -= cost
        self.unreviewed_room -= cost * unreviewed
        return cost
