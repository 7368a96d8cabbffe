import pytest

from mneia_tui.text.private import on_the_record
from mneia_tui.text.redaction import redact

TAGGED = [
    ("Bill <private>Contoso</private> monthly.", "Bill [private] monthly."),
    ("Bill `<PRIVATE>Contoso</Private>` monthly.", "Bill `[private]` monthly."),
    ("Bill &lt;private&gt;Contoso&lt;/private&gt; monthly.", "Bill [private] monthly."),
    (r"Bill \<private\>Contoso\</private\> monthly.", "Bill [private] monthly."),
    ("A <private>b <private>c</private> d</private> e", "A [private] e"),
    ("A <private>b</private> c <private>d</private> e", "A [private] c [private] e"),
    ('A <private why="legal">b\n\nc</private> d', "A [private] d"),
    ("Use cents. <private>We are being sold.\n\nSoon.", "Use cents. [private]"),
]


@pytest.mark.parametrize(("text", "kept"), TAGGED)
def test_a_marked_span_is_left_out_of_a_prompt_and_of_any_write(text, kept):
    assert on_the_record(text) == redact(text) == kept


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("Off the record: Dana is leaving.", "[private]"),
        ("Use cents. Off the record, Dana is leaving. In May.", "Use cents. [private]"),
        ("OFF THE RECORD - Dana is leaving.\n\nUse cents.", "[private]\n\nUse cents."),
        ("**Off the record:** Dana is leaving.", "[private]"),
        ("off the record I think Dana is leaving", "[private]"),
        ("Off the record:\n\nDana is leaving.\n\nUse cents.", "[private]\n\nUse cents."),
        ("Off the record: Dana quit. Back on the record: go.", "[private] Back on the record: go."),
        ("Use cents. Dana quit, but that’s off the record. Go.", "Use cents. [private] Go."),
        ("Dana quit but keep it between us", "[private]"),
        ("Use cents. Dana quit (off the record). Go.", "Use cents. [private] Go."),
        ("Dana quit. That is off the record. Use cents.", "[private] Use cents."),
        ("Go.\n\nDana quit.\n\nDon't record that.\n\nUse cents.", "Go.\n\n[private]\n\nUse cents."),
        ("Please don't remember this: Dana quit.", "[private]"),
        ("Don't save this, but Dana quit.", "[private]"),
        ("Dana quit. Do not record this.", "[private]"),
        ("Use cents.\nJust between us, Dana quit.", "Use cents.\n[private]"),
        ("Off\u00a0the\u00a0record:\u00a0Dana quit.", "[private]"),
        ("\x1b[32mOff the\nrecord: Dana quit.", "[private]"),
        ("Between you and me: Dana quit.", "[private]"),
        ("Off the record Dana is leaving.", "[private]"),
        ("This is off the record. Dana quit.", "[private]"),
    ],
)
def test_a_passage_off_the_record_is_left_out_and_the_rest_stays(prompt, kept):
    assert on_the_record(prompt) == kept


@pytest.mark.parametrize(
    "prompt",
    [
        "Don't record videos in CI.",
        "Don't save this file until the tests pass.",
        "I don't remember this.",
        "If the form is invalid, don't save that.",
        'Add support for "off the record" prompts.',
        "What does off the record mean here?",
        "Off-the-record mode needs a test.",
        "Is that off the record?",
        "Take the lock off the record, then save it.",
        "The contract between us and the bank forbids it.",
        "Split the work between us.",
        "Wrap it in `<private>` and `</private>`.",
        "Run ssh -i <private key> or <private-key>.",
    ],
)
def test_talk_about_privacy_and_rules_for_the_program_stay(prompt):
    assert on_the_record(prompt) == prompt
