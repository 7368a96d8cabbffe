import pytest

from mneia_tui.base.addresses import is_plain_address
from mneia_tui.errors import UsageError
from mneia_tui.memory.bind import bind


@pytest.mark.parametrize("address", ["https://example.com/mneia/", "http://[::1]:8080"])
def test_a_plain_address(address):
    assert is_plain_address(address)


@pytest.mark.parametrize(
    "address",
    [
        "example.com",
        "https://dev:secret@example.com",
        "https://example.com?token=secret",
        "https://example.com:port",
        "https://example.com\r",
        "https://example.com\\mneia",
        "https://[::1",
    ],
)
def test_init_binds_no_address_that_login_would_refuse(repo, address):
    with pytest.raises(UsageError, match="--endpoint"):
        bind(repo, endpoint=address)
    assert not (repo / ".mneia").exists()
