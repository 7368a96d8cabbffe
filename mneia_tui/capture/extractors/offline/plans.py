"""A plan that went on to be carried out: its heading says what was decided, its opening why."""

from __future__ import annotations

from collections.abc import Iterator

from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.echo import echoes, settles, support, title_options
from mneia_tui.capture.extractors.offline.exchange import Exchange
from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.titles import title, unmarked
from mneia_tui.capture.extractors.offline.verbs import VERBS
from mneia_tui.capture.extractors.offline.wording import best_wording, polish
from mneia_tui.capture.transcripts.turn import Turn

_LABEL = Cue(r"(?i)^(?:(?:implementation |fix )?plan(?: for| to|:| [—–-])|feature:) ?| plan$")
_PREAMBLE = Cue(r"context|goal|summary|overview|problem|approach|solution|background|design|fix")


def adopted_plan(exchange: Exchange) -> Turn | None:
    """The last plan of the reply, if work followed it."""
    plan = next((turn for turn in reversed(exchange.reply) if turn.form == "plan"), None)
    return plan if plan is not None and plan is not exchange.reply[-1] and exchange.acted else None


def plans(exchange: Exchange) -> Iterator[Finding]:
    plan = adopted_plan(exchange)
    said = exchange.sentences(plan)
    heading = next((sentence for sentence in said[:3] if sentence.heading), None)
    if plan is None or heading is None:
        return
    preamble = [s for s in said[:25] if not s.heading and _PREAMBLE.search(s.under)]
    aims = [sentence for sentence in preamble if settles(sentence)][:3]
    subject = heading.words.union(*(aim.words for aim in aims))
    restated = echoes([s for s in exchange.answers if s.turn.form != "plan"], subject)
    named, source = title(_LABEL.remove(heading.text)), heading
    other = best_wording([(aim, 0.1) for aim in aims] + title_options(restated))
    # A heading that is only a name says what the plan is about, not what it decides.
    decides = named.text.partition(" ")[0].lower() in VERBS
    if other and other.polish > polish(named) + (0.15 if decides else -0.4):
        named, source = other.title, other.source
    if not named.stands_alone:
        return
    finding = Finding("decision", named.text, "plan")
    finding.cite(source.turn, source.text if source is heading else exchange.excerpt(source))
    for sentence in (aims or preamble)[:1]:
        why = [s for s in said if s.line == sentence.line and s is not source]
        finding.body = unmarked(" ".join(s.text for s in why[:3])) or named.reason
        finding.cite(plan, exchange.excerpt(sentence))
    support(finding, exchange, restated)
    finding.note(plan=True)
    yield finding
