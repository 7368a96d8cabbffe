import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from mneia_tui.base.documents import load, parse
from mneia_tui.errors import BadInputError

TEXT = st.text("ab é約:#-'\"\n", max_size=12)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**60), 2**60) | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=4),
    max_leaves=20,
)


@given(st.dictionaries(TEXT, VALUES, max_size=4))
def test_what_a_library_writes_is_read_back(value):
    assert parse(yaml.safe_dump(value), "a.yaml") == parse(json.dumps(value), "a.json") == value


def test_plain_words_stay_text():
    text = "{a: no, b: 2026-01-05, c: 1:30, d: '7', e: 1.5, f: ~, 7: true, g: 0.1.0, h: !!str 1}"
    assert parse(text, "a.yaml") == {
        **{"a": "no", "b": "2026-01-05", "c": "1:30", "d": "7", "e": 1.5},
        **{"f": None, "7": True, "g": "0.1.0", "h": "1"},
    }


def test_aliases_and_merges_are_followed():
    document = parse("---\nbase: &b {x: 1, y: 2}\nown: {y: 3, <<: *b}\ncopy: *b\n---\n", "a.yaml")
    assert (document["own"], document["copy"]) == ({"x": 1, "y": 3}, {"x": 1, "y": 2})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_file_from_windows_reads_like_any_other(encoding):
    Path("a.yaml").write_bytes("name: café\r\nrun: |\r\n  one\r\n  two\r\n".encode(encoding))
    assert load("a.yaml") == {"name": "café", "run": "one\ntwo\n"}


def chain(link, length):
    return "a0: &a0 [x]\n" + "".join(
        f"a{n}: &a{n} [{link.format(n - 1)}]\n" for n in range(1, length)
    )


@pytest.mark.parametrize(
    ("text", "name", "complaint"),
    [
        (" \n", "a.yaml", "empty"),
        ("a: 1\n\tb: 2", "a.yaml", "line 2"),
        ("a: \x07", "a.yaml", "not valid YAML"),
        ("a: 1\na: 2", "a.yaml", "line 2.* twice"),
        ("a: 1\n---\nb: 2", "a.yaml", "more than one"),
        ("a: !!python/name:os.getcwd", "a.yaml", "tag"),
        ("a: !!int [1]", "a.yaml", "tag"),
        ("a: !!bool 3", "a.yaml", "tag"),
        ("a: !!map 3", "a.yaml", "not valid YAML"),
        ("a: {{ b }}", "a.yaml", "key that is not text"),
        ("a: &a [*a]", "a.yaml", "undefined alias"),
        (chain("*a{0}, *a{0}, *a{0}", 40), "a.yaml", "aliases"),
        (f"a: &a {'x' * 10_000}\nb: [{'*a, ' * 10_000}]", "a.yaml", "aliases"),
        (chain("*a{0}", 64), "a.yaml", "nested"),
        ("- " * 65 + "a", "a.yaml", "nested"),
        (chain("*a{0}", 100), "a.yaml", "nested"),
        ("a: " + "[" * 100_000, "a.yaml", "nest"),
        ("[" * 100_000, "a.json", "nested"),
        ("[" * 65 + "]" * 65, "a.json", "nested"),
        ('{"b": 0, "a": 1, "a": 2}', "a.json", "'a' twice"),
        ('{"a": 1,}', "a.json", "not valid JSON"),
        ("// note\n{}", "a.json", "not valid JSON"),
        ('{"a": NaN}', "a.json", "not finite"),
        ('{"a": 1e999}', "a.json", "not finite"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_document_is_refused_with_its_cause(text, name, complaint):
    with pytest.raises(BadInputError, match=complaint):
        parse(text, name)
