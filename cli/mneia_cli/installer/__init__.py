"""Adds mneia's hooks and MCP server to agent clients' settings, and takes them out again.

plan = plan_install(root)          # reads only; the detected clients, in the person's settings
apply_plan(plan)                   # every file changes, or none does
plan.approvals, plan.warnings      # what is left for the person to do

inspect_client("codex", root)      # what is set up, and each problem with its fix
"""

from mneia_cli.installer.inspection import Inspection, Installation, Problem, inspect_client
from mneia_cli.installer.planning import Plan, apply_plan, plan_install, plan_uninstall

__all__ = [
    "Inspection",
    "Installation",
    "Plan",
    "Problem",
    "apply_plan",
    "inspect_client",
    "plan_install",
    "plan_uninstall",
]
