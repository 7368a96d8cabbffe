import pytest

from mneia_tui.text.redaction import without_home_paths


@pytest.mark.parametrize(
    ("own", "text", "kept"),
    [
        ("/home/dev", "in /home/dev/shop/a.py, and /home/dev.", "in ~/shop/a.py, and ~."),
        ("/home/zoë", "`/home/zoë/shop` file:///home/zoë/a", "`~/shop` file://~/a"),
        (r"C:\Users\A B", r"C:\Users\A B\shop, C:/Users/A B/a", r"~\shop, ~/a"),
        ("/home/dev", "After login, redirect to /home/dashboard or /home/devices", None),
        ("/home/dev", "app/(shop)/home/dev/page.tsx https://example.com/home/dev", None),
    ],
)
def test_only_the_real_home_becomes_a_tilde(monkeypatch, own, text, kept):
    monkeypatch.setenv("HOME", own)
    assert without_home_paths(text) == (kept or text)
