"""What is kept of a tool call: what it did, whether it failed, and the ends of its error."""

from __future__ import annotations

import re
from dataclasses import dataclass

from mneia_tui.text import private, shell
from mneia_tui.text.plaintext import without_colour
from mneia_tui.text.redaction import redact
from mneia_tui.transcripts.prose import without_memory
from mneia_tui.transcripts.source import Record, mapping, mappings, string
from mneia_tui.transcripts.turn import Edit

ABOUT_LIMIT = 200
# An error says what it is in its first lines or in its last.
ERROR_START, ERROR_END = 130, 190
GAP = " […] "

_FILES = ("file_path", "filePath", "notebook_path", "path", "absolute_path")
_SUBJECTS = (*_FILES, "pattern", "url", "query", "description")
_EDITING_TOOLS = (
    *("Edit", "MultiEdit", "Write", "NotebookEdit", "StrReplace", "Delete"),
    *("replace", "write_file", "create", "edit", "write"),
)
_SHELL_FLAGS = ("-c", "-lc", "-Command")
# Far enough past a cut to see the whole of a secret that straddles it: a token, or a private key.
_TOKEN_REACH, _KEY_REACH = 300, 4000

# What these print is a file or a log, in which the word "error" is no failure of theirs.
_SHOWING = (shell.READERS | {"journalctl", "tee"}) - {"gh"}
_SHOWING_VERBS = frozenset(("blame", "diff", "grep", "log", "logs", "show", "status", "view"))
_LAST_WORDS = 600
ERROR_LINE = re.compile(
    r"(?m)^[ \t]{0,8}(?:(?:[Ee]rror|ERROR|fatal|panic)(?:\[\w+\])?[: ]|npm (?:ERR!|error)"
    r"|FAIL(?:ED)?\b|make(?:\[\d+\])?: \*\*\*|[\w.]{0,60}(?:Error|Exception): )"
    r"|: (?:error\b|command not found|not found$|No such file or directory)"
    r"|(?<![\w.])[1-9]\d{0,5} (?:fail(?:ed|ing|ures?)?|errors?)\b"
    r"|\bexit(?:ed with)? (?:code|status) [1-9]"
)


_OLD = ("old_string", "oldString", "old_str")
_NEW = ("new_string", "newString", "new_str", "new_source")
_WHOLE = ("content", "contents", "file_text")
_EDIT_LIMIT = 20_000


@dataclass(frozen=True, slots=True)
class Call:
    # A shell call is its command; any other is its name and what it acted on.
    about: str = ""
    # A shell call's whole line.
    command: str = ""
    changed: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()


def describe(name: object, arguments: object) -> Call:
    given = mapping(arguments)
    command = given.get("command") or given.get("cmd")
    if isinstance(command, list):
        through_shell = len(command) == 3 and command[1] in _SHELL_FLAGS
        command = command[2] if through_shell else " ".join(map(string, command))
    if string(name).casefold() in ("apply_patch", "applypatch"):
        patch = "\n".join(map(string, (arguments, *given.values())))
        return Call(string(name), changed=tuple(shell.patched_files(patch)), edits=patched(patch))
    if text := string(command):
        changed = shell.patched_files(text) if "apply_patch" in text[:ABOUT_LIMIT] else ()
        if changed:
            return Call(_shortened(text), changed=tuple(changed), edits=patched(text))
        return Call(_shortened(text), text)
    for field in _SUBJECTS:
        if field in given:
            subject = string(given[field])
            about = _shortened(f"{string(name)} {subject}")
            if not (name in _EDITING_TOOLS and field in _FILES):
                return Call(about)
            parts = mappings(given.get("edits")) or [given]
            is_whole = not given.keys().isdisjoint(_WHOLE)
            edits = tuple(
                (subject, None if is_whole else _text(part, _OLD), _text(part, _NEW + _WHOLE))
                for part in parts
            )
            return Call(about, changed=(subject,), edits=edits)
    return Call(string(name)[:ABOUT_LIMIT])


def patched(patch: str, path: str = "") -> tuple[Edit, ...]:
    """`path` is the file of a diff that names none."""
    sides: dict[str, tuple[list[str], list[str]]] = {}
    for line in patch[: 10 * _EDIT_LIMIT].splitlines():
        if line.startswith(("*** ", "--- a/", "+++ b/")):
            path = next(iter(shell.patched_files(line)), path)
        elif line.startswith(("-", "+")):
            sides.setdefault(path, ([], []))[line[0] == "+"].append(line[1:])
    return tuple((path, "\n".join(old), "\n".join(new)) for path, (old, new) in sides.items())


def _text(given: Record, names: tuple[str, ...]) -> str:
    """Cut between lines, so that no secret is halved."""
    text = next(filter(None, (string(given.get(name)) for name in names)), "")
    return text if len(text) <= _EDIT_LIMIT else text[:_EDIT_LIMIT].rpartition("\n")[0]


def hides_failure(call: Call, output: str) -> bool:
    """`pytest | tail` exits with 0 whatever pytest did, so its last lines have to tell."""
    is_chain = "|" in call.command or ";" in call.command
    if not (is_chain and ERROR_LINE.search(without_colour(output[-_LAST_WORDS:]))):
        return False
    return bool(doing(call.command))


def doing(command: str) -> list[list[str]]:
    """The commands in a line that do more than show something, each as its words."""
    return [
        words
        for words in shell.Line(command).commands
        if words[0] not in _SHOWING and _SHOWING_VERBS.isdisjoint(words[1:3])
    ]


def error_ends(output: str) -> str:
    text = without_memory(without_colour(output)).strip()
    if len(text) <= ERROR_START + ERROR_END:
        return text
    # Half a secret or half a private passage would no longer be recognised, so masking comes first.
    text = private.without_tagged(text)
    start = redact(text[: ERROR_START + _KEY_REACH])[:ERROR_START]
    end = redact(text[-ERROR_END - _KEY_REACH :])[-ERROR_END:]
    # Cut between words, since a part of a private name is not recognised either.
    return re.sub(r"\w+$", "", start).rstrip() + GAP + re.sub(r"^\w+", "", end).lstrip()


def _shortened(text: str) -> str:
    text = without_memory(text)
    if len(text) > ABOUT_LIMIT:
        text = redact(text[: ABOUT_LIMIT + _TOKEN_REACH])[:ABOUT_LIMIT]
    return text.strip()
