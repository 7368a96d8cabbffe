import pytest

from mneia_tui.text.home_paths import without_home_paths


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("in /Users/dev/shop/a.py, and /home/lead.x.", "in ~/shop/a.py, and ~."),
        ("`/home/zoë/shop` file:///Users/dev/a", "`~/shop` file://~/a"),
        (r"C:\Users\Team Lead\shop and C:/Users/dev/a", r"~\shop and ~/a"),
        ("/mnt/c/Users/dev/a /root/a", "~/a ~/a"),
        ("src/home/page.tsx https://example.com/home/about", None),
    ],
)
def test_home_folders_become_a_tilde(text, kept):
    assert without_home_paths(text) == (kept or text)


def test_ones_own_home_is_known_wherever_it_is(home):
    assert without_home_paths(f"{home}/shop and {home}work") == f"~/shop and {home}work"
