"""What is typed while Claude Code works. Older versions record it only as queue operations."""

from __future__ import annotations

from mneia_tui.capture.transcripts.log import Mark
from mneia_tui.capture.transcripts.values import Record, joined, stamp


class PromptQueue:
    def __init__(self) -> None:
        # A restart later than this would lose count of the queue.
        self.opened_at: Mark | None = None
        self._waiting: list[tuple[str | None, str]] = []
        self._absorbed: list[tuple[str | None, str]] = []
        self._dequeued = False

    def apply(self, record: Record, mark: Mark) -> None:
        operation, text = record.get("operation"), joined(record.get("content"))
        if operation == "enqueue":
            self.opened_at = self.opened_at or mark
            self._waiting.append((stamp(record.get("timestamp")), text))
        elif operation == "popAll":
            self._waiting.clear()
        elif operation == "dequeue":
            self._dequeued = True
            del self._waiting[:1]
        elif operation == "remove" and self._waiting:
            index = next((i for i, entry in enumerate(self._waiting) if entry[1] == text), 0)
            entry = self._waiting.pop(index)
            # A version that gives a reason also writes the message as an attachment.
            if "reason" not in record:
                self._absorbed.append(entry)

    def recorded(self, text: str) -> None:
        self._waiting = [entry for entry in self._waiting if entry[1] != text]
        self._absorbed = [entry for entry in self._absorbed if entry[1] != text]

    def prompted(self) -> None:
        """A prompt that did not come off the queue shows that the queue was lost."""
        if not self._dequeued:
            self._waiting.clear()

    def take_absorbed(self) -> list[tuple[str | None, str]]:
        absorbed, self._absorbed, self._dequeued = self._absorbed, [], False
        if not self._waiting:
            self.opened_at = None
        return absorbed
