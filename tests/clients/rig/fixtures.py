import os
from pathlib import Path

import pytest

from tests.clients.rig.sandbox import NoSandboxError, Sandbox

# Resolved on import, because each test runs in a folder of its own.
_CLIENTS = os.environ.get("MNEIA_TEST_CLIENTS") and Path(os.environ["MNEIA_TEST_CLIENTS"]).resolve()


@pytest.fixture
def sandbox(tmp_path):
    if not _CLIENTS:
        pytest.skip("run tests/clients/install.sh DIR, and set MNEIA_TEST_CLIENTS=DIR")
    try:
        made = Sandbox(tmp_path / "sandbox", _CLIENTS)
    except NoSandboxError as reason:
        pytest.skip(str(reason))
    yield made
    made.close()
