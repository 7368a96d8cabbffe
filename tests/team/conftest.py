import os
from contextlib import closing

import pytest

from tests.team import postgres
from tests.team.rig import Server, Team


@pytest.fixture(scope="session")
def cluster():
    if postgres.programs() is None:
        reason = "PostgreSQL is not installed (Debian: apt-get install postgresql)"
        (pytest.fail if os.environ.get("MNEIA_TEST_POSTGRES") == "required" else pytest.skip)(
            reason
        )
    with postgres.scratch_cluster() as started:
        yield started


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_database(request):
    """Makes an empty database and returns its address: None stands for the default SQLite."""
    if request.param == "sqlite":
        return lambda: None
    return request.getfixturevalue("cluster").new_database


@pytest.fixture(scope="session")
def server(new_database, tmp_path_factory):
    """Shared by the tests, which each keep to a workspace of their own."""
    folder = tmp_path_factory.mktemp("server")
    with Server(folder, new_database(), "--rate-limit", 100_000) as running:
        yield running


@pytest.fixture
def team(server, tmp_path):
    with closing(Team(server, tmp_path)) as made:
        yield made


@pytest.fixture
def dev(team):
    return team.member("dev")


@pytest.fixture
def teammate(team):
    return team.member("teammate")
