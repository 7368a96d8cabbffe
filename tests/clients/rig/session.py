"""A person at a client's own interface."""

import time

from tests.terminal import ENTER
from tests.waiting import PATIENCE


class Session:
    def __init__(self, terminal, client):
        self.terminal, self._client = terminal, client

    def __enter__(self):
        """Answer each question that the client asks, until its prompt has stood for a while."""
        deadline, ready_at = time.monotonic() + PATIENCE, None
        while not ready_at or time.monotonic() < ready_at + 4:
            assert time.monotonic() < deadline, self.terminal.text
            self.terminal.read()
            answers = [keys for sign, keys in self._client.questions if sign in self.terminal.text]
            for key in answers[0] if answers else ():
                self.press(key)
            is_ready = not answers and self._client.ready in self.terminal.text
            ready_at = (ready_at or time.monotonic()) if is_ready else None
        return self

    def __exit__(self, *_):
        self.terminal.__exit__()

    def press(self, keys):
        """Slowly, since clients take a burst for a paste."""
        self.linger()
        self.terminal.send(keys)
        self.linger()

    def linger(self, seconds=0.4):
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            self.terminal.read()

    def command(self, word, answer):
        """Type a command. The first Enter may only pick it from a list of completions."""
        self.press(word)
        self.press(ENTER)
        if self._client.completes_commands:
            self.press(ENTER)
        self.terminal.wait_for(answer)
        self.linger(1)

    def fill_in(self, verdict, typed=""):
        """Answer the form that is on show."""
        for keys in filter(None, (*getattr(self._client, verdict), typed, *self._client.submits)):
            self.press(keys)

    def say(self, prompt, answer):
        self.press(prompt)
        self.terminal.wait_for(prompt[-20:])
        # A client that is still starting drops an Enter, and one on an empty line does nothing.
        for _ in range(10):
            if answer not in self.terminal.text:
                self.press(ENTER)
                self.linger(2)
        self.terminal.wait_for(answer)
        self.linger(1)
