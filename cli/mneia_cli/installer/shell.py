"""Hook command lines: writing them for the shells that clients use, and recognising them again.

When mneia is missing a line exits 0 (in PowerShell, 1), because clients take higher exit codes as
an order to block the prompt or to start another turn.
"""

from __future__ import annotations

import os
import re
import shlex
from pathlib import PureWindowsPath

from mneia_tui.base.machine import Machine, Scope
from mneia_tui.clients import Client
from mneia_tui.errors import RefusedError

_LONGEST_LINE = 8192
_POWERSHELL_SPECIAL = re.compile(r"[^\w:\\/.-]")
_EITHER_SPECIAL = re.compile(r"(['\u2018-\u201b]+)|[^\w:/.'\u2018-\u201b-]+")
_POWERSHELL_PROGRAM = re.compile(r"((?:[A-Za-z]:|\\)\\(?:[\w:\\/.-]|`.)*+)( .*)?")
_MENTION = re.compile(r"(?<![\w.-])mneia(?:_cli|\.exe)?['\"]? +hook +[a-z]", re.IGNORECASE)
_WRAPPERS = (
    re.compile(r"git -c 'alias\.mneia=!unset GIT_DIR; (.*)' mneia"),
    re.compile(r"\{ (.*); \}(?: 2>/dev/null)?"),
    re.compile(r"(.*)(?: \|\| true|; exit 0)"),
    re.compile(r"(.*) 2>/dev/null"),
)
_CALL = re.compile(r"(.+) hook [a-z-]++(?: --client[ =][a-z-]++)?(?: --team)?")


def hook_line(hook: str, client: Client, scope: Scope, machine: Machine) -> str:
    arguments = ["hook", hook, "--client", client.name]
    if scope == "project":
        # For sh. PowerShell on Windows skips it, and also exits 0.
        return _ending(f"mneia {' '.join(arguments)} --team 2>/dev/null; exit 0", client)
    program, *rest = [*map(path_as_text, machine.program), *arguments]
    if machine.is_windows and client.windows_shell == "powershell":
        # A quoted path needs `&` before it, which Cursor adds by itself and the others do not.
        return " ".join([_POWERSHELL_SPECIAL.sub(r"`\g<0>", program), *rest])
    if machine.is_windows:
        # Git Bash or PowerShell. Both take quotes inside a word, but not at its start.
        program = _EITHER_SPECIAL.sub(_quoted, PureWindowsPath(program).as_posix())
        return " ".join([program, *rest]) + "; exit 0"
    return _ending(f"{shlex.join([program, *rest])} || true", client)


def _ending(line: str, client: Client) -> str:
    """Without the braces an appended payload would go to the line's last command."""
    return f"{{ {line}; }}" if client.payload_is_appended else line


def _quoted(special: re.Match[str]) -> str:
    return f'"{special[0]}"' if special[1] else f"'{special[0]}'"


def in_any_shell(script: str) -> str:
    """One line for every system, as a plugin needs. The script is for sh, and holds no quotes."""
    # sh and PowerShell share no way to say "if it exists". Whoever has a clone has git, though,
    # and git runs an alias in sh on every system. In a linked worktree it sets GIT_DIR for it.
    return f"git -c 'alias.mneia=!unset GIT_DIR; {script}' mneia"


def is_by_name(line: str) -> bool:
    """Whether a line starts the mneia on the PATH and does nothing else, in any release's form."""
    return program_of(line) == ("mneia",)


def runs_mneia_hook(line: str) -> bool:
    return len(line) <= _LONGEST_LINE and _MENTION.search(line) is not None


def program_of(line: str) -> tuple[str, ...] | None:
    """The mneia that a hook line starts; None if the line does anything more than that."""
    if not runs_mneia_hook(line):
        return None
    line = line.strip()
    for wrapper in _WRAPPERS:
        if wrapped := wrapper.fullmatch(line):
            line = wrapped[1]
    call = _CALL.fullmatch(line)
    words = _words(call[1]) if call else []
    if words[1:] in (["-m", "mneia_cli"], ["-P", "-m", "mneia_cli"]):
        return tuple(words)
    return tuple(words) if len(words) == 1 and names_mneia(words[0]) else None


def names_mneia(word: str) -> bool:
    return PureWindowsPath(word).name.lower() in ("mneia", "mneia.exe", "mneia_cli")


def _words(text: str) -> list[str]:
    if called := _POWERSHELL_PROGRAM.fullmatch(text):
        return [re.sub("`(.)", r"\1", called[1]), *(called[2] or "").split()]
    lexer = shlex.shlex(text, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return []


def path_as_text(path: str) -> str:
    """Spell a path for a settings file. Clients read those as UTF-8, whatever the locale."""
    try:
        return os.fsencode(path).decode("utf-8")
    except UnicodeError as error:
        raise RefusedError(
            f"The path {path!a} is not UTF-8, so no client's settings can name it.",
            "Move it to a folder whose name is UTF-8.",
        ) from error


def text_as_path(text: str) -> str:
    return os.fsdecode(text.encode("utf-8", "replace"))


def status_line(own: str | None, scope: Scope, machine: Machine) -> str:
    """It runs the person's `own` command first, also once mneia is gone."""
    program, *rest = map(path_as_text, machine.program)
    words = [PureWindowsPath(program).as_posix() if machine.is_windows else program, *rest]
    words.append("statusline")
    if own is not None:
        return f"{shlex.join([*words, '--after', own])} 2>/dev/null || eval {shlex.quote(own)}"
    # The repository's line hides the one in the person's own settings, which may change any day.
    return shlex.join([*words, "--inherit"] if scope == "project" else words)


def status_arguments(line: object) -> list[str] | None:
    """What follows `statusline` in a line that `status_line` wrote; None for any other line."""
    try:
        words = shlex.split(line) if isinstance(line, str) else []
        at = words.index("statusline")
    except ValueError:
        return None
    rest = words[at + 1 :]
    wraps = len(rest) == 6 and rest == ["--after", rest[1], "2>/dev/null", "||", "eval", rest[1]]
    is_program = at == 1 or words[1:at] == ["-P", "-m", "mneia_cli"]
    is_ours = is_program and names_mneia(words[at - 1]) and (wraps or rest in ([], ["--inherit"]))
    return rest[:2] if is_ours else None
