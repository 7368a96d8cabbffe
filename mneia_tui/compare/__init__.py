"""Whether a new item repeats an old one, contradicts it, or neither. No model is asked.

1. `tokens` cuts each title into words, and gives the forms of one word the same key.
2. `repeats`: the same words in the same order are a repeat, unless the new body says more.
3. If not, `claims` reads each title as claims, each asserted or denied, using `vocabulary`.
4. `conflicts` looks for a denial, a limit or a dead end, and `choices` for a rival value or tool.
5. `pairs` runs these steps. When in doubt it says "unrelated", which keeps both items.
   So it does when `scopes` finds that the two can never hold together.
"""

from mneia_tui.compare.pairs import Comparison, Statement, compare, may_repeat
from mneia_tui.compare.scopes import can_meet

__all__ = ["Comparison", "Statement", "can_meet", "compare", "may_repeat"]
