import os
import subprocess

import pytest
from hypothesis import HealthCheck, settings

from mneia_tui.memory.bind import bind
from mneia_tui.memory.store import Store

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.register_profile("fresh", settings.get_profile("seeded"), derandomize=False)
settings.load_profile(os.environ.get("MNEIA_TEST_PROFILE", "seeded"))

KEPT_VARIABLES = ("PATH", "TMPDIR", "SYSTEMROOT")
KEPT_PREFIXES = ("PYTEST_", "MNEIA_TEST_", "TEXTUAL_SNAPSHOT_")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty home and a clean environment, so that no test sees the machine's own."""
    for name in list(os.environ):
        if name not in KEPT_VARIABLES and not name.startswith(KEPT_PREFIXES):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    (folder / ".gitconfig").write_text(
        "[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n"
    )
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("MNEIA_HOME", str(folder / ".mneia"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("USER", "dev")
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """An unbound git repository, as the working directory."""
    folder = tmp_path / "shop"
    folder.mkdir()
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def store(repo):
    """The open store of `repo`, which is now bound."""
    with Store(bind(repo, "acme", "shop")) as opened:
        yield opened
