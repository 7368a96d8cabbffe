"""The brief: what an agent is told. Light enough for a hook, so it takes a bare connection."""

from __future__ import annotations

from mneia_tui.base import clock
from mneia_tui.base.git import branch_of
from mneia_tui.errors import MneiaError, NotFoundError, refuse_several
from mneia_tui.memory import journal
from mneia_tui.memory.db import journal_rows, local_state, shelves
from mneia_tui.memory.db.database import Transaction
from mneia_tui.recall import layout, ranking
from mneia_tui.recall.request import Request
from mneia_tui.text.plaintext import one_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from mneia_tui.memory.actor import Actor
    from mneia_tui.memory.binding import Binding
    from mneia_tui.recall.calls import Call

WAITS_DAYS = 14
_MOST = 20


def waiting_handoffs(db: sqlite3.Connection) -> list[journal.Entry]:
    """Newest first."""
    return journal_rows.waiting_handoffs(db, clock.days_ago(WAITS_DAYS), clock.now(), _MOST)


def _handoff_notice(db: sqlite3.Connection) -> str:
    """One line for the brief, or "" if nothing waits."""
    if not (handoffs := waiting_handoffs(db)):
        return ""
    newest, short_id = handoffs[0], handoffs[0].id[: journal.SHORT_ID]
    more = f" ({len(handoffs) - 1} more wait)" if len(handoffs) > 1 else ""
    return (
        f"Handoff {short_id} {parties(newest)} is waiting{more}: "
        f"“{shorten(next_action(newest), 80)}”. "
        f"To take it up, use mneia_handoff_receive or `mneia pickup {short_id}`."
    )


def parties(handoff: journal.Entry) -> str:
    to = f" for {shorten(str(handoff.data['to']), 40)}" if handoff.data.get("to") else ""
    return one_line(f"from {shorten(handoff.actor.name, 40)}{to}")


def next_action(handoff: journal.Entry) -> str:
    return one_line(str((handoff.text or {}).get("next_action", "")))


# Below this budget the frame's explanations would crowd out the items.
_ROOMY = 600


class Brief:
    """A brief as it would be sent now. Making one records nothing."""

    __slots__ = ("left_out", "lines", "omitted", "request", "text", "tokens")

    def __init__(
        self,
        request: Request,
        text: str,
        lines: list[ranking.Line],
        left_out: list[ranking.Ranked],
        omitted: int,
    ) -> None:
        self.request = request
        self.text = text
        self.lines = lines
        # The best of what did not fit. `omitted` counts everything that is not in the text.
        self.left_out = left_out
        self.omitted = omitted
        self.tokens = layout.estimate_tokens(text, request.margin)

    @property
    def ids(self) -> list[str]:
        return [line.id for line in self.lines]

    def to_entry(self, actor: Actor, subject: str | None = None, **more: object) -> journal.Entry:
        """The fact of its delivery. The entry's id is the pack's."""
        data = {
            "request": self.request.to_json(),
            "items": self.ids,
            "tokens": self.tokens,
            "budget": self.request.budget,
            "omitted": self.omitted,
        }
        text = {"task": _masked(self.request.task), "text": self.text}
        return journal.Entry(journal.MEMORY_INJECTED, actor, data | more, text, subject=subject)


def compose(db: sqlite3.Connection, binding: Binding, request: Request) -> Brief:
    request.branch = request.branch or branch_of(binding.root)
    is_whole_brief = not (request.relevant_only or request.occasion)
    with Transaction(db, write=False):
        ranked, total = _candidates(db, binding, request)
        handoff = _handoff_notice(db) if is_whole_brief else ""

    def cost(text: str) -> int:
        return layout.estimate_tokens(text, request.margin)

    terse = request.budget < _ROOMY * request.margin or request.relevant_only
    head = layout.OPEN + ("" if terse else layout.introduction(binding.name_for_agents))
    lead = layout.LEADS.get(request.occasion, "")
    if handoff and cost(handoff) <= request.budget // 4:
        head += f"{layout.inert(handoff)}\n"
    notes = "".join(f"{layout.inert(note)}\n" for note in request.notes)
    if cost(notes) > request.budget // 5:
        notes = ""
    tail = notes + (layout.ASK if is_whole_brief and not terse else "") + layout.CLOSE
    longest_omission = layout.omission(max(total, 2), terse=terse)
    room = request.budget - cost(head + lead) - cost(longest_omission) - cost(tail)

    lines = ranking.pack(ranked, room, request)
    omitted = max(total - sum(line.section != "replaced" for line in lines), 0)
    if not (is_whole_brief or lines or notes):
        text = ""
    elif room >= 0:
        text = head + _sections(lines, lead) + layout.omission(omitted, terse=terse) + tail
    else:
        text = layout.omission(omitted, terse=True)
        text = text if cost(text) <= request.budget else ""
    included = {line.ranked for line in lines}
    return Brief(request, text, lines, [e for e in ranked if e not in included], omitted)


def _candidates(
    db: sqlite3.Connection, binding: Binding, request: Request
) -> tuple[list[ranking.Ranked], int]:
    """The best of what the agent does not know yet, and how many such items there are in all."""
    loaded = ranking.Loaded(db, binding, request.client)
    found = ranking.rank(db, request, loaded)
    own = [entry for entry in found if entry.row["shelf"] != "instruction"]
    lines = [e for e in found if e.row["shelf"] == "instruction" and not e.is_known]
    vouched = [entry for entry in own if entry.row["vouched"] and entry.row["shelf"] != "replaced"]
    lines = ranking.without_repeats(lines, vouched)
    known = sum(entry.is_known for entry in own)
    ranked = [entry for entry in own if not entry.is_known] + lines
    if request.relevant_only:
        return ranked, sum(entry.row["shelf"] != "replaced" for entry in ranked)
    counts, out_of_force = shelves.count_by(db, "shelf"), shelves.out_of_force(db, request.branch)
    offered = ("rule", "confirmed") + (() if request.confirmed_only else ("waiting", "aside"))
    items = sum(counts.get(shelf, 0) - out_of_force.count(shelf) for shelf in offered)
    return ranked, max(items - len(request.exclude) - known, 0) + len(lines)


def preview(
    db: sqlite3.Connection, binding: Binding, call: Call, budget: int | None = None
) -> Brief:
    """What a call would bring to an agent that has been told nothing yet."""
    return compose(db, binding, Request("", budget, occasion="tool", chosen=call.concerns(db, ())))


def deliver(
    db: sqlite3.Connection,
    binding: Binding,
    request: Request,
    actor: Actor,
    *,
    client: str | None = None,
    session: str | None = None,
) -> journal.Entry:
    """Compose a brief and record its delivery. A locked store delays only the record."""
    subject = session and f"session:{session}"
    entry = compose(db, binding, request).to_entry(actor, subject, client=client, session=session)
    try:
        local_state.append_or_spool(db, binding, entry)
    except MneiaError:
        return entry  # A home that cannot be written must not cost the brief.
    return entry


def replay(db: sqlite3.Connection, pack: str) -> journal.Entry:
    """A delivered brief, exactly as it was. Its `text` is None if it held a forgotten item."""
    prefix = pack.strip().lower()
    found = journal_rows.with_prefix(db, journal.MEMORY_INJECTED, prefix)
    refuse_several(prefix, [entry.id for entry in found], "briefs' ")
    if not found:
        raise NotFoundError(f"No brief has the id {pack[:40]!r}.", "`mneia log` shows the ids.")
    return found[0]


def text_of(pack: journal.Entry) -> str:
    if pack.text is None:
        return "This brief held an item that has been forgotten, so its text was erased."
    text: str = pack.text["text"]
    return text


def _sections(lines: list[ranking.Line], lead: str) -> str:
    parts = [lead] if lines else []
    needs_headings = not lead or any(line.section in ("replaced", "instruction") for line in lines)
    for section, heading in layout.HEADINGS.items():
        if not (group := [line for line in lines if line.section == section]):
            continue
        if not needs_headings:
            heading = ""
        elif mark := layout.common_mark([line.ranked.row for line in group]):
            heading = f"{heading.rstrip()} (each {mark})\n"
            for line in group:
                line.title = line.title.replace(f"({mark}) ", "", 1)
        parts += [heading, *(line.title + line.body for line in group)]
    return "".join(parts)


def _masked(task: str) -> str:
    if not task:
        return task
    from mneia_tui.text.redaction import redact  # A session's start has no task.

    return redact(task[:20_000])[:2000]
