"""Session start and the prompt: when the agent is told something."""

from __future__ import annotations

from mneia_cli.hooks import background, notices
from mneia_tui.capture import markers
from mneia_tui.capture.markers import Marker
from mneia_tui.errors import MneiaError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mneia_cli.hooks.firing import Firing
    from mneia_cli.hooks.replies import Reply
    from mneia_tui.memory.binding import Binding

# Cursor's two firings for one start come within this time of each other.
_ECHO_SECONDS = 10


def start(binding: Binding, firing: Firing, reply: Reply) -> None:
    if firing.client == "cursor" and _is_echo(binding, firing):
        return
    marker = markers.load(binding, firing.client, firing.session)
    marker = marker or Marker(firing.client, firing.session)
    marker.follow(firing.transcript)
    marker.briefed_to, marker.prompted, marker.ended = -1, False, False
    if firing.text("source") != "resume":
        marker.sent = []
    try:
        from mneia_cli.hooks import briefing

        # Gemini loses what this event returns at a clear, a rewind or a resume, and after `-p`
        # loses the person's prompt with it. Its brief goes with the prompt.
        if firing.client == "gemini":
            briefing.greet(binding, marker, reply)
        else:
            briefing.brief(binding, marker, reply, greeting=True)
    finally:
        # Also when the store failed: the session can be captured once it works again.
        if firing.session:
            markers.save(binding, marker)
    if background.chores_are_due(binding):
        background.note_chores(binding)
        background.start(binding.root, "catch-up", *background.UNASKED)


def prompt(binding: Binding, firing: Firing, reply: Reply) -> None:
    if not firing.session:
        return
    found = markers.load(binding, firing.client, firing.session)
    # With none, the start was missed: a cloud agent, or a folder that was bound meanwhile.
    marker = found or Marker(firing.client, firing.session)
    marker.follow(firing.transcript)
    marker.ended = False
    try:
        if firing.client != "cursor":  # Its prompt event can add nothing.
            _add_context(binding, marker, firing.text("prompt"), reply)
            notices.tell_of_new_items(binding, marker, reply)
    finally:
        markers.save(binding, marker)


def _add_context(binding: Binding, marker: Marker, task: str, reply: Reply) -> None:
    if marker.client == "gemini" and marker.briefed_to >= 0:
        from mneia_cli.hooks import progress

        if progress.lost_its_context(marker.transcript, marker.briefed_to):
            marker.briefed_to, marker.sent = -1, []
        else:
            marker.briefed_to = progress.size_of(marker.transcript)
    is_owed = marker.briefed_to < 0
    if is_owed or not (marker.prompted or task.startswith("<task-notification>")):
        from mneia_cli.hooks import briefing

        marker.prompted = True
        if is_owed:
            briefing.brief(binding, marker, reply, task=task)
        else:
            briefing.supplement(binding, marker, reply, task)


def _is_echo(binding: Binding, firing: Firing) -> bool:
    from mneia_cli.hooks.locks import Lock
    from mneia_tui.memory import home

    occasion = f"{firing.session}-{firing.text('generation_id')}-{firing.text('source')}"
    try:
        home.folder("sessions", binding.key)
        return not Lock(markers.path(binding, "cursor", occasion, "started")).claim(_ECHO_SECONDS)
    except (OSError, MneiaError):
        return False  # Better twice than never.
