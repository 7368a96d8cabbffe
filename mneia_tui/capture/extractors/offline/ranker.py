"""How likely a finding is to be worth remembering: a logistic model over its signs."""

from __future__ import annotations

from collections.abc import Mapping
from math import exp

from mneia_tui.capture.extractors.offline import languages
from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.exchange import Exchange
from mneia_tui.capture.extractors.offline.finding import Finding
from mneia_tui.capture.extractors.offline.titles import Title
from mneia_tui.capture.extractors.offline.wording import polish

Weights = Mapping[str, float]

_CHORE = Cue(rf"""(?i)\b(?:commit(?:ted)?|pushed|prs?|pull request|branch|changelog|release notes
    |stash|version number|bump|rebase|worktree|typos?|comments?|wording|readme|todo|untracked
    |staged?)\b|\.(?:md|txt)\b|{languages.CHORE}""")
_TASK = Cue(r"""^(?:Add|Create|Update|Implement|Write|Wrap|Convert|Fix|Simplify|Swap|Remove|Delete
    |Refactor|Rename|Make(?! sure)|Include|Change)\b(?!.*\b(?:instead|rather than|only|never|always
    |all|when|so)\b)""")
_PLAIN, _PLAIN_GUESS = 0.9, 0.7


def note_setting(finding: Finding, exchange: Exchange) -> None:
    """Add the signs that any finding can have."""
    finding.note(
        any=True,
        acted=exchange.acted,
        task=_TASK.match(finding.title),
        chore=_CHORE.search(finding.title),
        rough_title=polish(Title(finding.title)) < 0.7,
    )


def chance(finding: Finding, weights: Weights) -> float:
    if finding.plain:
        return _PLAIN_GUESS if "assistant" in finding.signs else _PLAIN
    return 1 / (1 + exp(-sum(weights.get(sign, 0) for sign in sorted(finding.signs))))
