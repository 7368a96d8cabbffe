"""What a brief is asked for."""

from __future__ import annotations

from mneia_tui.base import git, settings
from mneia_tui.errors import UsageError
from mneia_tui.recall.layout import BYTES_PER_TOKEN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence
    from typing import Any

DEFAULT_BUDGET: int = settings.SETTINGS["brief.budget"].default
# The occasions of a reminder, which holds only the items chosen for it, and the most it may cost.
_OF_GUARDS = ("guard", "ask", "refusal")
REMINDER_BUDGETS = {"prompt": 400, "tool": 700, "changes": 700}
REMINDER_BUDGETS |= dict.fromkeys(_OF_GUARDS, DEFAULT_BUDGET)


class Request:
    """A task and its limits. The budget and the margin default to the person's settings."""

    __slots__ = (
        "branch",
        "budget",
        "chosen",
        "client",
        "confirmed_only",
        "exclude",
        "files",
        "margin",
        "notes",
        "occasion",
        "relevant_only",
        "task",
    )

    def __init__(
        self,
        task: str = "",
        budget: int | None = None,
        *,
        max_bytes: int | None = None,
        branch: str | None = None,
        files: Sequence[str] = (),
        exclude: Collection[str] = (),
        client: str | None = None,
        relevant_only: bool = False,
        confirmed_only: bool = False,
        notes: Sequence[str] = (),
        occasion: str = "",
        chosen: Mapping[str, float] | None = None,
    ) -> None:
        preferred = settings.chosen("brief")
        if budget is None:
            budget = preferred["budget"]
            # A guard is no use without its item, however small the person wants briefs.
            most = REMINDER_BUDGETS.get(occasion, settings.MAX_BUDGET)
            budget = most if occasion in _OF_GUARDS else min(budget, most)
        if not 0 < budget <= settings.MAX_BUDGET:
            raise UsageError(
                f"A budget of {budget:,} tokens is out of range.",
                f"Give a number from 1 to {settings.MAX_BUDGET:,}.",
            )
        self.task = task.strip()
        # A client's cap on size is met by lowering the budget.
        self.budget: int = min(budget, max_bytes // BYTES_PER_TOKEN) if max_bytes else budget
        self.margin: float = preferred["margin"]
        self.branch = branch
        self.files = files
        # Ids that the session has been sent.
        self.exclude = exclude
        # It is told the instruction files that it does not load, and nothing that the others say.
        self.client = client
        # Only what bears on the task, constraints included; with no match the text is empty.
        self.relevant_only = relevant_only or occasion in REMINDER_BUDGETS
        self.confirmed_only = confirmed_only or not preferred["unconfirmed"]
        # Lines of mneia's own for the agent, such as a capture failure.
        self.notes = notes
        # "" for a brief. Else "subagent", or one of REMINDER_BUDGETS: then no words are matched,
        # and `chosen` has the ids of the items, each with how well it suits, from 0 to 1.
        self.occasion = occasion
        self.chosen = chosen or {}

    def to_json(self) -> dict[str, Any]:
        """All but the task, whose words are stored apart."""
        return {
            "budget": self.budget,
            "margin": self.margin,
            "branch": self.branch,
            "relevant_only": self.relevant_only,
            "confirmed_only": self.confirmed_only,
        } | ({"occasion": self.occasion} if self.occasion else {})


def request_in_checkout(root: str, task: str = "", budget: int | None = None) -> Request:
    """A request that also names the branch and the files being worked on."""
    return Request(task, budget, branch=git.branch(root), files=git.changed_files(root))
