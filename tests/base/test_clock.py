import pytest

from mneia_tui.base import clock


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("2027-01-31T12:00:00+02:00", "2027-01-31T10:00:00.000Z"),
        ("2027-01-31", "2027-01-31T00:00:00.000Z"),
        ("0001-01-01T00:00:00", "0001-01-01T00:00:00.000Z"),
        ("9999-12-31T23:59:59.9999999", "9999-12-31T23:59:59.000Z"),
        ("9999-12-31T23:59:59-08:00", None),
        ("yesterday", None),
    ],
)
def test_any_time_gets_one_spelling_or_none(written, stored):
    assert clock.normalise(written) == stored
