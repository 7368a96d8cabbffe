import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.clients.rig.sandbox import NoSandboxError, Sandbox

_INSTALL = Path(__file__).resolve().parents[1] / "install.sh"
# Taken on import, because each test runs in a folder and an environment of its own.
_ENVIRONMENT = dict(os.environ)
_CLIENTS = os.environ.get("MNEIA_TEST_CLIENTS") and Path(os.environ["MNEIA_TEST_CLIENTS"]).resolve()
_FAILURE = pytest.StashKey[str]()


def _installed(config):
    """The folder of clients. By default it is in pytest's cache, and is filled on first use."""
    folder = _CLIENTS or config.cache.mkdir("clients")
    if _FAILURE in config.stash:
        raise NoSandboxError(config.stash[_FAILURE])
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        stamp = folder / "installed-by.sh"
        if stamp.exists() and stamp.read_bytes() == _INSTALL.read_bytes():
            return folder
        if not shutil.which("npm"):
            raise NoSandboxError("the real clients are installed with npm, which is not here")
        done = subprocess.run(
            ["sh", _INSTALL, folder], env=_ENVIRONMENT, capture_output=True, text=True
        )
    if done.returncode:
        config.stash[_FAILURE] = f"npm could not install the clients: {done.stderr[-300:]}"
        raise NoSandboxError(config.stash[_FAILURE])
    return folder


@pytest.fixture
def sandbox(tmp_path, pytestconfig):
    try:
        made = Sandbox(tmp_path / "sandbox", _installed(pytestconfig))
    except NoSandboxError as reason:
        pytest.skip(str(reason))
    yield made
    made.close()
