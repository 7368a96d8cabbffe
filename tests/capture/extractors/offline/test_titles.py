import pytest
from hypothesis import given
from hypothesis import strategies as st

from mneia_tui.capture.extractors.offline.titles import title
from mneia_tui.capture.extractors.offline.vocabulary import negated


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("ok so I think we should cache **prices** in `redis`, right?", "Cache prices in redis"),
        ("Can we read the prompt instead of sleeping?", "Read the prompt instead of sleeping"),
        ("I'm moving the check into [auth.py](/src/auth.py).", "Move the check into auth.py"),
        ("Keep `a * b * c` and `__init__` as they are", "Keep a * b * c and __init__ as they are"),
        ("When adding a route, let's also add a test", "When adding a route, add a test"),
        ("npm stays the only package manager", "npm stays the only package manager"),
        ("金額は整数で保存する。", "金額は整数で保存する"),
    ],
)
def test_a_title_drops_the_talk_and_the_markup(said, expected):
    assert title(said).text == expected


@pytest.mark.parametrize(
    "said",
    [
        "We shouldn't cache prices",
        "Let's not cache prices",
        "Can we not cache prices?",
        "We should probably not cache prices",
        "I don't want to cache prices",
        "I don't want prices to be cached",
        "I'd rather not cache prices",
        "I'm not adding a price cache",
        "I will not cache prices",
        "We chose not to cache prices",
        "No caching of prices",
        "Cache the catalogue — but never prices",
        "We can't cache prices, so let's never try to",
    ],
)
def test_a_negation_is_never_dropped(said):
    assert negated(title(said).text)


@pytest.mark.parametrize(
    "said",
    [
        "Use it everywhere",
        "Go with option A",
        "This stays as it is",
        "Use that instead",
        "Keep these columns sorted",
        "Never call it from a worker",
        "Stick with that layout",
        "Use the same approach",
        "Go with the second one",
    ],
)
def test_a_title_that_points_elsewhere_does_not_stand_alone(said):
    assert not title(said).stands_alone


@given(st.text(st.sampled_from('ab `*"“”()[]—,.:?金é'), max_size=200))
def test_no_character_is_invented(text):
    named = title(text)
    assert set((named.text + named.reason).lower()) <= set(text) | set('. "')
