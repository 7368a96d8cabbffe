"""Every expected failure: what went wrong, how to fix it, and the exit code it earns."""

from __future__ import annotations


class MneiaError(Exception):
    kind = "failed"
    exit_code = 1

    def __init__(self, message: str, fix: str) -> None:
        super().__init__(message, fix)
        self.message = message
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.message} {self.fix}"

    def to_json(self) -> dict[str, str]:
        return {"kind": self.kind, "message": self.message, "fix": self.fix}


class BadInputError(MneiaError):
    """A file or a value cannot be read as what it should be."""

    kind = "bad_input"


class NotFoundError(MneiaError):
    kind = "not_found"


class RefusedError(MneiaError):
    """The request is understood, and a rule forbids it."""

    kind = "refused"


class StoreError(MneiaError):
    """The store is damaged, full, read-only or from a later version."""

    kind = "store"


class StoreBusyError(StoreError):
    kind = "store_busy"


class ExtractorError(MneiaError):
    kind = "extractor"


class AccountError(ExtractorError):
    """A session cannot be read with the provider and login that it ran with, so it is not read."""

    kind = "account"


class StoppedError(MneiaError):
    """The person paused, or chose another reader, while a model was reading."""


class UsageError(MneiaError):
    kind = "usage"
    exit_code = 2


class NotSetUpError(MneiaError):
    kind = "not_set_up"
    exit_code = 3


class CopiedBindingError(NotSetUpError):
    """The binding came from an unrelated repository, and nobody has said that it belongs here."""


class AuthError(MneiaError):
    kind = "auth"
    exit_code = 4


class NetworkError(MneiaError):
    kind = "network"
    exit_code = 5


def refuse_several(prefix: str, ids: list[str], of: str = "") -> None:
    """Where the start of an id was typed, and these are the ids that start so."""
    if len(ids) > 1 and prefix not in ids:
        choices = ", ".join(found[: max(8, len(prefix) + 2)] for found in ids[:5])
        raise UsageError(f"{prefix} starts several {of}ids: {choices}.", "Type more of the id.")
