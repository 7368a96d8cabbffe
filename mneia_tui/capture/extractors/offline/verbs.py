"""The verbs of a report on work, so that "I'm moving X" and "Moved X" both become "Move X"."""

from __future__ import annotations

_REGULAR = """
add adjust align allow anchor apply avoid batch block bump cache change clamp clear combine
configure consolidate convert create default defer delete disable display drop enable enforce
exclude expose extend extract filter fix gate guard handle ignore implement include increase inline
introduce limit lower mark merge migrate move normalize omit pass patch pin point preserve raise
reduce refactor reject remove rename reorder replace require restore restrict return reuse revert
rework route scope separate show simplify skip store strip swap switch tighten treat trim unify
update use validate wire wrap
"""
_DOUBLES = ("drop", "omit", "pin", "skip", "strip", "swap", "trim", "wrap", "defer")
_IRREGULAR = {
    "hide": ("hid", "hiding"),
    "keep": ("kept", "keeping"),
    "leave": ("left", "leaving"),
    "make": ("made", "making"),
    "put": ("put", "putting"),
    "rewrite": ("rewrote", "rewriting"),
    "set": ("set", "setting"),
    "split": ("split", "splitting"),
    "stick": ("stuck", "sticking"),
}


def _forms(verb: str) -> tuple[str, str]:
    stem = verb + verb[-1] if verb in _DOUBLES else verb.removesuffix("e")
    return (f"{stem[:-1]}ied" if stem.endswith("y") else f"{stem}ed"), f"{stem}ing"


_FORMS = {verb: _forms(verb) for verb in _REGULAR.split()} | _IRREGULAR
VERBS = frozenset(_FORMS)
GERUNDS = {verb: ongoing for verb, (_, ongoing) in _FORMS.items()}
PAST = {past: verb for verb, (past, _) in _FORMS.items()}
ONGOING = {ongoing: verb for verb, (_, ongoing) in _FORMS.items()}
