"""What a shell line does: the commands that it runs, and the files that it reads or writes.

Nothing is run or expanded, and a line that a shell would refuse is read as far as it goes.
`shlex` cannot do this job: it knows neither `$(…)` nor here-documents.
"""

from __future__ import annotations

import posixpath
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

# Limits on `sh -c` within `sh -c`, `sudo env time …`, and a folder's name keep the time linear.
_DEEPEST, _MOST_WRAPPERS, _LONGEST_FOLDER = 4, 8, 1024

_BARE = re.compile(
    r"""[ \t\r]+|'[^']*'?|\$'(?:[^'\\]|\\.)*+'?|\\.|\$\{[^{}$`'"]*\}|;;&?|;&"""
    r"""|\$?\(\((?:[^()]|\([^()]*\))*+\)\)|[$<>]\(|\d*<<[<-]?|(?:\d*|&)>[>|&]?|\d*<&?"""
    r"""|[^ \t\r\n'"\\$`()<>;&|]+|.""",
    re.DOTALL,
)
_QUOTED = re.compile(r'\\.|\$\(|[^"\\$`]+|.', re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t"}

_DOCUMENTS = ("<<", "<<-")
_CASE_ENDS = (";;", ";&", ";;&")
_KEYWORDS = {"!", "{", "}", "if", "then", "elif", "else", "while", "until", "do"}
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell"}
# Programs that run the rest of their words, with those of their options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -C -D -p",
    "doas": "-u",
    "env": "-u -C",
    "nice": "-n",
    "timeout": "-s -k",
    "xargs": "-I -n -P -L -d -a",
    "watch": "-n",
    "npx": "-p --package",
    "uvx": "--from --with -p --python",
    "uv run": "--with --extra --group -p --python --project --directory",
    **dict.fromkeys(("time", "nohup", "exec", "command", "bunx", "python -m", "python3 -m"), ""),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "bundle exec", "pnpm exec"), ""),
}
# Programs that change every file they are given, and those that change only the last.
_CHANGE_ALL = {"rm", "mv", "touch", "tee", "truncate", "unlink", "git rm", "git mv", "git restore"}
_CHANGE_LAST = {"cp", "ln", "rsync"}
# PowerShell's commands that change a file, in lower case. Any of their words may name it.
_CMDLETS = {
    *("set-content", "add-content", "clear-content", "out-file"),
    *("new-item", "remove-item", "move-item", "rename-item", "copy-item"),
}
# Their words are text, and not the names of files.
_NAME_NO_FILES = {"echo", "printf", "export", "git commit", "gh"}
# Their first word is a pattern or a script.
_TAKE_A_PATTERN = {"grep", "egrep", "rg", "ag", "git grep", "sed", "awk", "jq", "perl"}
_PATCH_HEADS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


class Line:
    """Paths are as the line spells them, from the folder where it starts, following `cd`."""

    __slots__ = ("_folder", "commands", "folders", "reads", "writes")

    def __init__(self, text: str) -> None:
        # `sudo npm install` is here twice: with `sudo` and without.
        self.commands: list[list[str]] = []
        # Any word that may name a file is taken as read. Only a sure change is a write.
        self.reads: list[str] = []
        self.writes: list[str] = []
        # Those that it goes into.
        self.folders: list[str] = []
        self._folder = ""
        self._read(_Scanner(text), _DEEPEST)

    @property
    def programs(self) -> set[str]:
        return {words[0] for words in self.commands}

    def runs(self, commands: Iterable[str]) -> bool:
        """Whether it runs one of these, each given by its first words, such as `git push`."""
        wanted = [words for command in commands if (words := command.split())]
        return any(_begins_with(words, first) for first in wanted for words in self.commands)

    def _read(self, scanner: _Scanner, depth: int) -> None:
        for command in scanner.scan():
            self.reads += self._paths(command.reads)
            self.writes += self._paths(command.writes)
            if not (layers := list(_unwrapped(command.words))):
                continue
            self.commands += layers
            program, *rest = layers[-1]
            script = _script(program, rest, command.input)
            if depth and command.expands_input and not script:
                self._read(_Scanner(command.input, is_document=True), depth - 1)
            if program.lower() in ("cd", "set-location"):
                folder = self._paths(rest[-1:]) or [""]
                self._folder = folder[0][:_LONGEST_FOLDER]
                self.folders.append(self._folder)
            elif program == "apply_patch":
                self.writes += self._paths(patched_files("\n".join([*rest, command.input])))
            elif script:
                if depth:
                    self._read(_Scanner(script), depth - 1)
            else:
                reads, writes = _files(program, rest)
                self.reads += self._paths(reads)
                self.writes += self._paths(writes)

    def _paths(self, words: Iterable[str]) -> list[str]:
        return [
            posixpath.normpath(posixpath.join("" if _is_whole(word) else self._folder, word))
            for word in words
            if word and "\n" not in word and "$" not in word and not word.startswith("/dev/")
        ]


def patched_files(patch: str) -> list[str]:
    """The files that a patch in the form of Codex's `apply_patch` changes."""
    heads = (line for line in patch.splitlines() if line.startswith(_PATCH_HEADS))
    return [line.partition(": ")[2].strip() for line in heads]


def _is_whole(path: str) -> bool:
    return path[0] == "~" or path[1:3] == ":/"


def _program_name(word: str) -> str:
    return word.rpartition("/")[2].removesuffix(".exe")


def _begins_with(words: Sequence[str], first: Sequence[str]) -> bool:
    """Options may stand anywhere: `git -C web push origin --force` is `git push --force`."""
    if words[0] != _program_name(first[0]):
        return False
    options = {word.partition("=")[0] for word in words if word.startswith("-")} | set(words)
    letters = {letter for word in words if _is_short_options(word) for letter in word[1:]}
    for word in first[1:]:
        is_among_letters = _is_short_options(word) and letters.issuperset(word[1:])
        if word.startswith("-") and word not in options and not is_among_letters:
            return False
    wanted = [word for word in reversed(first[1:]) if not word.startswith("-")]
    may_be_a_value = False
    for word in words[1:]:
        if not wanted:
            break
        if word == wanted[-1]:
            wanted.pop()
        elif not word.startswith("-") and not may_be_a_value:
            return False
        may_be_a_value = word.startswith("-") and "=" not in word
    return not wanted


def _is_short_options(word: str) -> bool:
    return word.startswith("-") and word[1:].isalpha()


def _unwrapped(words: list[str]) -> Iterator[list[str]]:
    """The command, and then each command that it runs in turn."""
    at = 0
    for _ in range(_MOST_WRAPPERS):
        while at < len(words) and (words[at] in _KEYWORDS or _is_assignment(words[at])):
            at += 1
        if at >= len(words):
            return
        layer = [_program_name(words[at]), *words[at + 1 :]]
        yield layer
        wrapper = _named_in(_WRAPPERS, layer)
        if not wrapper or layer[:2] in (["command", "-v"], ["command", "-V"]):
            return
        at += len(wrapper.split())
        # A word that starts with a digit is the time that `timeout` allows.
        while at < len(words) and (words[at].startswith("-") or words[at][:1].isdigit()):
            at += 2 if words[at] in _WRAPPERS[wrapper].split() else 1


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


def _named_in(names: Iterable[str], words: Sequence[str]) -> str:
    return next((name for name in (" ".join(words[:2]), words[0]) if name in names), "")


def _script(program: str, rest: list[str], given: str) -> str:
    """The line that this command hands to a shell."""
    if program == "eval":
        return " ".join(rest)
    if program not in _SHELLS:
        return ""
    for at, word in enumerate(rest[:-1]):
        # Options join, as in `-ce`, except in PowerShell, whose long ones have one dash too.
        letters = word[-1:] if program in ("pwsh", "powershell") else word
        if word == "-Command" or (_is_short_options(word) and "c" in letters):
            return rest[at + 1]
    return given


def _files(program: str, rest: list[str]) -> tuple[list[str], list[str]]:
    """The files that a command reads, and those that it writes."""
    words = [program, *rest]
    if _named_in(_NAME_NO_FILES, words):
        return [], []
    names = [word for word in rest[program == "git" :] if not word.startswith("-")]
    if _named_in(_TAKE_A_PATTERN, words):
        names = names[1:]
    in_place = program in ("sed", "perl") and any(
        word.startswith(("-i", "--in-place")) or (_is_short_options(word) and word.endswith("i"))
        for word in rest
    )
    if in_place or _named_in(_CHANGE_ALL, words) or program.lower() in _CMDLETS:
        return [], names
    if program in _CHANGE_LAST:
        return names[:-1], names[-1:]
    return names, []


class _Command:
    """One simple command, while it is being read."""

    def __init__(self, closer: str = "", *, is_text: bool = False) -> None:
        self.words: list[str] = []
        self.reads: list[str] = []
        self.writes: list[str] = []
        # The text of its here-document, and whether a `$(…)` in that runs.
        self.input = ""
        self.expands_input = False
        # What ends the `$(…)`, `(…)` or backticks that it stands in.
        self.closer = closer
        self.word: list[str] = []
        self.redirect = ""
        self.is_quoted = False
        # Its words are no command when they fill an array or a here-document,
        self.is_text = is_text
        # or are the patterns of a `case`, which end at the next `)`.
        self.is_pattern = False


class _Scanner:
    def __init__(self, text: str, *, is_document: bool = False) -> None:
        self._text, self._at = text, 0
        self._open = [_Command(is_text=is_document)]
        self._open[0].is_quoted = is_document
        self._done: list[_Command] = []
        # The here-documents that start on the next line, each with its last word and operator.
        self._documents: list[tuple[_Command, str, str]] = []

    def scan(self) -> list[_Command]:
        while True:
            command = self._open[-1]
            found = (_QUOTED if command.is_quoted else _BARE).match(self._text, self._at)
            if found is None:
                break
            self._at = found.end()
            self._take(found[0], command)
        while self._open:
            self._end_command()
        return self._done

    def _take(self, token: str, command: _Command) -> None:
        if token[0] in "\"'\\" and command.redirect in _DOCUMENTS:
            command.expands_input = False
        if token == '"' and (command.closer or not command.is_text):
            command.is_quoted = not command.is_quoted
            command.word.append("")
        elif token == "`" == command.closer and not command.is_quoted:
            self._end_command()
        elif token in ("$(", "`") or (token in ("<(", ">(") and not command.is_quoted):
            command.word.append("$")
            self._open.append(_Command("`" if token == "`" else ")"))
        elif token[0] == "\\":
            if token != "\\\n":
                is_kept = command.is_quoted and token[1:] not in '"\\$`'
                command.word.append(token if is_kept else token[1:])
        elif command.is_quoted:
            command.word.append(token)
        else:
            self._take_bare(token, command)

    def _take_bare(self, token: str, command: _Command) -> None:
        if token[0] == "'":
            command.word.append(token[1:].removesuffix("'"))
        elif token.startswith("$'"):
            text = re.sub(r"(?s)\\(.)|'", lambda c: _ESCAPES.get(c[1], c[1] or ""), token[2:])
            command.word.append(text)
        elif token[0] == "#" and not command.word:
            self._at = self._end_of_line()
        elif token in ("\n", ";", "&", "|", "(", ")", *_CASE_ENDS):
            self._take_separator(token, command)
        elif token[0] in " \t\r":
            self._end_word(command)
        elif (operator := token.lstrip("0123456789&")).startswith(("<", ">")):
            self._end_word(command)
            command.redirect = operator
            command.expands_input |= operator in _DOCUMENTS
        else:
            command.word.append(token)

    def _take_separator(self, token: str, command: _Command) -> None:
        is_array = token == "(" and "".join(command.word[-1:]).endswith("=")
        self._end_word(command)
        if command.is_pattern:
            command.is_pattern = token != ")"
        elif token == "(":
            if len(command.words) == 1 and self._text.startswith(")", self._at):
                command.words = []  # The name of a function that is being defined.
            self._open.append(_Command(")", is_text=is_array))
        else:
            self._end_command()
            if token != command.closer:
                self._open.append(_Command(command.closer, is_text=command.is_text))
                self._open[-1].is_pattern = token in _CASE_ENDS
        if token == "\n":
            self._read_documents()

    def _end_word(self, command: _Command) -> None:
        if not command.word:
            return
        word, redirect = "".join(command.word), command.redirect
        command.word, command.redirect = [], ""
        if command.is_pattern:
            command.is_pattern = word != "esac"
        elif not redirect:
            self._add_word(word, command)
        elif redirect in _DOCUMENTS:
            self._documents.append((command, word, redirect))
        elif redirect == "<<<":
            command.input = word
        elif redirect == "<":
            command.reads.append(word)
        elif redirect in (">", ">>", ">|"):
            command.writes.append(word)

    def _add_word(self, word: str, command: _Command) -> None:
        if word == "in" and command.words[:1] == ["case"]:
            command.words, command.is_pattern = [], True
        elif command.words == ["function"]:
            command.words = []
        elif (command.words or word not in _KEYWORDS) and not command.is_text:
            command.words.append(word)

    def _end_command(self) -> None:
        self._end_word(self._open[-1])
        self._done.append(self._open.pop())

    def _read_documents(self) -> None:
        for command, last_word, operator in self._documents:
            lines = []
            while self._at < len(self._text):
                end = self._end_of_line()
                line, self._at = self._text[self._at : end], end + 1
                if line.lstrip("\t" if operator == "<<-" else "").rstrip("\r") == last_word:
                    break
                lines.append(line)
            command.input = "\n".join(lines)
        self._documents = []

    def _end_of_line(self) -> int:
        end = self._text.find("\n", self._at)
        return len(self._text) if end < 0 else end
