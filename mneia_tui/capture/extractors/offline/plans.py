"""A plan that went on to be carried out: its heading says what was decided, its opening why."""

from __future__ import annotations

from collections.abc import Iterator

from mneia_tui.capture.extractors.offline.echo import support
from mneia_tui.capture.extractors.offline.exchange import Exchange
from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.titles import title, unmarked
from mneia_tui.capture.extractors.offline.words import cue, topic
from mneia_tui.capture.transcripts.turn import Turn

_LABEL = cue(r"(?i)^(?:(?:implementation |fix )?plan(?: for| to|:| [—–-])|fix:|feature:) ?")


def plans(exchange: Exchange) -> Iterator[Finding]:
    for turn, following in zip(exchange.reply, exchange.reply[1:], strict=False):
        if turn.form == "plan" and following.form != "plan" and exchange.acted:
            yield from _plan(exchange, turn)


def _plan(exchange: Exchange, plan: Turn) -> Iterator[Finding]:
    said = exchange.sentences(plan)
    heading = next((sentence for sentence in said[:3] if sentence.heading), None)
    if heading is None:
        return
    named = title(_LABEL.sub("", heading.text))
    if not named.stands_alone:
        return
    finding = Finding("decision", named.text, 0.62, f"plan {plan.key}")
    opening = next((s for s in said if s.start > heading.start and not s.heading), None)
    finding.cite(plan, heading.text)
    if opening:
        finding.body = unmarked(exchange.excerpt(opening))
        finding.cite(plan, exchange.excerpt(opening))
    support(finding, exchange, topic(named.text))
    yield finding
