"""The tools that read memory, record items and hand work over. Their docstrings go to the model."""

from functools import partial
from typing import Annotated, Any

from mcp.server.mcpserver import Context

from mneia_cli.mcp_server import arguments, wording
from mneia_cli.mcp_server.arguments import Project, Text, described
from mneia_cli.mcp_server.caller import Caller, calling
from mneia_tui.base import git
from mneia_tui.capture.inputs import parse_items
from mneia_tui.errors import BadInputError, UsageError
from mneia_tui.jobs.background import sync_soon
from mneia_tui.recall import brief, handoff
from mneia_tui.recall.lookup import find
from mneia_tui.recall.request import Request

MAX_RESULTS = 50
MAX_ITEMS = 200


def mneia_rehydrate(
    context: Context[str | None],
    task: Annotated[Text, described("string", "What you are about to do.")],
    token_budget: Annotated[int | None, described("integer", "Default 2500.")] = None,
    project: Project = "",
) -> str:
    """Get this project's constraints, decisions and dead ends that bear on a task."""
    with calling(context, project) as caller:
        store, root = caller.store, caller.store.binding.root
        request = Request(
            caller.without_private(task),
            token_budget,
            branch=git.branch(root),
            files=git.changed_files(root),
            client=caller.client,
        )
        pack = brief.deliver(
            store.db,
            store.binding,
            request,
            caller.actor,
            client=caller.client,
            session=caller.session,
        )
        return brief.text_of(pack)


def mneia_search(
    context: Context[str | None],
    text: Annotated[str, described("string", "Words, or a question.")],
    limit: Annotated[int | None, described("integer", "Default 10.")] = None,
    project: Project = "",
) -> str:
    """Search this project's memory. The best match comes first."""
    with calling(context, project) as caller:
        if limit is not None and limit < 1:
            raise UsageError("The limit is below 1.", f"Give a number from 1 to {MAX_RESULTS}.")
        limit = min(limit or 10, MAX_RESULTS)
        found = caller.store.items(find(caller.store, text, 4 * limit))
        confirmed_only = Request().confirmed_only
        found = [i for i in found if i.confirmed or not (confirmed_only or i.guess)][:limit]
        return "\n".join(wording.lines(found, bodies=True)) or "Nothing matches."


def mneia_assert(
    context: Context[str | None],
    kind: arguments.Kind,
    title: arguments.Title,
    body: arguments.Body = "",
    load_bearing: arguments.LoadBearing = None,
    quote: arguments.Quote = "",
    supersedes: arguments.Supersedes = "",
    paths: arguments.Paths = None,
    commands: arguments.Commands = None,
    on_branch: arguments.OnBranch = "",
    expires: arguments.Expires = "",
    personal: arguments.Personal = None,
    project: Project = "",
) -> str:
    """Record a correction, rule, decision or dead end that outlasts this task, for review."""
    item = {"kind": kind, "title": title, "body": body, "load_bearing": load_bearing}
    item |= {"paths": paths, "commands": commands, "on_branch": on_branch}
    item |= {"expires": expires, "personal": personal}
    with calling(context, project) as caller:
        return _record(caller, [item | {"quote": quote, "supersedes": supersedes}], None)


def mneia_checkpoint(
    context: Context[str | None],
    items: arguments.Items,
    summary: Annotated[Text, described("string", "What the task achieved.")] = "",
    project: Project = "",
) -> str:
    """At the end of a task, record what a later session must know. Leave out routine steps."""
    with calling(context, project) as caller:
        if len(items) > MAX_ITEMS:
            raise BadInputError(
                f"There are {len(items):,} items; the limit is {MAX_ITEMS}.",
                "Keep those that a later session needs.",
            )
        return _record(caller, items, summary)


def mneia_handoff_create(
    context: Context[str | None],
    next_action: Annotated[str, described("string", "What should be done next.")],
    to: Annotated[Text, described("string", "The person or client that it is for.")] = "",
    project: Project = "",
) -> str:
    """Hand unfinished work to another session, with the memory that goes with it."""
    with calling(context, project) as caller:
        made = handoff.create(
            caller.store,
            caller.actor,
            caller.without_private(next_action),
            to=to,
            client=caller.client,
            session=caller.session,
        )
        sync_soon(caller.store)
        return made.text


def mneia_handoff_receive(
    context: Context[str | None],
    id: Annotated[Text, described("string", "Default: the newest one waiting.")] = "",
    project: Project = "",
) -> str:
    """Take up a handoff, with what has changed since it was made."""
    with calling(context, project) as caller:
        return handoff.pick_up(
            caller.store, caller.actor, id or None, client=caller.client, session=caller.session
        ).text


def _record(caller: Caller, items: list[Any], summary: str | None) -> str:
    """With a summary, even an empty one, this is the end of a task."""
    from mneia_tui.capture.submission import submit

    hand_in = partial(
        submit,
        caller.store,
        parse_items(items),
        caller.actor,
        client=caller.client,
        session=caller.session,
        trigger="manual" if summary is None else "task_boundary",
        summary=summary or "",
        whole=summary is not None,
    )
    try:
        captured = hand_in(transcript=caller.transcript)
    except BadInputError:
        captured = hand_in()  # An unreadable transcript costs the quotes their check, no more.
    return wording.report(caller.store, captured)
