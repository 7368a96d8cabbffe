import os
from pathlib import Path

import pytest

from mneia_tui.errors import UsageError
from mneia_tui.interop.exporting import EXPORTERS, check_replaceable
from tests.commands import run
from tests.memories import remember


@pytest.mark.parametrize(
    "data",
    [
        b"Buy milk\n",
        b'{"name": "shop", "format": "mneia-export"}',
        b'{"schema_version": "markitect.memory.graph.v1", "id": "theirs"}',
        b"\x89PNG\0\0\xff",
        b"<!-- mneia:begin -->\n<!-- mneia:end -->\nMine\n",
    ],
)
def test_a_file_that_is_no_export_is_refused(repo, data):
    (repo / "out").write_bytes(data)
    with pytest.raises(UsageError, match="not a mneia export"):
        check_replaceable(repo / "out")


def test_a_markdown_name_in_capitals_gets_markdown_and_no_quotes(store, repo):
    remember(store, "Use tabs")
    run("export", "-o", "RULES.MD")
    assert (repo / "RULES.MD").read_text().startswith("<!-- mneia:begin")


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_a_folder_or_a_pipe_is_refused(repo, make):
    make(repo / "out")
    with pytest.raises(UsageError, match="not a regular file"):
        check_replaceable(repo / "out")


@pytest.mark.parametrize("earlier", [*EXPORTERS, None])
def test_an_earlier_export_or_an_empty_file_is_replaced(store, earlier):
    Path("out").write_text(EXPORTERS[earlier](store) if earlier else "")
    remember(store, "Never store money as floats")
    run("export", "-o", "out")
    assert "floats" in Path("out").read_text()


def test_the_command_leaves_the_projects_own_files_alone(store):
    before = Path(".mneia/config.json").read_bytes()
    assert "Name another file" in run("export", "-o", ".mneia/config.json", code=2).stderr
    assert Path(".mneia/config.json").read_bytes() == before


@pytest.mark.parametrize("option", ["-o", "--into"])
def test_a_missing_folder_is_an_error(store, option):
    assert "no folder" in run("export", option, "dcos/memory.md", code=2).stderr
    assert not Path("dcos").exists()
