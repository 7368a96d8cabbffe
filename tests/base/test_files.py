import pytest

from mneia_tui.base import documents, files
from mneia_tui.errors import BadInputError

PARSERS = pytest.mark.parametrize("parse", [files.parse_json, documents.parse])


@PARSERS
@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('```json\n{"a": 1}\n```', "line 1, column 1 ('`')"),
        ('{\n  // why\n  "a": 1}', "line 2, column 3 ('/')"),
        ("{“a”: 1}", "('“')"),
        ('{\n"a":\xa01}', r"line 2, column 5 ('\xa0')"),
        ('{\n<<<<<<< HEAD\n"a": 1\n=======\n"a": 2\n>>>>>>> fix\n}', "('<')"),
    ],
)
def test_a_slip_in_json_is_shown(parse, text, place):
    with pytest.raises(BadInputError) as refusal:
        parse(text, "a.json")
    assert place in refusal.value.message


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_every_unicode_encoding_is_read(codec, mark):
    saved = f"{mark}# 約束は守る\r\n"
    data = saved.encode(codec)
    assert files.decode(data, "a.md") == "# 約束は守る\n"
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
