"""Every key of the app: the card actions and its own. Routing, help, palette and docs read this."""

# ruff: noqa: E501 - a table reads best with one row to a line

from __future__ import annotations

from collections.abc import Collection, Mapping

from mneia_tui.base import settings
from mneia_tui.errors import BadInputError
from mneia_tui.review.actions import CARD_ACTIONS, IN_MEMORY, IN_REVIEW, Action

_LISTS = f"{IN_REVIEW} {IN_MEMORY} activity"
_PANES = f"{_LISTS} brief"
_PAGES = "page source"
_TYPING = "edit search line palette"
_SET_UP = "bind install approve notes consent read"

# fmt: off
GROUPS: dict[str, tuple[Action, ...]] = {
    "Items": (
        *CARD_ACTIONS,
        Action("use_model", "m", "agree", "Agree to the offer on show: a model writes your cards", "done consent", "consent"),
    ),
    "Editor": (
        Action("save", "enter", "save", "Save and confirm", "edit line", "edit line"),
        Action("cancel", "escape", "cancel", "Cancel", "edit line palette choose", "edit line palette choose"),
        Action("next_field", "tab,shift+tab", "field", "Move between the fields, or complete a path", "edit", "edit"),
        Action("next_kind", "ctrl+o", "kind", "Change the kind", "edit", "edit"),
        Action("pull_quote", "ctrl+r", "quote", "Put the quote into the title; again, its next part", "edit", "edit"),
        Action("edit_scope", "ctrl+s", "scope", "Change the paths, commands, branch, last day and personal", "edit", "edit"),
        Action("load_bearing", "ctrl+l", "important", "Mark it as important, so that it is told sooner, or not", "edit"),
        Action("external", "ctrl+g", "$EDITOR", "Go on in $EDITOR", "edit", "edit"),
        Action("new_line", "ctrl+j,shift+enter", "new line", "Add a line to the body", "edit"),
    ),
    "Source": (
        Action("card_from_source", "n", "new card", "Make a card of the marked words", "source", "source"),
        Action("mark_more", "v", "mark more", "Mark the next sentence too", "source", "source"),
        Action("previous_turn", "left,h", "earlier", "Previous turn", "source", "source"),
        Action("next_turn", "right,l", "later", "Next turn", "source", "source"),
    ),
    "This tab": (
        Action("search", "slash", "search", "Search as you type", f"{IN_MEMORY} activity", "activity"),
        Action("task", "slash,enter", "type a task", "Type a task to preview its brief", "brief", "brief"),
        Action("leave_search", "enter,escape", "done", "Stop typing", "search", "search"),
        Action("clear_search", "escape", "clear", "Close the page, or clear the marks, or the search and filters", f"{IN_MEMORY} brief activity", "marked"),
        Action("open", "enter", "open", "Show the item's page, or the table again", IN_MEMORY, "memory"),
        Action("sessions", "A", "why told", "Go to the sessions in which it was told, to see why", IN_MEMORY, "memory"),
        Action("mark_all", "V", "all", "Mark every item that is listed, or none", IN_MEMORY, "memory"),
        Action("unfold", "z", "unfold", "Show or fold the details: an item's history, a session's briefs", f"{IN_MEMORY} activity", "activity"),
        Action("add", "n", "new", "Add an item", "memory"),
        Action("forget", "x", "forget", "Erase the item for good (asks first)", "memory"),
        Action("filter_status", "1,2,3,4,5,6,7", "filter", "Switch the filter with that number on or off", IN_MEMORY),
        Action("sort", "greater_than_sign", "sort", "Sort by age, told, cited or last use, or group by path", IN_MEMORY),
        Action("filter_kind", "K", "kind", "Filter by kind", IN_MEMORY),
        Action("filter_client", "C", "client", "Filter by client", IN_MEMORY),
        Action("filter_who", "B", "by", "Filter by who confirmed", IN_MEMORY),
        Action("more_budget", "plus,equals_sign", "budget", "Preview with a larger budget", "brief", "brief"),
        Action("less_budget", "minus", "budget", "Preview with a smaller budget", "brief", "brief"),
    ),
    "Moving": (
        Action("down", "j,down", "down", "Next item or sentence, or scroll down", f"{_PANES} search palette {_PAGES} {_SET_UP}", f"brief {_PAGES}"),
        Action("up", "k,up", "up", "Previous item or sentence, or scroll up", f"{_PANES} search palette {_PAGES} {_SET_UP}", f"brief {_PAGES}"),
        Action("first", "g,home", "first", "First item", _LISTS),
        Action("last", "G,end", "last", "Last item", _LISTS),
        Action("page_down", "space,pagedown", "more", "Scroll down a page", f"{_PANES} search {_PAGES} {_SET_UP}", "activity"),
        Action("page_up", "backspace,pageup", "back", "Scroll up a page", f"{_PANES} {_PAGES} {_SET_UP}"),
        Action("next_tab", "tab,right", "next tab", "Next tab", f"{_PANES} search", "done brief activity search"),
        Action("previous_tab", "shift+tab,left", "previous tab", "Previous tab", f"{_PANES} search"),
    ),
    "Questions and first run": (
        Action("yes", "y", "yes", "Go ahead", "ask guard bind install notes read", "ask guard bind install notes read"),
        Action("ask_each_time", "!", "ask me each time", "Set a guard that puts each call to you", "guard", "guard"),
        Action("no", "n,escape,q", "no", "Leave things as they are", "ask guard", "ask guard"),
        Action("pick", "1,2,3,4,5", "or another number chooses", "Choose where to split, or which item stays", "choose", "choose"),
        Action("toggle_client", "1,2,3,4,5,6,7,8,9", "choose", "Tick or untick a client", "install"),
        Action("diff", "d", "diff", "Show what would be written", "install", "install"),
        Action("pass_over", "s,n", "skip", "Skip this step", "install notes read", "install notes read"),
        Action("no_model", "n,s,escape", "no", "Decline the model; it is not offered again", "consent", "consent"),
        Action("other_model", "c", "another", "Offer another reader", "consent"),
        Action("cheaper_model", "l", "cheaper", "Offer a cheaper model, or the usual one again", "consent done"),
        Action("for_team", "t", "team", "Also put hooks in the repository, for the team", "install", "install"),
        Action("which_model", "y,enter", "which", "At the offer of a model, nothing: only its own key agrees", "consent"),
        Action("go_on", "enter,y", "go on", "Go on", "approve", "approve"),
    ),
    "Everywhere": (
        Action("close", "escape,q,o,question_mark", "close", "Close the help or the source", _PAGES, _PAGES),
        Action("palette", "ctrl+p,colon", "commands", "All commands, themes and model routes", _PANES, "done"),
        Action("run_command", "enter", "run", "Run the command chosen in the palette", "palette", "palette"),
        Action("help", "question_mark", "help", "This help", _PANES, _PANES),
        Action("quit", "q", "quit", "Quit; every verdict is already saved", f"{_PANES} {_SET_UP}", f"{_PANES} {_SET_UP}"),
    ),
}
# fmt: on
ACTIONS = {action.id: action for group in GROUPS.values() for action in group}

_SYMBOLS = {
    "slash": "/",
    "question_mark": "?",
    "colon": ":",
    "plus": "+",
    "minus": "-",
    "exclamation_mark": "!",
    "equals_sign": "=",
    "greater_than_sign": ">",
}
_SHORT_NAMES = {"escape": "esc", "up": "↑", "down": "↓", "left": "←", "right": "→"}
# While typing these belong to the text, whatever they do elsewhere.
_TEXT_KEYS = ("left", "right", "space", "backspace")


class Keymap:
    """The table, with the person's own choices from `[keys]` in their settings."""

    def __init__(self, chosen: object = None) -> None:
        self.keys = {action.id: action.keys.split(",") for action in ACTIONS.values()}
        if not isinstance(chosen, Mapping | None):
            raise _refusal("`keys` is not a table")
        for action_id, keys in (chosen or {}).items():
            if action_id not in ACTIONS:
                raise _refusal(f"keys.{action_id} is not an action (see docs/reference.md)")
            if not (isinstance(keys, str) and keys.strip(", ")):
                raise _refusal(f'keys.{action_id} needs keys such as "y,space"')
            self.keys[action_id] = [key.strip() for key in keys.split(",") if key.strip()]
        for action_id in chosen or ():
            self._claim_keys(ACTIONS[action_id], chosen or {})
        self._routes = {
            (mode, _SYMBOLS.get(key, key)): action
            for action in ACTIONS.values()
            for mode in action.modes.split()
            for key in self.keys[action.id]
        }

    def _claim_keys(self, action: Action, chosen: Collection[str]) -> None:
        """Take a chosen key from the actions that had it. The palette still offers those."""
        taken = {_SYMBOLS.get(key, key) for key in self.keys[action.id]}
        for other in ACTIONS.values():
            if other is not action and any(map(other.works_in, action.modes.split())):
                left = [key for key in self.keys[other.id] if _SYMBOLS.get(key, key) not in taken]
                if not left and other.id in (*chosen, "confirm", "quit"):
                    raise _refusal(f"keys.{action.id} would leave `{other.id}` without a key")
                self.keys[other.id] = left

    def find(self, mode: str, key: str, character: str | None = None) -> Action | None:
        if mode in _TYPING.split() and (character or key in _TEXT_KEYS):
            return None
        return self._routes.get((mode, key)) or self._routes.get((mode, character or ""))

    def display(self, action_id: str, *, every: bool = False) -> str:
        keys = self.keys[action_id][: None if every else 1]
        names = (_SYMBOLS.get(key) or _SHORT_NAMES.get(key, key) for key in keys)
        return " ".join(name.replace("ctrl+", "^") for name in names)

    def shown(self, mode: str) -> list[tuple[str, str]]:
        """The key line: each key with its label."""
        actions = [
            action
            for action in ACTIONS.values()
            if action.is_shown_in(mode) and self.keys[action.id]
        ]
        return [(self.display(action.id), action.label) for action in actions]


def _refusal(problem: str) -> BadInputError:
    return BadInputError(f"In {settings.path()}, {problem}.", "Correct that line, or remove it.")
