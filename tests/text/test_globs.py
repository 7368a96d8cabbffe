import subprocess

import pytest

from mneia_tui.text import globs

GLOBS = [
    *("src/billing/**", "src/billing", "src/billing/", "/src", "billing", "billing/", "*.py"),
    *("src/*.py", "**/tests/**", "src/**/tax.py", "src/**/*.py", "**/tax.py", "t?x.py", "*"),
    *("[st]ax.py", "/tax.py", "src/bill*", "**", "docs/a b.md", "src/*/"),
]
PATHS = [
    *("src/billing/tax.py", "src/tax.py", "tax.py", "tax.pyc", "lib/src/billing/tax.py"),
    *("src/billings/a.js", "tests/a.js", "a/tests/b/c.js", "docs/a b.md"),
]


@pytest.mark.parametrize("glob", GLOBS)
def test_a_glob_matches_what_git_would_ignore(glob, tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    (tmp_path / ".gitignore").write_text(f"{glob}\n")
    ignored = subprocess.run(
        ["git", "check-ignore", *PATHS], cwd=tmp_path, capture_output=True, text=True
    )
    assert [path for path in PATHS if globs.matches([glob], path)] == ignored.stdout.splitlines()


def test_a_later_glob_takes_paths_out():
    assert globs.matches(["src/**", "!src/vendor/**"], "src/a.py")
    assert not globs.matches(["src/**", "!src/vendor/**"], "src/vendor/a.py")


def test_a_file_with_brackets_in_its_name_matches_itself():
    assert globs.matches(["app/[id]/page.tsx"], "app/[id]/page.tsx")


@pytest.mark.parametrize("glob", ["", "!", "/", "a\\", "[z-a]"])
def test_a_malformed_glob_matches_nothing(glob):
    assert not globs.matches([glob], "a")
