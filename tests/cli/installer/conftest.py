import pytest

from tests.cli.installer.desk import Desk
from tests.clients.rig.fixtures import sandbox

__all__ = ["desk", "sandbox"]


@pytest.fixture
def desk(home, repo, tmp_path):
    return Desk(home, repo, tmp_path / "bin")
