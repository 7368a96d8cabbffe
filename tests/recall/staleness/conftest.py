import pytest

from tests.recall.staleness.checkout import BILLING, commit, write


@pytest.fixture
def shop(store):
    """The store of a repository with one commit."""
    write("src/old.py", BILLING)
    write("src/other.py", "GREETING = 'hello there'\n")
    commit()
    return store
