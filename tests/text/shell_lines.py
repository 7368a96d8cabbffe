"""Writes shell lines whose commands are known. They are only ever parsed."""

import re
import shlex

KNOWN = ("npm", "git", "make", "pytest")
ARGUMENTS = ["install", "-f", "a b", "it's", 'say "hi"', "a;npm i", "$(git x)", "`make`", "#1", ""]
ARGUMENTS += ["a\nmake", "a\\", "(", ")", "<<E", "2", "&&", "é", "{", "}", "do", "a\u00a0b", "esac"]
WRAPPERS = ["", "", "", "A=1 ", 'A="b; make" ', "A+=1 ", "sudo -u ci ", "env A=1 ", "timeout 5 "]
WRAPPERS += ["time ", "uv run ", "xargs -n 1 ", "2>log ", "nice -n 5 nohup "]
REDIRECTS = ["", "", "", " >make", " 2>&1", " &>>git", " < npm", " <<< 'make'", " >&2", " 10>log"]
CONNECTORS = ["; ", ";", " && ", "||", " | ", " |& ", " & ", "\n", " &&\n", " \\\n && "]
CONNECTORS += [" # it's; make\n"]
# Each @ is a line that runs. Whatever else looks like a known command is only text.
FRAMES = [
    *("( @ )", "{ @; }", "if @; then @; else @; fi", "while ! { @; }; do @; done"),
    *("for make in git npm; do @; done", "for ((i = 0; i < (1 << 2); i++)); do @; done"),
    *("case make in git) @;; npm | make) @;; esac", "case $a in\n(make) @\n;;\n*) @;; esac"),
    *("f() { @; }", "function f { @; }", "echo $( @ ) make", 'echo "a ) $( @ ); make"'),
    *("a=$( @ )", "diff <( @ ) >( @ )", "echo ${a:-$( @ )}", "echo ${a//;/ make } ${#a}"),
    *("echo $(( (1 + 2) << 3 ))", "a=(make git)", "a=(\nmake $( @ )\n)"),
    *("echo a#b $# \\; make", "{ cat <<'E'\nit's $(make)\n E\nmake\nE\n}"),
    *("{ cat <<-E\n\tmake\n\tE\n@; }", '{ cat <<E\nmake "it\'s" \\$(git) $( @ )\nE\n}'),
]
# Each @ is a line that is handed on as one word.
SHELLS = ["bash -c @", "sh -ec @", "bash -o pipefail -lc @", "eval @", "bash <<< @", "bash -ce @"]


class LineWriter:
    def __init__(self, chance):
        self.pick, self.number = chance.choice, chance.randint
        self.commands = []

    def line(self, depth=2):
        line = self._command(depth)
        for _ in range(self.number(0, 2)):
            line += self.pick(CONNECTORS) + self._command(depth)
        return line

    def _command(self, depth):
        shape = self.number(0, 5) if depth else 0
        if shape < 2:
            return self._simple()
        if shape == 2:
            return self.pick(SHELLS).replace("@", self._quoted(self.line(depth - 1)))
        # Here-documents do not nest, so each depth has its own last word.
        frame = self.pick(FRAMES).replace("E", f"E{depth}")
        return re.sub("@", lambda _: self.line(depth - 1), frame)

    def _simple(self):
        words = [self.pick(KNOWN), *(self.pick(ARGUMENTS) for _ in range(self.number(0, 3)))]
        self.commands.append(words)
        spelled = self.pick([" ", "\t", " \\\n  "]).join(map(self._word, words))
        return self.pick(WRAPPERS) + spelled + self.pick(REDIRECTS)

    def _word(self, word):
        cut = self.number(0, len(word))
        return self._quoted(word[:cut]) + self._quoted(word[cut:]) if cut else self._quoted(word)

    def _quoted(self, text):
        style = self.number(0, 3)
        if style == 1:
            return '"' + re.sub(r'["\\$`]', r"\\\g<0>", text) + '"'
        if style == 2:
            return "$'" + re.sub(r"['\\]", r"\\\g<0>", text).replace("\n", r"\n") + "'"
        if style == 3 and text and "\n" not in text:
            return re.sub(r"[^\w\u00a0]", r"\\\g<0>", text)
        return shlex.quote(text)
