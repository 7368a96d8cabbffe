"""The local store's SQL is all in memory/db."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
ALLOWED = (
    "mneia_tui/memory/db/",
    "mneia_tui/memory/repair.py",
    # These have databases of their own: the server's, other tools', and one held in memory.
    "mneia_tui/clients/opencode_index.py",
    "mneia_tui/transcripts/opencode.py",
    "mneia_tui/team/server/",
    "mneia_tui/interop/ai_hist.py",
    "mneia_tui/interop/markitect/planning.py",
)
SQL = re.compile(
    r"\b(SELECT|PRAGMA|VACUUM|WHERE|ORDER BY|INTO|DELETE FROM|IS (NOT )?NULL|CREATE TABLE)\b"
)


def sql_lines(source):
    for node in ast.walk(ast.parse(source)):
        is_query = isinstance(node, ast.Constant) and SQL.search(str(node.value))
        runs = isinstance(node, ast.Attribute) and re.fullmatch("execute(many|script)?", node.attr)
        if is_query or runs:
            yield node.lineno


def test_a_query_a_clause_and_a_call_are_each_noticed():
    source = 'a = f"SELECT {x}"\nb = "vouched IS NULL"\ndb.execute(a)\nc = "Select one"'
    assert sorted(sql_lines(source)) == [1, 2, 3]


def test_no_other_module_holds_sql():
    paths = [path for folder in ("mneia_tui", "cli") for path in (ROOT / folder).rglob("*.py")]
    assert paths
    found = [
        f"{name}:{line}"
        for path in paths
        if not (name := path.relative_to(ROOT).as_posix()).startswith(ALLOWED)
        for line in sql_lines(path.read_bytes())
    ]
    assert found == []
