"""What a shell line does: the commands that it runs, and the files that it reads or writes.

Nothing is run or expanded, and a line that a shell would refuse is read as far as it goes.
`shlex` cannot do this job: it knows neither `$(…)` nor here-documents.
"""

from __future__ import annotations

import posixpath
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

# Limits on `sh -c` within `sh -c`, on `git git git …` and on folders keep the time linear.
_DEEPEST, _MOST_TRIES, _MOST_FOLDERS, _LONGEST_FOLDER = 4, 8, 4, 1024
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
# Their words are text, and name no file or command.
_PRINTERS = {"echo", "printf", "export", "for", "man", "type", "which", "command -v"}
_PRINTERS |= {"git commit", "gh"}
# Their first word is a pattern or a script.
_SEARCHERS = {"grep", "egrep", "rg", "ag", "git grep", "sed", "awk", "jq", "select-string"}
# These change no file that they name, and run no command. Any other program may do either.
READERS = {
    *_PRINTERS,
    *_SEARCHERS,
    *("[", "[[", "test", "bat", "cat", "cd", "cut", "diff", "du", "file", "find", "head", "less"),
    *("ls", "nl", "pwd", "sleep", "sort", "stat", "tail", "tr", "tree", "true", "uniq", "wc"),
    *("git add", "git blame", "git diff", "git log", "git ls-files", "git show", "git status"),
    *("get-content", "get-childitem", "test-path"),
}
# Unless they are given one of these.
_WRITING_OPTION = {
    "sed": r"-[a-zA-Z]*i|--in-place",
    "awk": "-i",
    "sort": "-[a-zA-Z]*o|--output",
    "find": "-delete|-exec|-ok",
}
# The usual short forms, by the words that a command starts with.
_INSTALLS = {"i": "install", "add": "install"}
_SHORT_FORMS = {
    "git": {"-f": "--force"},
    "git commit": {"-n": "--no-verify", "-a": "--all"},
    "git add": {"-A": "--all"},
    "git push": {"+": "--force", "-d": "--delete"},
    "rm": {"-f": "--force", "-r": "--recursive", "-R": "--recursive"},
    "npm": _INSTALLS | dict.fromkeys(("rm", "un", "remove"), "uninstall") | {"-g": "--global"},
    "pnpm": {"i": "install", "rm": "remove"},
    "bun": {"i": "install", "rm": "remove"},
}
_PATCH_HEAD = r"(?m)^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |(?:---|\+\+\+) [ab]/)(.+)"


class Line:
    """It errs towards a match. Paths are from the folder where the line starts, following `cd`."""

    __slots__ = ("_here", "_words", "commands", "documents", "folders", "reads", "writes")

    def __init__(self, text: str) -> None:
        self.commands: list[list[str]] = []
        # The words that may name a file: of programs that only read, and of all others.
        self.reads: list[str] = []
        self.writes: list[str] = []
        # Those that it goes into, and those in which it may be just now.
        self.folders: list[str] = []
        self._here = [""]
        # The here-documents that it hands to a program, and not those within an argument.
        self.documents: list[str] = []
        self._words: set[str] = set()
        self._read(_Scanner(text), _DEEPEST)

    @property
    def programs(self) -> set[str]:
        """Whatever it may run. Any word may be a program, as in `docker exec web npm install`."""
        return {program_name(word) for words in self.commands for word in _may_run(words)}

    def runs(self, commands: Iterable[str]) -> bool:
        """Whether it runs one of these, each given by its first words, such as `git push`."""
        return any(
            wanted.commands
            and {word for word in wanted._words if _is_setting(word)} <= self._words
            and all(map(self._has, wanted.commands))
            for wanted in map(Line, commands)
        )

    def _has(self, wanted: list[str]) -> bool:
        program, *rest = _apart(wanted)
        for words in self.commands:
            names = enumerate(_may_run(words))
            starts = [at for at, word in names if program_name(word) == program][:_MOST_TRIES]
            given = _apart(words) if starts else []
            if any(_agree(program, given[at + 1 :], rest) for at in starts):
                return True
        return False

    def _read(self, scanner: _Scanner, depth: int) -> None:
        for command in scanner.scan():
            self.reads += self._paths(command.reads)
            self.writes += self._paths(command.writes)
            self._words.update(command.words)
            if command.input and not command.closer:
                self.documents.append(command.input)
            if not (words := _from_its_program(command.words)):
                continue
            self.commands.append(words)
            if words[0].lower() in ("cd", "pushd", "popd", "set-location"):
                self._go(words[1:][-1:], may_return=bool(command.closer))
                continue
            script = _script(words, command.input)
            if depth and (script or command.expands_input):
                before = self._here
                self._read(_Scanner(script or command.input, is_document=not script), depth - 1)
                self._here = before
            if not script:
                self._name_files(words, command.input)

    def _go(self, target: list[str], *, may_return: bool) -> None:
        """Where a subshell ends, or `cd -` leads, is not followed: it may be in either folder."""
        there = [path[:_LONGEST_FOLDER] for path in self._paths(target) if target != ["-"]]
        self.folders += there
        if may_return or not there:
            there = ["", *self.folders[1 - _MOST_FOLDERS :]]
        self._here = list(dict.fromkeys(there))

    def _name_files(self, words: list[str], given: str) -> None:
        names = [word for word in words[1:] if not word.startswith("-")]
        if only_reads(words):
            if (name := _name(words)) not in _PRINTERS:
                self.reads += self._paths(names[name.count(" ") + (name in _SEARCHERS) :])
            return
        text = "\n".join([*words[1:], given])
        # A path may stand inside a word or a script, as in `--out=a/b` or `open('a/b')`.
        inner = (part for part in re.split(r"""[\s'"(),;=]+""", text) if "/" in part)
        names = patched_files(text) or [*names, *inner]
        if "-C" in words[:-1]:  # The folder in which git, make and tar work.
            folder = words[words.index("-C") + 1][:_LONGEST_FOLDER]
            names = [posixpath.join(at, n) for n in names if n != folder for at in (folder, "")]
        self.writes += self._paths(dict.fromkeys(names))

    def _paths(self, words: Iterable[str]) -> list[str]:
        return [
            posixpath.normpath(posixpath.join("" if _is_whole(word) else folder, word))
            for word in words
            if word and "\n" not in word and "$" not in word and not word.startswith("/dev/")
            for folder in self._here
        ]


def patched_files(patch: str) -> list[str]:
    """The files that a patch changes, in git's form or that of Codex's `apply_patch`."""
    is_patch = "*** " in patch or "+++ " in patch
    return list(dict.fromkeys(map(str.strip, re.findall(_PATCH_HEAD, patch)))) if is_patch else []


def program_name(word: str) -> str:
    """Without its folder or version: `/usr/bin/pip3` is `pip`, and `prisma@latest` is `prisma`."""
    name = word.rpartition("/")[2].partition("@")[0].removesuffix(".exe")
    return bare if (bare := name.rstrip("0123456789.")) in ("pip", "python") else name


def only_reads(words: Sequence[str]) -> bool:
    option = _WRITING_OPTION.get(words[0])
    is_writing = option and any(word[:1] == "-" and re.match(option, word) for word in words)
    return _name(words) in READERS and not is_writing


def _name(words: Sequence[str]) -> str:
    """As the lists above have it: the program, or for git its subcommand too."""
    at = 1
    while words[0] == "git" and at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in ("-C", "-c") else 1
    both = " ".join([words[0], *words[at : at + 1]])
    return both if both in READERS else words[0].lower()


def _may_run(words: list[str]) -> list[str]:
    return words[:1] if only_reads(words) else _apart(words)


def _apart(words: list[str]) -> list[str]:
    """A quoted argument may be a command, as in `ssh web 'npm i'`. A shell's is read on its own."""
    if only_reads(words) or not _SHELLS.isdisjoint(map(program_name, words)) or words[0] == "eval":
        return words
    return [part for word in words for part in word.replace(";", " ").split() or [word]]


def _is_setting(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.removesuffix("+").isidentifier()


def programs_of(commands: Iterable[str]) -> list[str]:
    """The program that each of a scope's commands starts with."""
    return [words[0] for command in commands for words in Line(command).commands[:1]]


def _is_whole(path: str) -> bool:
    return path[0] == "~" or path[1:3] == ":/"


def _agree(program: str, given: Sequence[str], wanted: Sequence[str]) -> bool:
    """Options may stand anywhere: `git -C web push origin -f` is `git push --force`."""
    verb = next((word for word in wanted if not word.startswith("-")), "")
    forms = _SHORT_FORMS.get(program, {}) | _SHORT_FORMS.get(f"{program} {verb}", {})
    if not _options(wanted, forms) <= _options(given, forms) | _options(given, forms, bare=True):
        return False
    left = [forms.get(word, word) for word in reversed(wanted) if not word.startswith("-")]
    may_be_a_value = False
    for word in given:
        if not left:
            break
        if forms.get(word, word).rstrip("/") == left[-1].rstrip("/"):
            left.pop()
        elif not word.startswith(("-", "+")) and not may_be_a_value:
            return False
        may_be_a_value = word.startswith("-") and "=" not in word
    return not left


def _options(words: Sequence[str], forms: dict[str, str], *, bare: bool = False) -> set[str]:
    """One by one and in their long form; with `bare`, without their values."""
    found = {"+" for word in words if word[:1] == "+"}
    for word in (word.partition("=")[0] if bare else word for word in words if word[:1] == "-"):
        found |= {f"-{letter}" for letter in word[1:]} if _is_short_options(word) else {word}
    return {forms.get(option, option) for option in found}


def _is_short_options(word: str) -> bool:
    return word.startswith("-") and word[1:].isalpha()


def _from_its_program(words: list[str]) -> list[str]:
    for at, word in enumerate(words):
        if word not in _KEYWORDS and not _is_setting(word):
            return [program_name(word), *words[at + 1 :]]
    return []


def _script(words: list[str], given: str) -> str:
    """The line that this command hands to a shell."""
    if words[0] == "eval":
        return " ".join(words[1:])
    names = list(map(program_name, words[:1] if only_reads(words) else words))
    if not (shell := next(filter(_SHELLS.__contains__, names), "")):
        return ""
    for at in range(names.index(shell), len(words) - 1):
        # Options join, as in `-ce`, except in PowerShell, whose long ones have one dash too.
        letters = words[at][-1:] if shell in ("pwsh", "powershell") else words[at]
        if words[at] == "-Command" or (_is_short_options(words[at]) and "c" in letters):
            return words[at + 1]
    return given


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
