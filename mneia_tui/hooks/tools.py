"""What is told before or after a tool call, and to the subagent that a call starts.

There is mostly nothing to say. Whatever only an answer needs is imported once there is one.
"""

from __future__ import annotations

import os
import re

from mneia_tui.capture import pauses
from mneia_tui.hooks import changes
from mneia_tui.hooks.event import BRIEF, connect, delegated_claims
from mneia_tui.recall.calls import Call, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from mneia_tui.hooks.event import Event, Reply
    from mneia_tui.memory.binding import Binding

# A subagent starts within this time of the call that asked for it.
_DELEGATION_SECONDS = 60


def tool(binding: Binding | None, event: Event, reply: Reply, *, has_run: bool) -> None:
    """`binding` is the session's own project, if it has one. A call may reach into others."""
    action, given = event.client.tools.get(event.text("tool_name")), event.fields.get("tool_input")
    if action is None or not isinstance(given, dict):
        return
    arguments = {key: value for key, value in given.items() if isinstance(value, str)}
    if action == "delegate":
        if binding:
            _note_task(binding, event, arguments.get("prompt") or arguments.get("message", ""))
        return
    if not (folder := event.folders[-1] or (binding and binding.root)):
        return
    step = _step(folder, action, arguments)
    for project in step.projects(binding):
        if not reply.holds and (project is binding or not pauses.in_force(project, event.session)):
            _answer(project, event, reply, Call(project, step), has_run, project is binding)


def _answer(
    binding: Binding, event: Event, reply: Reply, call: Call, has_run: bool, is_own: bool
) -> None:
    _look_for_rewind(binding, event)
    db = connect(binding)
    try:
        if not has_run:
            _hold(db, binding, event, reply, call)
        # Some clients drop what is said before a call, and have a hook after it for that.
        tells_afterwards = "after-tool" in event.client.events
        if not reply.holds and has_run == tells_afterwards:
            known = changes.catch_up(db, binding, event, reply)
            chosen = call.concerns(db, known, same_program=BRIEF in known)
            # A subproject's rules come with the first call into it, as a subagent's do.
            is_first = not is_own and event.told(binding).claim([BRIEF])
            if (chosen or is_first) and not event.is_answered_elsewhere(binding, "tool"):
                from mneia_tui.hooks import telling

                occasion = "subagent" if is_first else "tool"
                telling.remind(db, binding, event, reply, occasion, chosen, call.summary())
    finally:
        db.close()


def _look_for_rewind(binding: Binding, event: Event) -> None:
    """Once for each prompt, as soon as the transcript has it."""
    prompt, context = event.text("prompt_id"), event.told(binding)
    claim = f"prompt:{prompt}"
    if event.agent or not prompt.replace("-", "").isalnum() or claim in context.ids():
        return
    if (is_rewound := event.client.was_rewound(event.transcript, prompt)) is not None:
        if is_rewound:
            event.note_rewind(binding)
        context.claim([claim])


def subagent(binding: Binding, event: Event, reply: Reply) -> None:
    """Subagents that start together cannot be told apart, so each gets what bears on any."""
    from mneia_tui.hooks import telling

    bearing = delegated_claims(binding, event.client.name, event.session).ids(_DELEGATION_SECONDS)
    db = connect(binding)
    try:
        telling.remind(db, binding, event, reply, "subagent", dict.fromkeys(bearing, 1.0))
    finally:
        db.close()
    event.told(binding).claim([BRIEF])


def _note_task(binding: Binding, event: Event, task: str) -> None:
    from mneia_tui.recall import prompts

    db = connect(binding)
    try:
        if bearing := prompts.concerns(db, prompts.task_in(task)):
            delegated_claims(binding, event.client.name, event.session).claim(bearing)
    finally:
        db.close()


def _step(folder: str, action: str, arguments: dict[str, str]) -> Step:
    def first(*keys: str) -> str:
        return next(filter(None, map(arguments.get, keys)), "")

    place = first("file_path", "notebook_path", "path", "dir_path", "working_directory", "workdir")
    if action in ("run", "powershell"):
        folder, command = os.path.join(folder, place), first("command")
        # In PowerShell a backslash parts folders, and escapes nothing.
        if action == "powershell":
            command = re.sub(
                r"(?<=\s)-\w+:|,", " ", command.replace("\\", "/").replace("$PWD/", "")
            )
        elif os.name == "nt":
            command = re.sub(r"(?<=[\w.:])\\(?=[\w.*])", "/", command)
        return Step(folder, command=command)
    if action == "patch":
        from mneia_tui.text import shell

        return Step(folder, writes=shell.patched_files(first("command")))
    if action == "change":
        return Step(folder, writes=[place])
    pattern = first("pattern") if action == "list" else first("glob", "include_pattern")
    return Step(folder, reads=[place, pattern and os.path.join(place, pattern)])


def _hold(db: sqlite3.Connection, binding: Binding, event: Event, reply: Reply, call: Call) -> None:
    if (guards := call.guards(db)) and not event.is_answered_elsewhere(binding, "tool"):
        from mneia_tui.hooks import guarding

        guarding.answer(db, binding, event, reply, guards, call.summary())
