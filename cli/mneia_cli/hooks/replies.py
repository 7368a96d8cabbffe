"""What a hook prints, in each client's own shape. One unknown key makes Codex drop it all."""

from __future__ import annotations

# Claude Code and Codex cut what is longer. Cursor's limit is unknown, and Gemini has none.
MAX_BYTES = {"claude-code": 10_000, "codex": 10_000, "cursor": 10_000, "gemini": None}

_EVENTS = {"session-start": "SessionStart", "prompt": "UserPromptSubmit"}


class Reply:
    __slots__ = ("context", "notices")

    def __init__(self) -> None:
        # For the agent, and for the person.
        self.context = ""
        self.notices: list[str] = []

    def to_json(self, client: str, hook: str) -> dict[str, object]:
        if client == "cursor":  # It has no way to show a notice.
            if hook == "prompt":
                return {"continue": True}
            return {"additional_context": self.context} if self.context else {}
        fields: dict[str, object] = {}
        if self.context:
            event = "BeforeAgent" if (client, hook) == ("gemini", "prompt") else _EVENTS[hook]
            fields["hookSpecificOutput"] = {
                "hookEventName": event,
                "additionalContext": self.context,
            }
        if self.notices:
            fields["systemMessage"] = "mneia: " + " ".join(self.notices)
        return fields
