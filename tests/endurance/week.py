"""The cast of the seven-day trial: a clock, agent sessions, and a person at the app."""

import json
import os
import subprocess
from dataclasses import dataclass

from tests.capture.sessions import session_path, write_session
from tests.cli.hooks.agent import context
from tests.commands import git
from tests.terminal import Terminal
from tests.waiting import eventually

DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
MORE = "more in the queue"
WORK = [
    ("user", "Run the tests and fix what fails."),
    ("tool", "pytest -q", "41 passed", False),
    ("assistant", "All 41 tests pass."),
    ("user", "Thanks. Tidy the imports too."),
    ("tool", "ruff check --fix .", "Fixed 2 errors", False),
    ("assistant", "Done."),
]


@dataclass(frozen=True)
class Asked:
    item: dict
    keys: str


class Week:
    """Everything here goes through the public commands of `program`."""

    def __init__(self, program, repo, patch):
        self.program, self.repo, self.patch = str(program), repo, patch
        self.sessions, self.asked, self.sittings = [], [], []
        self.widenings = 0

    def at(self, day, hour):
        self.now = f"2026-03-{2 + DAYS.index(day):02}T{hour:02}:00:00Z"
        for name in ("MNEIA_NOW", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            self.patch.setenv(name, self.now)

    def mneia(self, *arguments, stdin="", cwd=None, code=0):
        command = [self.program, *arguments]
        done = subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return json.loads(done.stdout or "{}")

    def commit(self, message):
        git("add", "--all")
        git("commit", "-m", message)

    def session(self, client, cwd=None):
        self.sessions.append(Session(self, client, cwd or self.repo))
        return self.sessions[-1]

    def task(self, client, *said, cwd=None):
        """A whole session in which the person says these things, among ordinary work."""
        session = self.session(client, cwd)
        for text in said:
            session.hears(text)
        session.ends()
        return session

    def settle(self):
        """Wait for whatever a hook or the app left running."""

        def running():
            listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "args="], text=True)
            return os.path.dirname(self.program) in listing

        eventually(lambda: not running())

    def review(self, **answers):
        """One sitting. A card whose title holds a keyword gets those keys; others a yes."""
        self.mneia("catch-up", "--json")
        cards = self.mneia("review", "--json")["items"]
        left = list(cards)
        with Terminal(program=self.program, size=(160, 50)) as terminal:
            terminal.wait_for("q quit")
            while left:
                if card := _next_card(terminal, left):
                    keys = next((k for word, k in answers.items() if word in card["title"]), None)
                    self.asked.append(Asked(card, keys or ("2" if card["conflicts_with"] else "y")))
                    terminal.send(self.asked[-1].keys)
                    left.remove(card)
                else:
                    terminal.send("a")
                    self.widenings += 1
                    eventually(lambda: terminal.read() and MORE not in terminal.text)
            terminal.send("q")
            assert terminal.finish() == 0
        self.settle()
        self.sittings.append(len(cards))


def _next_card(terminal, cards):
    """Which of these the cursor comes to. None once the app offers the earlier cards instead."""

    def under_cursor():
        row = terminal.text.partition("▸")[2].partition("\n")[0]
        return next((card for card in cards if card["title"][:24] in row), None)

    eventually(lambda: terminal.read() and (under_cursor() or MORE in terminal.text))
    return under_cursor()


class Session:
    def __init__(self, week, client, cwd):
        self.week, self.client, self.cwd, self.start = week, client, cwd, week.now
        self.id = f"{client}-{len(week.sessions):02}"
        self.transcript = session_path(os.environ["HOME"], client, cwd, self.id)
        self.opening = self.fire("session-start", source="startup")
        self.told = context(self.opening) + context(self.fire("prompt", prompt="Run the tests."))
        self.writes(WORK)

    def fire(self, hook, **fields):
        payload = {"session_id": self.id, "cwd": str(self.cwd)}
        payload |= {"transcript_path": str(self.transcript)} | fields
        reply = self.week.mneia("hook", hook, "--client", self.client, stdin=json.dumps(payload))
        self.week.settle()
        return reply

    def writes(self, turns):
        branch = git("branch", "--show-current", cwd=self.cwd)
        where = {"client": self.client, "session": self.id, "cwd": self.cwd, "branch": branch}
        write_session(self.transcript, turns, append=True, start=self.start, **where)

    def hears(self, text):
        self.writes([("user", text), ("assistant", "Understood.")])
        self.fire("stop")

    def compacts(self):
        self.fire("pre-compact", trigger="auto")
        return context(self.fire("session-start", source="compact"))

    def ends(self):
        self.fire("session-end", reason="exit")
