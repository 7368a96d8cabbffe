"""Lends the installer to the app's first run, which cannot import it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from mneia_cli import installer
from mneia_tui import clients
from mneia_tui.app.first_run import FirstRun
from mneia_tui.base.machine import Machine
from mneia_tui.errors import MneiaError


class Clients:
    def __init__(self, root: Path) -> None:
        self._root = root

    def found(self) -> dict[str, str]:
        return {client.name: client.title for client in clients.on(Machine.current())}

    def wanted(self) -> list[str]:
        """All, unless the person chose among them in another repository."""
        try:
            plan = installer.plan_install(self._root)
        except MneiaError:
            return list(self.found())  # The page of changes says what is wrong.
        connected = [name for name in plan.scopes if name not in plan.changed_clients]
        return connected or list(plan.scopes)

    def changes(self, names: Sequence[str], for_team: bool) -> dict[Path, str]:
        plans = self._plans(names, for_team)
        return {change.path: change.diff for plan in plans for change in plan.changes}

    def install(self, names: Sequence[str], for_team: bool) -> tuple[dict[str, str], list[str]]:
        approvals: dict[str, str] = {}
        warnings: list[str] = []
        for plan in self._plans(names, for_team):
            installer.apply_plan(plan)
            approvals |= {name: plan.approvals[name] for name in plan.changed_clients}
            warnings += [f"{problem.message} {problem.fix}" for problem in plan.warnings]
        return approvals, warnings

    def _plans(self, names: Sequence[str], for_team: bool) -> list[installer.Plan]:
        """The person's own comes too, since a worktree has the team's files only once committed."""
        plans = [installer.plan_install(self._root, names)]
        shared = [name for name in names if clients.named(name).project_files]
        if for_team and shared:
            plans.append(installer.plan_install(self._root, shared, "project"))
        return plans


def run_first_run(root: Path) -> bool:
    """Whether the person went through it, and so wants the review next."""
    return bool(FirstRun(root, Clients(root)).run())
