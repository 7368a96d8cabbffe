import pytest

from tests.capture.extractors.model.server import Server, configure


@pytest.fixture
def server():
    """A loopback endpoint, which the settings name as the extractor."""
    made = Server()
    configure(name="openai", url=made.url, model="small")
    yield made
    made.close()
