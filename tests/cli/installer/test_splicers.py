"""Seeded properties of the JSON and TOML editors, on oddly laid out and on damaged text."""

import json
import re
import tomllib
from contextlib import suppress

import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from mneia_cli.installer.text import rewrite
from mneia_tui.base import toml_edit
from mneia_tui.errors import BadInputError, MneiaError
from tests.cli.installer.desk import CLIENTS, write
from tests.fuzz import assert_linear, growth, repetitions

TABLE = ("mcp_servers", "mneia")
ENTRY = {"command": '/opt/it\'s "here"/mneia', "args": ["mcp"]}
TRICKY = ["a", "b", "", "é", "//", "/* x */", '"', "\\", "}", "],", "#", "'''", '"""', "\n[a]\n"]
words = st.sampled_from(TRICKY)
newlines = st.sampled_from(["\n", "\r\n"])
values = st.recursive(
    words | st.integers(2, 9) | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)
objects = st.dictionaries(words, values, max_size=3)
their_hooks = st.lists(st.just({"hooks": [{"command": "lint"}]}) | objects, max_size=2)
client_settings = st.fixed_dictionaries(
    {},
    optional={
        "theme": values,
        "hooks": st.dictionaries(st.sampled_from(["AfterAgent", "stop", "Other"]), their_hooks),
        "mcpServers": objects,
        "version": st.just(1),
    },
)
GAPS = ["", "", " ", "\n", "\n  ", "\n\n\t", " \n", ' // note, "}\n', "/* note ], */", "/*note\n*/"]
NOTE = re.compile(r'// note, "\}|/\* note \], \*/|/\*note\s+\*/')
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\w+|\S')


@st.composite
def json_texts(draw, data):
    """The data with any space or comment between any two tokens."""
    random = draw(st.randoms(use_true_random=True))
    tokens = TOKEN.findall(json.dumps(draw(data), ensure_ascii=False))
    text = "".join(random.choice(GAPS) + token for token in [*tokens, ""])
    return text.replace("\n", draw(newlines))


@st.composite
def toml_texts(draw):
    data = draw(objects) | draw(st.fixed_dictionaries({}, optional={"mcp_servers": objects}))
    text = tomli_w.dumps(data, multiline_strings=draw(st.booleans()))
    head = draw(st.sampled_from(["", "# it's [mine]\n", "x.y = '''\n[z]'''' # \"\n"]))
    tail = draw(st.sampled_from(["", "\n", "# last", "[[list]]\nn = [ # ]\n1]", " "]))
    return (head + text + tail).replace("\n", draw(newlines))


@st.composite
def damaged(draw, texts):
    random = draw(st.randoms(use_true_random=True))
    data = bytearray(draw(texts).encode())
    for _ in range(random.randint(1, 3)):
        at = random.randint(0, len(data))
        data[at : at + random.randint(0, 3)] = random.choice(
            [b"", *(bytes([each]) for each in b"\"'\\/*{}[],:=#.\r\n\0\xff"), b"mneia", b"null"]
        )
    return bytes(data)


@settings(max_examples=300)
@given(json_texts(objects), objects)
def test_any_json_can_be_rewritten_into_any_other_and_keeps_its_comments(text, wanted):
    edited = rewrite(text, wanted)
    assert json.loads(NOTE.sub("", edited)) == wanted
    assert sorted(NOTE.findall(edited)) == sorted(NOTE.findall(text))


@settings(max_examples=200)
@given(toml_texts())
def test_removing_a_table_undoes_adding_it(text):
    expected = tomllib.loads(text)
    expected.setdefault("mcp_servers", {})["mneia"] = ENTRY
    edited = toml_edit.set_table(text, TABLE, ENTRY, "# mark")
    assert tomllib.loads(edited) == expected
    assert toml_edit.remove_table(edited, TABLE, "# mark") == text


@settings(max_examples=200)
@given(json_texts(client_settings), st.sampled_from(["gemini", "cursor"]))
def test_an_uninstall_gives_back_the_bytes_of_any_layout(desk, text, client):
    path = write(desk.files(client).hooks, text)
    desk.install(client)
    assert desk.plan(client).changes == []
    desk.uninstall(client)
    assert path.read_bytes().decode() == text


@settings(max_examples=300)
@given(
    st.tuples(st.just("gemini"), damaged(json_texts(client_settings)))
    | st.tuples(st.just("codex"), damaged(toml_texts()))
)
def test_a_damaged_file_is_refused_or_comes_back_whole(desk, case):
    client, data = case
    path = write(desk.files(client).mcp, data)
    try:
        desk.install(client)
    except BadInputError:
        assert path.read_bytes() == data
        return
    assert len(desk.inspect(client).installations[0].hooks) == len(CLIENTS[client].events)
    desk.uninstall(client)
    assert path.read_bytes() == data


# Ways to spell the table `brief`, among other things that a person's settings may hold.
TOML_LINES = ["[brief]", '[ "brief" ] # b', "[brief.x]", "[[brief]]", "[other]", "", "# c", " "]
TOML_LINES += ["budget = 9 # b", "brief.budget = 9", "brief = { budget = 9 }", "brief = {}"]
TOML_LINES += ["brief = 1", "at = 1979-05-27 07:32:00Z", "n = nan", 's = """\n[brief]\n"""']
TOML_LINES += ["'a.b'.c = [\n1, # ]\n{ d = 2 }]", "brief.x.y = 1", "budget.z = 1", "u = '\u2028'"]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(TOML_LINES), max_size=6), newlines, values | st.none())
def test_changing_a_setting_leaves_the_rest_as_it_was(home, lines, newline, value):
    text = "\n".join(lines).replace("\n", newline)
    path = write(home / ".mneia/settings.toml", text)
    try:
        toml_edit.change_setting("brief", "budget", value)
    except MneiaError:
        assert path.read_bytes() == text.encode()
        return
    edited = path.read_bytes().decode()
    before, after = ({"brief": {}} | toml_edit.loads(each) for each in (text, edited))
    before["brief"].pop("budget", None)
    assert after["brief"].pop("budget", None) == value
    assert after == before
    kept = iter(edited.splitlines())
    others = [line for line in text.splitlines() if not re.search("budget|brief = |^ *$", line)]
    assert all(line in kept for line in others)


SYNTAX = [*"\"'\\/*{}[],:=#. \na1", '"a"', '"""', "'''", "//", "/*", "*/", "a.", "[[a]]\n"]
SYNTAX += ["{},", "1,", '{"hooks": []},']
FRAMES = [
    ("gemini", "@"),
    ("gemini", '{"hooks": {"AfterAgent": [@]}}'),
    ("gemini", '{"hooks": {"AfterAgent": [{"hooks": [{"command": "mneia @"}]}]}}'),
    ("gemini", '{"mcpServers": {/*@*/}}'),
    ("codex", "@"),
    ("codex", "a = [@]"),
    ("codex", "[mcp_servers.a]\nb = '''@'''"),
]


@growth
@given(st.sampled_from(FRAMES), repetitions(SYNTAX))
def test_time_grows_with_the_file(desk, case, repetition):
    client, frame = case

    def plan(text):
        write(desk.files(client).mcp, frame.replace("@", text.rstrip(",")))
        with suppress(BadInputError):
            desk.plan(client)

    assert_linear(plan, repetition, 32_000)
