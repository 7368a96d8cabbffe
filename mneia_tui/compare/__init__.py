"""Whether a new item repeats an old one, contradicts it, or neither."""

from mneia_tui.compare._compare import compare, may_repeat
from mneia_tui.compare._outcome import Comparison, Statement

__all__ = ["Comparison", "Statement", "compare", "may_repeat"]
