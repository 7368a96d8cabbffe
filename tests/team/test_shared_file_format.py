"""Properties of a shared file: what is written reads back, and anything else is named by check."""

import json
from contextlib import suppress
from dataclasses import asdict

import pytest
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st

from mneia_tui.errors import BadInputError
from mneia_tui.memory import shared_file
from mneia_tui.memory.item import KINDS, Confirmation, Evidence, Item, Provenance, Wording
from mneia_tui.memory.scope import clean
from mneia_tui.team import sharing
from tests.fuzz import assert_linear, growth, repetitions, texts_of
from tests.team.test_shared_files import write

AT = "2026-01-05T09:00:00.000Z"
PIECES = [*"ab1 \n\r\t#:-*!&|>'\"[]{},?%~/\\`“é\0\x85\u2028\ufeff", "---", "\n---\n", "null", "no"]
PIECES += ["<<<<<<< ", "```", "# ", "- ", "/home/ana/", "mneia-scope: ", '{"paths": ["a"]}']
KEYS = [f"\n{key}: " for key in shared_file.KEYS]
SYNTAX = [*PIECES, *KEYS, "&a ", "*a", "!!", '"\\ud800"', '"\\0"', '"\\U99999999"', "%YAML 1."]
SYNTAX += ["<!--", "-->"]
SYNTAX += ["2027-01-31", "0001-01-01T00:00+23:00", "{a,b}", "**/", "[z-a]", "token=", "==="]
STARTS = ["", "---\n", "---\ntitle: a\npaths: ", "---\ntitle: a\nconfirmed_on: ", "# a\n"]
texts = texts_of(PIECES, 5)
lists = st.lists(texts_of(PIECES, 3), max_size=2).map(tuple)
wordings = st.builds(
    Wording,
    st.sampled_from(KINDS),
    texts,
    texts_of(PIECES, 10),
    st.booleans(),
    paths=lists,
    commands=lists,
    on_branch=st.sampled_from([None, "main", "no", "1.10", "null", "a/b", "#1", "“a”"]),
    expires=st.sampled_from([None, "2027-01-31"]),
)


@settings(max_examples=300)
@given(wordings, texts)
def test_a_written_file_reads_back_the_same(repo, wording, quote):
    try:
        wording = clean(wording)
    except BadInputError:
        reject()
    item = Item(
        **wording.wording_fields(),
        id="0123456789abcdef",
        status="active",
        confirmed=Confirmation("Ana", AT, "app"),
        provenance=Provenance(),
        created_at=AT,
        changed_at=AT,
        evidence=(Evidence(quote),),
    )
    name = shared_file.name_for(item)
    text = shared_file.render(item, with_quote=True)
    # `share` refuses what would look like an unfinished merge.
    assume("\n<<<<<<<" not in text)
    path = write(repo, name.rpartition("/")[2], text)
    file = shared_file.parse(shared_file.text_of(str(repo), name))
    path.unlink()
    assert (file.wording, file.unknown_keys) == (shared_file.public(wording), [])


@settings(max_examples=200)
@given(st.sampled_from(STARTS), texts_of(SYNTAX, 8) | st.text(), texts_of(SYNTAX, 8))
def test_check_reads_any_file_or_says_how_to_mend_it(repo, start, front, rest):
    write(repo, "a.md", f"{start}{front}\n---\n{rest}")
    count, found = sharing.check(str(repo))
    assert count == 1
    assert all(each.message and each.fix for each in found)
    json.dumps([*map(asdict, found)], ensure_ascii=False).encode()
    if not any(each.code == "broken" for each in found):
        file = shared_file.parse(shared_file.text_of(str(repo), ".mneia/memory/a.md"))
        json.dumps(asdict(file), ensure_ascii=False).encode()


@pytest.mark.parametrize(
    ("front", "message"),
    [
        ("paths: " + "[" * 300 + "]" * 300, "nested"),
        ('paths: ["C:\\U99999999"]', "not valid YAML at line 2"),
    ],
)
def test_front_matter_that_would_stall_or_crash_yaml_is_refused(front, message):
    with pytest.raises(BadInputError, match=message):
        shared_file.parse(f"---\n{front}\n---\n# Keep cents\n")


@growth
@given(st.sampled_from(STARTS), repetitions(SYNTAX))
def test_time_grows_with_the_file(start, repetition):
    def read(text):
        with suppress(BadInputError):
            shared_file.parse(f"{start}{text}\n---\n")

    assert_linear(read, repetition, 32_000)
