"""Learning from earlier runs: trajectory files, and what ai-hist has gathered."""

from mneia_tui.interop.trajectories.shapes import candidates_of, is_trajectory

__all__ = ["candidates_of", "is_trajectory"]
