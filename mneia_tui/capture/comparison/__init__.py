"""Whether a new item repeats an old one, contradicts it, or neither."""

from mneia_tui.capture.comparison._compare import compare, may_repeat
from mneia_tui.capture.comparison._outcome import Comparison, Judge

__all__ = ["Comparison", "Judge", "compare", "may_repeat"]
