import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mneia_tui.text import globs
from tests.fuzz import assert_linear, growth, repetitions, texts_of

GLOBS = [
    *("src/billing/**", "src/billing", "src/billing/", "/src", "billing", "billing/", "*.py"),
    *("src/*.py", "**/tests/**", "src/**/tax.py", "src/**/*.py", "**/tax.py", "t?x.py", "*"),
    *("[st]ax.py", "/tax.py", "src/bill*", "**", "docs/a b.md", "src/*/"),
    *("src/**/", "src[!a]tax.py"),
]
PATHS = [
    *("src/billing/tax.py", "src/tax.py", "tax.py", "tax.pyc", "lib/src/billing/tax.py"),
    *("src/billings/a.js", "tests/a.js", "a/tests/b/c.js", "docs/a b.md"),
]
NAMES = ["a", "b", "ab", "ba", "a.b", ".a", "c", "a b", "a?", "[a"]
PIECES = [*"ab?.", "*a", "*.", "b*b", "[ab]", "[!a]", "[^b]", "[a-c]", "\\?", "\\[", "\\ b"]
parts = st.sampled_from(["*", "**", "a*", "a**b"]) | texts_of(PIECES, 3).filter(bool)
slashes = st.sampled_from(["", "/"])
any_glob = st.tuples(slashes, st.lists(parts, min_size=1, max_size=3).map("/".join), slashes)


def ignored_by_git(glob, paths):
    Path(".gitignore").write_text(f"{glob}\n")
    asked = subprocess.run(["git", "check-ignore", *paths], capture_output=True, text=True)
    return asked.stdout.splitlines()


@pytest.mark.parametrize("glob", GLOBS)
def test_a_glob_matches_what_git_would_ignore(glob, repo):
    assert [path for path in PATHS if globs.matches([glob], path)] == ignored_by_git(glob, PATHS)


@given(any_glob.map("".join), st.randoms(use_true_random=True))
def test_any_glob_agrees_with_git(repo, glob, chance):
    paths = ["/".join(chance.choices(NAMES, k=chance.randint(1, 4))) for _ in range(60)]
    # Unlike git, mneia lets a glob match the path that it spells.
    paths = [path for path in paths if not f"{path}/".startswith(f"{glob.strip('/')}/")]
    matching = [path for path in paths if globs.matches([glob], path)]
    assert matching == ignored_by_git(glob, paths)
    assert all(globs.reaches([glob], [path]) for path in matching)


@growth
@given(repetitions([*PIECES, *"*/[]\\", "**/"]), st.sampled_from(["a", "a/", "ab", "a.b/"]))
def test_time_grows_with_the_glob(repetition, unit):
    assert_linear(lambda glob: globs.matches([glob], f"b{unit * 60}c"), repetition, 300)


def test_many_stars_do_not_multiply_the_time():
    assert not globs.matches(["*a" * 30 + "*[b]", "**/a/" * 30 + "[b]"], "a/" * 60 + "a" * 60)


def test_a_later_glob_takes_paths_out():
    assert globs.matches(["src/**", "!src/vendor/**"], "src/a.py")
    assert not globs.matches(["src/**", "!src/vendor/**"], "src/vendor/a.py")


def test_a_file_with_brackets_in_its_name_matches_itself():
    assert globs.matches(["app/[id]/page.tsx"], "app/[id]/page.tsx")


@pytest.mark.parametrize("glob", ["", "!", "/", "a\\", "[z-a]"])
def test_a_malformed_glob_matches_nothing(glob):
    assert not globs.matches([glob], "a")


PLAIN = st.sampled_from(["src", "a", "pay", "a.py", "pay.py", "[id]", "i", ".env"])
WILD = PLAIN | st.sampled_from(["*", "**", "*.py", "pay*", "a?py", "*a*", "*.p[xy]", ""])


@given(st.lists(WILD, min_size=1, max_size=4), st.lists(PLAIN, min_size=1, max_size=4))
@settings(max_examples=2000)
def test_a_path_has_a_key_of_each_glob_that_reaches_it(parts, names):
    glob, path = "/".join(parts), "/".join(names)
    if globs.reaches([glob], [path]) or glob.endswith(f"/{path}"):
        assert globs.keys(glob) & globs.path_keys([path])
