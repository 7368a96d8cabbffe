"""The end of a task: a stop, a compaction, the end of a session, or `/mneia`.

For `/mneia` the terminal multiplexer starts the app, on a terminal that takes its keys from the
person. So a verdict there is theirs by the usual test.
"""

from __future__ import annotations

import os
import sys
import time

from mneia_tui.base import clock, files, home, settings
from mneia_tui.capture import failures, markers, schedule
from mneia_tui.hooks import background, notices
from mneia_tui.memory.binding import store_state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from mneia_tui.capture.markers import Marker
    from mneia_tui.clients import Client
    from mneia_tui.hooks.event import Event, Reply
    from mneia_tui.memory.binding import Binding

    Popup = Literal["open", "closed"]

# How long a stop waits for the offline extractor, when a prompt has made a card likely.
_RULES_SECONDS = 0.8
# How long after the MCP server the prompt hook may hear of the same command.
_HOOK_SECONDS = 3
_POLL_SECONDS = 0.05


def stop(binding: Binding, event: Event, reply: Reply) -> None:
    if event.is_continuation:
        return
    if (marker := markers.load(binding, event.client.name, event.session)) is None:
        return
    moved = event.transcript not in ("", marker.transcript)
    marker.follow(event.transcript)
    when = schedule.after_stop(marker)
    if when and marker.account and settings.uses_a_model():
        from mneia_tui.capture import accounts

        # The person may have logged in anew, and the session has then gone on with that account.
        marker.account["login"] = accounts.login_checksum(event.client, os.environ)
    if when == schedule.NOW:
        expects_cards = marker.cued and event.client.shows_notices and not settings.uses_a_model()
        before = store_state(binding)
        _capture(binding, marker, "task_boundary")
        if expects_cards:
            _wait_for_commit(binding, before)
    elif when == schedule.WHEN_IDLE:
        marker.stopped_at = clock.seconds()
        markers.save(binding, marker)
        background.start(binding.root, "capture-when-idle", marker.client, marker.session)
    elif moved:
        markers.save(binding, marker)
    notify = event.client.notifies
    if event.client.shows_notices and notices.tell_of_news(binding, marker, reply, notify=notify):
        markers.save(binding, marker)


def flush(binding: Binding, event: Event, *, compacting: bool) -> None:
    """Read the tail, however short. The child waits its turn, since no later stop may come."""
    if event.text("trigger") == event.client.false_compaction_trigger:
        return
    if (marker := markers.load(binding, event.client.name, event.session)) is None:
        return
    marker.follow(event.transcript)
    marker.ended = not compacting
    if compacting:
        event.told(binding).clear()
    if compacting and event.client.brief_goes_with_prompt:
        marker.briefed_to = -1  # The next prompt brings it again.
    size = files.size_of(marker.transcript)
    # Even with no file yet: Copilot CLI may write a short session only after its last hook.
    if marker.transcript and size != marker.flushed:
        marker.flushed = size
        _capture(binding, marker, "pre_compaction" if compacting else "task_boundary")
    else:
        markers.save(binding, marker)


def read_now(binding: Binding, client: str, session: str) -> str:
    """The person asks for the cards, so no turn waits any longer. Returns the transcript."""
    if (marker := markers.load(binding, client, session)) is None:
        return ""
    if _has_unread_turns(binding, marker):
        _capture(binding, marker, "task_boundary")
    return marker.transcript


def wait_for_reader(binding: Binding, client: str, session: str) -> str:
    """As `read_now`, for a process that lacks the model's keys: the prompt hook calls that."""
    from mneia_tui.capture import progress

    deadline = time.monotonic() + _HOOK_SECONDS
    while marker := markers.load(binding, client, session):
        is_owed = _has_unread_turns(binding, marker) and time.monotonic() < deadline
        if not is_owed or progress.is_reading(binding, marker.transcript):
            return marker.transcript
        time.sleep(_POLL_SECONDS)
    return ""


def _has_unread_turns(binding: Binding, marker: Marker) -> bool:
    return bool(schedule.new_entries(marker)) or failures.stands(binding, marker.transcript)


def _wait_for_commit(binding: Binding, before: str) -> None:
    clock.wait_until(lambda: store_state(binding) != before, _RULES_SECONDS, _POLL_SECONDS)
    time.sleep(_POLL_SECONDS)  # The file grows a moment before its commit can be read.


def _capture(binding: Binding, marker: Marker, trigger: str) -> None:
    from mneia_tui.capture import progress

    progress.expect(binding, marker.transcript)
    marker.cued = False
    schedule.note_read(marker, files.size_of(marker.transcript))
    markers.save(binding, marker)
    background.start(binding.root, "capture", marker.transcript, trigger)


# What a command file expands to. A model reads it only if no hook caught the command.
EXPANSION = (
    "Call the mneia_review tool once. If there is no such tool, say that `mneia` in a terminal "
    "opens the review."
)
IS_OPEN = "The review is open."
# What an MCP server needs in order to find the multiplexer.
VARIABLES = ("TMUX", "ZELLIJ_SESSION_NAME")
# Whoever typed the command pressed a key this recently.
_TYPED_SECONDS = 10
_FAILS_WITHIN_SECONDS = 0.5


def typed_words(client: Client, prompt: str) -> str | None:
    """What follows the review's command, which may be nothing. None for any other prompt."""
    if not (word := client.review_command):
        return None
    rest, is_command = prompt.strip(), False
    # A client puts the words after the command's text, and a plugin's name before its command.
    for start in (EXPANSION, f"{word}:mneia", word):
        if rest == start or (rest.startswith(start) and rest[len(start)].isspace()):
            rest, is_command = rest[len(start) :].strip(), True
    return rest if is_command else None


def take_words(binding: Binding, client: str, session: str, words: str) -> str:
    """Make a card of the words after the command. Returns what to say if that made none."""
    if not words:
        return ""
    from mneia_tui.capture import direct
    from mneia_tui.memory.store import Store

    with Store(binding) as store:
        return direct.jot(store, words, client, session)


def refusal(client: Client, line: str) -> dict[str, object]:
    """The hook's output that shows a line and keeps the command from the model."""
    return {"decision": client.prompt_refusal, "reason": f"mneia: {line}"}


def answer_command(binding: Binding, event: Event, reply: Reply, words: str) -> None:
    """In the prompt hook, which has no form to show and too little time to wait for a review."""
    read_now(binding, event.client.name, event.session)
    if event.client.command_event:
        return  # The MCP server answers. Whatever this hook told the agent would be lost.
    if not (line := take_words(binding, event.client.name, event.session, words)):
        is_open = open_popup(binding, event.session if words else None, wait=False)
        line = IS_OPEN if is_open else f"{'It is a card. ' * bool(words)}Run `mneia` in a terminal."
    reply.fields |= refusal(event.client, line)


def open_popup(binding: Binding, session: str | None, *, wait: bool) -> Popup | None:
    """None if there is no way to open one. Only tmux can `wait` until it is closed."""
    import subprocess

    app = ["env", f"MNEIA_HOME={home.path()}", sys.executable, "-P", "-m", "mneia_cli", "review"]
    app += [f"--session={session}"] if session else []
    # tmux expands `#` in a folder that it is given, so a shell goes there instead.
    app = ["sh", "-c", 'cd "$0" && exec "$@"', binding.root, *app]
    try:
        if terminal := _tmux_terminal():
            popup = ["tmux", "display-popup", "-c", terminal, "-E", "-w", "95%", "-h", "95%"]
        elif os.environ.get("ZELLIJ_SESSION_NAME"):
            popup = ["zellij", "run", "--floating", "--close-on-exit", "--name", "mneia"]
            popup += ["--x=2%", "--y=5%", "--width=96%", "--height=90%", "--"]
        else:
            return None
        nowhere = subprocess.DEVNULL
        process = subprocess.Popen(
            [*popup, *app], stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
        )
        if process.wait(None if wait else _FAILS_WITHIN_SECONDS) != 0:
            return None
    except subprocess.TimeoutExpired:
        return "open"
    except OSError:
        return None
    return "closed" if terminal else "open"


def _tmux_terminal() -> str:
    """The terminal at which a key was just pressed. TMUX alone may be from an earlier session."""
    import subprocess
    import time

    if not os.environ.get("TMUX"):
        return ""
    asking = ["tmux", "list-clients", "-F", "#{client_activity} #{client_name}"]
    listed = subprocess.run(asking, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    at, _, name = max(listed.stdout.splitlines(), default="0").partition(" ")
    return name if time.time() - int(at) < _TYPED_SECONDS else ""
