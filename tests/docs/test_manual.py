"""The manual against the product: its commands run, its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from mneia_cli import app
from tests.capture.sessions import session_path, write_session
from tests.commands import run_json
from tests.docs import reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMANDS = dict(reference.commands())


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [code for language, code in found if language in languages]


def page_name(page):
    return str(page.relative_to(ROOT))


def test_the_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.render(), "Run `make reference`."


def test_each_command_has_an_example_and_is_found_on_its_own():
    assert [name for name, command in COMMANDS.items() if name not in command.help] == []
    listed = {name for names in app.MODULES.values() for name in names}
    assert listed == {name.split()[1] for name in COMMANDS}


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_commands_and_their_flags_exist(page):
    text = page.read_text("utf-8")
    lines = re.findall(r"`(mneia [a-z][^`\n]*)`", text)
    for code in blocks(page, "sh", "console"):
        lines += re.findall(r"(?:^|[$|] )(mneia [a-z][^\n#|>]*)", code, re.MULTILINE)
    for line in set(lines) - {"mneia help"}:
        words = re.sub(r'"[^"]*"', "TEXT", line).split()
        named = [
            name for name in COMMANDS if name.split()[: len(words)] == words[: len(name.split())]
        ]
        assert named, line
        known = {flag for p in COMMANDS[named[0]].params for flag in (*p.opts, *p.secondary_opts)}
        used = {word.partition("=")[0] for word in words if word.startswith("--")}
        assert used <= known | {"--help"}, line


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text("utf-8")):
        name, _, anchor = target.partition("#")
        linked = page.parent / name if name else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def run_shell_blocks(page):
    script = "\n".join(code for code in blocks(page, "sh") if " install ." not in code)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = f"PATH={shlex.quote(path)}\n{script}"
    done = subprocess.run(["sh", "-ec", command], input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_quick_start_runs_as_written(repo, home):
    (home / ".claude").mkdir()
    path = session_path(home, "claude-code", repo, "s1")
    write_session(path, [("user", "Never store money as floats.")], cwd=repo)
    assert "Never log card numbers" in run_shell_blocks(ROOT / "docs/quick-start.md")
    assert run_json("status")["pending"] == 1


@pytest.mark.parametrize("name", ["reviewing", "brief", "capture"])
def test_a_page_runs_as_written(store, repo, home, name):
    path = session_path(home, "claude-code", repo, "s1")
    write_session(path, [("user", "Never store money as floats.")], cwd=repo)
    assert run_shell_blocks(ROOT / f"docs/{name}.md")


def test_the_python_page_runs_as_written(store):
    code = "\n".join(blocks(ROOT / "docs/python.md", "python"))
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "(confirmed by a script) Never store money as floats" in printed
