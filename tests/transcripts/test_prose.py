import pytest

from mneia_tui.transcripts import prose
from mneia_tui.transcripts.reader import read_transcript
from tests.capture.sessions import CLIENTS, write_session


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("tag", ["mneia-brief", "mneia-handoff"])
def test_mneias_own_words_are_dropped_wherever_they_appear(tmp_path, client, tag):
    own = f'<{tag} project="shop">\n- Never use tabs.\n</{tag}>'
    turns = [
        ("user", own),
        ("user", f"{own}\nFirst."),
        ("user", f'<pasted_content id="1">{own}</pasted_content id="1">Second.'),
        ("user", own.replace("<", "&lt;").replace(">", "&gt;")),
        ("user", f"Third.\n> <{tag}>\n> - Never use tabs."),
        ("tool", f"echo '{own}'", f"{own}\nbroken pipe", True),
        ("tool", "mneia brief", f"<{tag}>\n" + "- Never use tabs.\n" * 500 + f"</{tag}>", True),
        ("assistant", f"I was told: {own}"),
        ("assistant", f"<proposed_plan>{own}</proposed_plan>"),
    ]
    read = read_transcript(write_session(tmp_path / "s.jsonl", turns, client=client)).turns
    assert [turn.text for turn in read if turn.role == "user"] == ["First.", "Second.", "Third."]
    assert not [turn for turn in read if "tabs" in turn.text + turn.about]


@pytest.mark.parametrize(
    "injected",
    [
        "<system-reminder>\nCLAUDE.md says: never use tabs.\n</system-reminder>",
        "<user-prompt-submit-hook>Never use tabs.</user-prompt-submit-hook>",
        "<ide_selection>must not</ide_selection>",
        "<bash-input>ls</bash-input><bash-stdout>a.py</bash-stdout>",
    ],
)
def test_frames_are_dropped_and_the_words_beside_them_kept(injected):
    assert prose.typed(f"{injected}\nUse cents.\n{injected}") == [("message", "Use cents.")]


@pytest.mark.parametrize(
    "text",
    [
        "[Request interrupted by user]",
        '{"task_id":"a1","description":"Find the flaky test"}',
        "Stop hook feedback:\nNever stop.",
        "# AGENTS.md instructions for /shop\nNever use tabs.",
        "<system-reminder>Cut off, and never use tabs",
    ],
)
def test_what_a_client_wrote_is_not_typed(text):
    assert prose.typed(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "Never strip the <mneia-brief> tag.",
        "Open with `<mneia-brief>`, never with a heading, and close with `</mneia-brief>`.",
        "Use <b>bold</b> where a < b.",
    ],
)
def test_talking_about_a_tag_is_typed(text):
    assert prose.typed(text) == [("message", text)]


def test_a_paste_is_told_from_the_words_around_it():
    text = '<pasted_content id="7">you must restart</pasted_content id="7">\nWhat is this?'
    assert prose.typed(text) == [("paste", "you must restart"), ("message", "What is this?")]


def test_a_plan_sent_back_as_a_prompt_is_the_assistants():
    [(form, _)] = prose.typed("Implement the following plan:\nNever use tabs.")
    assert (form, prose.author(form)) == ("plan", "assistant")
