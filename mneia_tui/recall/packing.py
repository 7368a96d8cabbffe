"""Fitting ranked items into a budget."""

from __future__ import annotations

from mneia_tui.recall import layout, tokens
from mneia_tui.text.words import without_headings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_tui.recall.ranking import Ranked

# After this many items in a row have not fitted, the rest are not tried.
_MISSES = 12
# An item for a command can still be told when its program first runs. So it leaves this share of
# the budget unspent, for what the session's files and commands will bring.
_KEPT_FOR_REMINDERS = 1 / 3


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


def pack(ranked: list[Ranked], room: int, budget: int, margin: float) -> list[Line]:
    """The lines that fit in `room` tokens, in the order in which they are read."""
    packer = _Packer(room, budget // 4, margin)
    rules: list[Ranked] = []
    others: list[Ranked] = []
    can_wait: list[Ranked] = []
    file_lines: list[Ranked] = []
    imports: list[Ranked] = []
    for entry in ranked:
        row = entry.row
        if row["shelf"] == "instruction":
            file_lines.append(entry)
        elif not row["vouched"] and row["extractor"] == "import":
            imports.append(entry)
        elif row["shelf"] == "rule":
            rules.append(entry)
        elif row["commands"] and not entry.relevance:
            can_wait.append(entry)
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
    can_wait.sort(key=lambda entry: (entry.row["kind"] != "dead_end", bool(entry.row["paths"])))
    kept = int(budget * _KEPT_FOR_REMINDERS)
    other_lines += packer.add_titles(can_wait, _MISSES, kept)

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
    def __init__(self, room: int, unconfirmed_room: int, margin: float) -> None:
        self.room = room
        self.unconfirmed_room = unconfirmed_room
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
            if section != "rule" and (entry.relevance >= 0.5 or keeping):
                self.add_body(lines[-1], keeping)
        return lines

    def add_body(self, line: Line, keeping: int = 0) -> None:
        body = "" if line.body else layout.body_line(line.ranked.row)
        if body and (cost := self._spend(body, line.section, keeping)):
            line.body = body
            line.tokens += cost

    def _spend(self, text: str, section: str, keeping: int = 0) -> int:
        """What the text costs, now taken from the room; 0 if it does not fit."""
        unconfirmed = section == "unconfirmed"
        room = self.room - keeping
        if unconfirmed:
            room = min(room, self.unconfirmed_room)
        # The length alone rules out most of what is tried once the brief is nearly full.
        if len(text) > room * tokens.BYTES_PER_TOKEN:
            return 0
        if (cost := tokens.estimate(text, self.margin)) > room:
            return 0
        self.room -= cost
        self.unconfirmed_room -= cost * unconfirmed
        return cost
