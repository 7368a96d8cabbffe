"""Lends the installer to the app's first run, which cannot import it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from mneia_cli import installer
from mneia_tui.app.first_run import FirstRun
from mneia_tui.clients.machine import Machine
from mneia_tui.errors import MneiaError


class Clients:
    def __init__(self, root: Path) -> None:
        self._root = root

    def found(self) -> dict[str, str]:
        return {client.name: client.title for client in Machine.current().clients()}

    def wanted(self) -> list[str]:
        """All, unless the person chose among them in another repository."""
        try:
            plan = installer.plan_install(self._root)
        except MneiaError:
            return list(self.found())  # The page of changes says what is wrong.
        connected = plan.scopes.keys() - plan.changed_clients
        return [
            name
            for name, scope in plan.scopes.items()
            if name in connected or scope == "project" or not connected
        ]

    def changes(self, names: Sequence[str]) -> dict[Path, str]:
        plan = installer.plan_install(self._root, names)
        return {change.path: change.diff for change in plan.changes}

    def install(self, names: Sequence[str]) -> tuple[dict[str, str], list[str]]:
        plan = installer.plan_install(self._root, names)
        installer.apply_plan(plan)
        approvals = {name: plan.approvals[name] for name in plan.changed_clients}
        return approvals, [f"{problem.message} {problem.fix}" for problem in plan.warnings]


def run_first_run(root: Path) -> bool:
    """Whether the person went through it, and so wants the review next."""
    return bool(FirstRun(root, Clients(root)).run())
