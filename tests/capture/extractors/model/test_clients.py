import fcntl
import json
import os
import tomllib
from pathlib import Path

import pytest

from mneia_tui.capture.extractors.interface import Passage
from tests.capture.extractors.model.server import (
    RULE,
    configure,
    covered,
    found,
    item,
    read,
    titles,
    turns,
)
from tests.capture.extractors.model.stand_in import (
    StandIn,
    claude_prints,
    codex_prints,
    gemini_prints,
)

CLIENTS = {
    "claude-code": ("claude", claude_prints),
    "codex": ("codex", codex_prints),
    "gemini": ("gemini", gemini_prints),
}


@pytest.fixture
def client(tmp_path, monkeypatch):
    made = StandIn(tmp_path / "bin")
    monkeypatch.setenv("PATH", str(made.folder))
    return made


def working(client, name, **plan):
    program, prints = CLIENTS[name]
    client.install(program, prints(found(item())), **plan)


@pytest.mark.parametrize("name", CLIENTS)
def test_a_client_answers_from_a_scratch_folder_with_hooks_warned_off(client, monkeypatch, name):
    monkeypatch.setenv("CLAUDECODE", "1")
    configure(name=name, model="small")
    working(client, name)

    (part,), failure = read(Passage(turns(f"{RULE} Ça va? 缓存")))

    assert (failure, titles([part])) == (None, ["Never store money as floats"])
    assert (part.usage.model, part.usage.tokens_in, part.usage.tokens_out) == ("small", 100, 10)
    run = client.run
    assert "Ça va? 缓存" in run["stdin"]
    assert "floats" not in " ".join(run["flags"])
    assert run["flags"][run["flags"].index("--model") + 1] == "small"
    assert run["env"]["MNEIA_EXTRACTING"] == "1"
    assert "CLAUDECODE" not in run["env"]
    assert Path(run["cwd"]).name.startswith("mneia-extract-")
    assert not Path(run["cwd"]).exists()


def test_claude_code_reports_dollars(client):
    working(client, "claude-code")
    assert read(name="claude-code")[0][0].usage.dollars == "0.000600"


CLAUDE_LOGGED_OUT = json.dumps({"is_error": True, "result": "Not logged in · Please run /login"})
CLAUDE_BUSY = json.dumps({"is_error": True, "result": "Try later", "api_error_status": 429})
CODEX_LOGGED_OUT = json.dumps({"type": "turn.failed", "error": {"message": "401 Unauthorized"}})
GEMINI_LOGGED_OUT = json.dumps({"error": {"message": "Please set an Auth method"}}, indent=2)


@pytest.mark.parametrize(
    ("name", "plan", "fix"),
    [
        ("claude-code", {"out": CLAUDE_LOGGED_OUT, "code": 1}, "/login"),
        ("claude-code", {"out": CLAUDE_LOGGED_OUT}, "/login"),
        ("claude-code", {"out": CLAUDE_BUSY, "code": 1}, "tries again"),
        ("claude-code", {"err": "error: unknown option '--safe-mode'", "code": 1}, "up to date"),
        ("claude-code", {"out": '{"is_error": false, "structured_out'}, "up to date"),
        ("codex", {"out": CODEX_LOGGED_OUT, "code": 1}, "codex login"),
        ("codex", {}, "up to date"),
        ("gemini", {"err": f"A notice\n{GEMINI_LOGGED_OUT}", "code": 41}, "Run `gemini`"),
        ("gemini", {"code": 139}, "up to date"),
    ],
)
def test_a_failing_client_covers_nothing_and_says_what_to_do(client, name, plan, fix):
    client.install(CLIENTS[name][0], **plan)
    parts, failure = read(name=name)
    assert covered(parts) == 0
    assert fix in failure.fix


def test_a_client_that_is_missing_or_broken_is_named(client):
    assert "`codex` is not on the PATH" in read(name="codex")[1].message
    (client.folder / "codex").write_text("#!/no/such/node\n")
    os.chmod(client.folder / "codex", 0o755)
    assert "Cannot run Codex" in read(name="codex")[1].message


@pytest.mark.parametrize("sleep", [0, 600])
def test_no_process_outlives_a_call_even_one_that_timed_out(client, tmp_path, sleep):
    lock = tmp_path / "lock"
    start_a_helper = (
        f"import fcntl; held = open({str(lock)!r}, 'w'); fcntl.flock(held, fcntl.LOCK_EX)\n"
        "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'], stdin=held)"
    )
    configure(name="claude-code", timeout=3 if sleep else 60)
    working(client, "claude-code", sleep=sleep, also=start_a_helper)

    parts, failure = read()

    assert covered(parts) == (0 if sleep else 1)
    assert not sleep or "within 3 s" in failure.message
    with lock.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)  # Returns only once the helper is gone.


def test_codex_keeps_its_provider_and_loses_its_servers(client, home):
    (home / ".codex").mkdir()
    config = '[mcp_servers.mneia]\ncommand = "x"\n[mcp_servers."my.db"]\ncommand = "y"\n'
    (home / ".codex/config.toml").write_text(config, encoding="utf-8-sig")
    working(client, "codex")
    read(name="codex")
    flags = client.run["flags"]
    (servers,) = (tomllib.loads(flag) for flag in flags if flag.startswith("mcp_servers"))
    assert servers["mcp_servers"] == {"mneia": {"enabled": False}, "my.db": {"enabled": False}}
    assert "--ignore-user-config" not in flags
    disabled = {flags[n + 1] for n, flag in enumerate(flags) if flag == "--disable"}
    assert disabled == {"apps", "hooks", "shell_tool"}


@pytest.mark.parametrize("code", [0, 1])
def test_geminis_record_of_an_extraction_is_erased_and_no_other(client, home, code):
    mine = home / ".gemini/tmp/shop"
    mine.mkdir(parents=True)
    (mine / ".project_root").write_text("/gone/shop")
    save_a_session = (
        "root, name = os.path.expanduser('~/.gemini'), os.path.basename(os.getcwd())\n"
        "os.makedirs(f'{root}/tmp/{name}/chats')\n"
        "open(f'{root}/tmp/{name}/.project_root', 'w').write(os.getcwd())\n"
        "projects = {'/gone/shop': 'shop', os.getcwd(): name}\n"
        "open(f'{root}/projects.json', 'w').write(json.dumps({'projects': projects}))"
    )
    working(client, "gemini", also=save_a_session, code=code)
    read(name="gemini")
    assert client.run["stdin"]
    assert list((home / ".gemini/tmp").iterdir()) == [mine]
    registry = json.loads((home / ".gemini/projects.json").read_text())
    assert registry == {"projects": {"/gone/shop": "shop"}}


def test_the_folder_of_a_killed_run_is_cleared_but_not_that_of_a_live_one(client, home):
    old, live = (home / f".mneia/scratch/mneia-extract-{name}" for name in ("old", "live"))
    old.mkdir(parents=True)
    live.mkdir()
    os.utime(old, (0, 0))
    working(client, "claude-code")
    read(name="claude-code")
    assert list(live.parent.iterdir()) == [live]


def test_a_client_that_refuses_an_account_is_quoted(client):
    said = "Error authenticating: IneligibleTierError: This client no longer serves individuals"
    client.install("gemini", err=said + "\n    at setUp (file:///gemini/auth.js:1:2)" * 20, code=1)
    failure = read(name="gemini")[1]
    assert said in failure.message
    assert "sign in" not in failure.fix


def test_claude_codes_verbose_list_is_read(client):
    result = json.loads(claude_prints(found(item()))) | {"type": "result"}
    client.install("claude", json.dumps([{"type": "system"}, result]))
    assert titles(read(name="claude-code")[0]) == ["Never store money as floats"]
