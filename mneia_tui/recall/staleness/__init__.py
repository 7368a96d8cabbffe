"""Noticing when a confirmed item may no longer be true. It runs git, so no hook calls it."""

from mneia_tui.recall.staleness.checker import Checked, check, tie_uncommitted

__all__ = ["Checked", "check", "tie_uncommitted"]
