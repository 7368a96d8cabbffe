"""A JSON document with one of its values swapped for an odd one."""

import copy

from hypothesis import strategies as st

ODD = [
    None,
    True,
    -1,
    0,
    1.5,
    10**30,
    "",
    " ",
    "x",
    "\ud800",
    "0001-01-01",
    [],
    [1],
    [{}],
    {},
    {"a": []},
]


def _places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from _places(value[key])


@st.composite
def mutations(draw, document):
    changed = copy.deepcopy(document)
    places = list(_places(changed))
    parent, key = places[draw(st.integers(0, len(places) - 1))]
    parent[key] = draw(st.sampled_from(ODD))
    return changed
