"""Fit the ranker's weights: logistic regression that is drawn towards a prior for each sign."""

from collections import Counter
from math import exp
from typing import NamedTuple

from mneia_tui.capture.extractors.offline.exchange import exchanges
from mneia_tui.capture.extractors.offline.extractor import proposals
from mneia_tui.capture.transcripts.reader import read_transcript

# A few hundred examples cannot settle forty weights, so each starts from its expected direction.
_FOR = """
accepted acknowledged advised agreed answers_trouble before_the_fix chosen closing contrast corrects
explains firm_rule gave_up in_plan informs left_open limit on_topic own_choice plan problem reason
refuses remedy requires restated restated_with_contrast root_cause said_twice turned_down wishes
"""
_AGAINST = """
assistant chore directs document fault hedged lesser_point listed one_file opening_request outcome
remarks rough_title slip task this_once warns
"""
PRIOR = dict.fromkeys(_FOR.split(), 0.3) | dict.fromkeys(_AGAINST.split(), -0.6)
_PULL = 4
_OPTIONAL_LABEL = 0.65
_SWEEPS = 200


class Example(NamedTuple):
    signs: frozenset[str]
    worth: float
    # Rivals for one place in the output share their say.
    weight: float = 1


def examples(session):
    found = []
    for exchange in exchanges(read_transcript(session.path).turns):
        findings = [finding for finding in proposals(exchange) if not finding.plain]
        rivals = Counter(finding.origin for finding in findings)
        for finding in findings:
            hit = [label for label in session.labels if label.is_hit_by(finding.evidence)]
            worth = max((1 if label.must else _OPTIONAL_LABEL for label in hit), default=0)
            found.append(Example(frozenset(finding.signs), worth, rivals[finding.origin] ** -0.5))
    return found


def fit(examples):
    """Minimise the penalised log loss, one sign at a time."""
    signs = sorted(set(PRIOR).union(*(example.signs for example in examples)))
    weights = {sign: PRIOR.get(sign, 0.0) for sign in signs}
    rows = {sign: [n for n, e in enumerate(examples) if sign in e.signs] for sign in signs}
    odds = [sum(weights[sign] for sign in sorted(example.signs)) for example in examples]
    for _ in range(_SWEEPS):
        for sign in signs:
            # Every finding has the sign "any": it is the intercept, and free to move.
            pull = 0.01 if sign == "any" else _PULL
            slope, curve = pull * (weights[sign] - PRIOR.get(sign, 0)), pull
            for n in rows[sign]:
                slope += examples[n].weight * (1 / (1 + exp(-odds[n])) - examples[n].worth)
                curve += examples[n].weight / 4
            weights[sign] -= slope / curve
            for n in rows[sign]:
                odds[n] -= slope / curve
    return {sign: round(weight, 2) + 0.0 for sign, weight in weights.items()}


def as_module(weights):
    lines = "".join(f'    "{sign}": {weight},\n' for sign, weight in weights.items())
    return (
        '"""What each sign adds to the log odds. Generated: see docs/offline-extractor.md."""'
        f"\n\nWEIGHTS = {{\n{lines}}}\n"
    )
