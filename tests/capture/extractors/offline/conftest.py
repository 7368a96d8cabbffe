import pytest

from mneia_tui.capture.checkpoint import checkpoint
from mneia_tui.memory.bind import bind
from mneia_tui.memory.store import Store
from tests.capture.sessions import write_session


@pytest.fixture
def read(repo, tmp_path):
    """Add turns to a session, take a checkpoint, and return the live items."""
    bind(repo)
    with Store.open(repo) as store:

        def read(turns):
            checkpoint(store, write_session(tmp_path / "s.jsonl", turns, append=True))
            return store.items(store.ids())

        yield read
