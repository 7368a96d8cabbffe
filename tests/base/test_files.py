import json

import pytest

from mneia_tui.base import documents, files
from mneia_tui.errors import BadInputError

PARSERS = pytest.mark.parametrize("parse", [files.parse_json, documents.parse])


@PARSERS
@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ('```json\n{"a": 1}\n```', "Markdown fence"),
        ('{\n  // why\n  "a": 1}', "comment"),
        ('{"a": [1,\n ]}', "comma"),
        ('{"a": 1,\n}', "comma"),
        ("{“a”: 1}", "straight double quotes"),
        ('{\n"a":\xa01}', "no-break space in line 2"),
        ('{\n<<<<<<< HEAD\n"a": 1\n=======\n"a": 2\n>>>>>>> fix\n}', "merge conflict"),
        ('{"a" 1}', "Correct that line."),
    ],
)
def test_a_slip_in_json_is_named(parse, text, fix):
    with pytest.raises(BadInputError) as refusal:
        parse(text, "a.json")
    assert fix in refusal.value.fix


@PARSERS
def test_json_that_would_swell_in_memory_is_refused(parse):
    with pytest.raises(BadInputError, match="more than 1,000,000 lists and objects"):
        parse("[" + "{}," * files.MAX_COLLECTIONS + "0]", "a.json")


def test_brackets_in_text_do_not_count():
    value = ['"[{\\' * files.MAX_COLLECTIONS, {}]
    assert files.parse_json(json.dumps(value), "a.json") == value


def test_an_overlong_yaml_list_is_refused_before_its_end(monkeypatch):
    monkeypatch.setattr(documents, "MAX_MEMBERS", 3)
    assert documents.parse("- a\n" * 3, "a.yaml") == ["a"] * 3
    with pytest.raises(BadInputError, match="more than 3 members"):
        documents.parse("- a\n" * 5 + "- [", "a.yaml")


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_every_unicode_encoding_is_read_and_can_be_written_back(codec, mark):
    saved = f"{mark}# 約束は守る\r\n"
    data = saved.encode(codec)
    assert files.decode(data, "a.md") == "# 約束は守る\n"
    assert files.decode_exactly(data, "a.md") == (saved, codec)
    assert files.decode_loosely(data[:-1]).startswith("# 約束は守る")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0", "binary"),
        (bytes(64), "binary"),
        (b"a\ncaf\xe9", "line 2 .* 0xe9"),
    ],
)
def test_bytes_that_are_no_unicode_text_are_refused_with_the_cause(data, cause):
    with pytest.raises(BadInputError, match=cause):
        files.decode(data, "a.md")
