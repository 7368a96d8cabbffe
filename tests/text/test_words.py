import subprocess
import sys

import pytest

from mneia_tui.text.words import caseless_fingerprint, fingerprint
from tests.memories import remember


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Never run `git branch -d`", "Never run `git branch -D`"),
        ("Never run git branch -d.", "Never run git branch -D."),
        ("Never run (rm -rf)", "Never run (rm -Rf)"),
        ("Cap uploads at 10 Mb", "Cap uploads at 10 MB"),
        ("Cap uploads at 10Mb.", "Cap uploads at 10MB."),
        ("Give each pod 500m", "Give each pod 500M"),
        ("Never use `any`", "Never use `Any`"),
        ("Set http_proxy", "Set HTTP_PROXY"),
        ("Name it userId", "Name it userID"),
        ("Edit src/app", "Edit src/App"),
        ("Format years with %y", "Format years with %Y"),
    ],
)
def test_case_tells_flags_code_and_units_apart(one, other):
    assert fingerprint(one) != fingerprint(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Never run `git branch -D`", "never RUN  git branch -D."),
        ("Host it on GitHub", "host it on github!"),
        ("Use `pnpm`", "USE PNPM"),
        ("Don’t force-push", "DON'T Force-Push"),
        ("Cap uploads at 10 MB", "CAP UPLOADS AT 10 MB"),
        ("Платежи в копейках", "ПЛАТЕЖИ В КОПЕЙКАХ"),
    ],
)
def test_case_in_prose_makes_no_difference(one, other):
    assert fingerprint(one) == fingerprint(other)
    assert caseless_fingerprint(one) == fingerprint(other).casefold()


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("Платежи хранятся в копейках", "копейки"),
        ("Οι πληρωμές αποθηκεύονται σε λεπτά", "πληρωμή"),
        ("أسماء المستخدمين هنا", "مستخدم"),
        ("किताबें यहाँ रखें", "किताबों"),
    ],
)
def test_other_scripts_are_found_by_another_ending_and_at_each_letter_typed(store, title, query):
    remember(store, "Something else entirely")
    item = remember(store, title)
    assert store.search(query) == store.search(query, as_you_type=True) == [item.id]
    for word in title.split():
        for end in range(1, len(word) + 1):
            assert store.search(word[:end], as_you_type=True) == [item.id], word[:end]


def test_the_stemmer_is_loaded_only_for_a_script_that_needs_it():
    code = (
        "import sys; from mneia_tui.text.words import terms\n"
        "for text in ('caches café 缓存', 'копейки'):\n"
        "    terms(text); print('snowballstemmer' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["False", "True"]
