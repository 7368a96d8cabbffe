"""Session start and the prompt: when the agent is told something."""

from __future__ import annotations

from mneia_cli.hooks import background, notices
from mneia_tui.capture import markers
from mneia_tui.capture.markers import Marker
from mneia_tui.errors import MneiaError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_cli.hooks.event import Event
    from mneia_cli.hooks.replies import Reply
    from mneia_tui.memory.binding import Binding

# Cursor's two firings for one start come within this time of each other.
_ECHO_SECONDS = 10


def start(binding: Binding, event: Event, reply: Reply) -> None:
    if event.client == "cursor" and _is_echo(binding, event):
        return
    marker = markers.load(binding, event.client, event.session)
    marker = marker or Marker(event.client, event.session)
    marker.follow(event.transcript)
    marker.briefed_to, marker.prompted, marker.ended = -1, False, False
    if event.text("source") != "resume":
        marker.sent = []
    try:
        from mneia_cli.hooks import briefing

        # Gemini loses what this event returns at a clear, a rewind or a resume, and after `-p`
        # loses the person's prompt with it. Its brief goes with the prompt.
        if event.client == "gemini":
            briefing.greet(binding, marker, reply)
        else:
            briefing.brief(binding, marker, reply, greeting=True)
    finally:
        # Also when the store failed: the session can be captured once it works again.
        if event.session:
            markers.save(binding, marker)
    if background.chores_are_due(binding):
        background.note_chores(binding)
        background.start(binding.root, "catch-up", *background.UNASKED)


def prompt(binding: Binding, event: Event, reply: Reply) -> None:
    if not event.session:
        return
    found = markers.load(binding, event.client, event.session)
    # With none, the start was missed: a cloud agent, or a folder that was bound meanwhile.
    marker = found or Marker(event.client, event.session)
    marker.follow(event.transcript)
    marker.ended = False
    try:
        if event.client != "cursor":  # Its prompt event can add nothing.
            _add_context(binding, marker, event.text("prompt"), reply)
            notices.tell_of_new_items(binding, marker, reply)
    finally:
        markers.save(binding, marker)


def _add_context(binding: Binding, marker: Marker, task: str, reply: Reply) -> None:
    if marker.client == "gemini" and marker.briefed_to >= 0:
        from mneia_tui.capture import growth

        if growth.lost_its_context(marker.transcript, marker.briefed_to):
            marker.briefed_to, marker.sent = -1, []
        else:
            marker.briefed_to = growth.size_of(marker.transcript)
    is_owed = marker.briefed_to < 0
    if is_owed or not (marker.prompted or task.startswith("<task-notification>")):
        from mneia_cli.hooks import briefing

        marker.prompted = True
        if is_owed:
            briefing.brief(binding, marker, reply, task=task)
        else:
            briefing.supplement(binding, marker, reply, task)


def _is_echo(binding: Binding, event: Event) -> bool:
    from mneia_tui.base import home
    from mneia_tui.base.locks import Lock

    occasion = f"{event.session}-{event.text('generation_id')}-{event.text('source')}"
    try:
        home.folder("sessions", binding.key)
        return not Lock(markers.path(binding, "cursor", occasion, "started")).claim(_ECHO_SECONDS)
    except (OSError, MneiaError):
        return False  # Better twice than never.
