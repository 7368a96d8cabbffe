"""A client is its record and its reader, and nothing else knows it by name."""

import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import mneia_cli
import mneia_tui
from mneia_tui import clients
from mneia_tui.transcripts.log import readers

RECORDS = Path(clients.__file__).parent
# The demo's made-up session has to be some client's.
EXCUSED = Path(mneia_cli.__file__).with_name("sample.py")


def test_only_the_records_spell_a_clients_name():
    found = [
        f"{path}:{node.lineno}"
        for package in (mneia_cli, mneia_tui)
        for path in Path(package.__file__).parent.rglob("*.py")
        if path.parent != RECORDS and path != EXCUSED
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and node.value in clients.NAMES and _is_a_name(path, node)
    ]
    assert found == []


def _is_a_name(path, node):
    """Gemini's transcripts call a reply "gemini", and a sync has a cursor."""
    is_own_reader = path.stem == node.value and path.parent.name == "transcripts"
    return not is_own_reader and (node.value, "team" in path.parts) != ("cursor", True)


@pytest.mark.parametrize("name", clients.NAMES)
def test_a_record_is_whole_and_misspells_nothing(name):
    client = clients.named(name)
    fields = {*vars(clients.Client), *clients.Client.__annotations__}
    stated = {key for key, value in vars(type(client)).items() if not callable(value)}
    assert stated <= fields
    assert [field for field in fields if not hasattr(client, field)] in ([], ["__annotations__"])
    assert client.name == name
    assert (name in [reader.client for reader in readers()]) == client.has_transcripts
    if client.vendor:
        assert import_module(f"mneia_tui.capture.extractors.{client.module}").ROUTE


@pytest.mark.parametrize("name", clients.NAMES)
def test_a_record_loads_nothing_but_itself(name):
    code = (
        "import sys, __future__, mneia_tui; before = set(sys.modules)\n"
        f"from mneia_tui import clients; clients.named({name!r})\n"
        "print(*sorted(set(sys.modules) - before))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert loaded == ["mneia_tui.clients", f"mneia_tui.clients.{name.replace('-', '_')}"]
