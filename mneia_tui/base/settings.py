"""The person's own choices, in `settings.toml`. Nothing that a repository commits can set them."""

from __future__ import annotations

import os
import re

from mneia_tui.base import files, home
from mneia_tui.errors import BadInputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


MAX_BUDGET = 1_000_000


class Setting:
    __slots__ = ("default", "kind", "limits", "shape", "wanted")

    def __init__(
        self,
        kind: type,
        default: Any = None,
        *,
        limits: tuple[float, float] | None = None,
        shape: str = "(?s).*",
        wanted: str = "text",
    ) -> None:
        self.kind, self.default, self.limits, self.shape = kind, default, limits, shape
        self.wanted = "true or false" if kind is bool else wanted
        if limits:
            self.wanted = f"a {'whole ' * (kind is int)}number from {limits[0]:,} to {limits[1]:,}"

    def accepts(self, value: Any) -> bool:
        # The text "false" must not count as consent, nor `true` as the number 1.
        if type(value) not in ((int, float) if self.kind is float else (self.kind,)):
            return False
        if self.limits:
            return bool(self.limits[0] <= value <= self.limits[1])
        return self.kind is not str or re.fullmatch(self.shape, value) is not None


# docs/reference.md says what each is for. `keys.ACTION` has its defaults in the table of actions.
SETTINGS = {
    "brief.budget": Setting(int, 2500, limits=(1, MAX_BUDGET)),
    "brief.margin": Setting(float, 1.0, limits=(1, 10)),
    "brief.unconfirmed": Setting(bool, True),
    "capture.scripted": Setting(bool, False),
    "capture.idle_seconds": Setting(int, 180, limits=(1, 3600)),
    "extractor.name": Setting(str, "offline"),
    # A model's name becomes an argument of a client, so it cannot look like a flag.
    "extractor.model": Setting(
        str, shape=r"\w[\w.:/@+\[\]-]{0,199}", wanted="a model's name, without spaces"
    ),
    "extractor.cheaper": Setting(bool, False),
    "extractor.actions": Setting(bool, False),
    "extractor.url": Setting(str),
    "extractor.key_variable": Setting(
        str, shape=r"[A-Z_][A-Z0-9_]{0,99}", wanted="the name of a variable, not the key itself"
    ),
    "extractor.daily_tokens": Setting(int, 500_000, limits=(0, 10**9)),
    "extractor.chunk_tokens": Setting(int, limits=(1000, 200_000)),
    "extractor.timeout": Setting(float, 180, limits=(1, 3600)),
    "team.share_all": Setting(bool, False),
    "team.share_quotes": Setting(bool, False),
    "team.share_paths": Setting(bool, False),
    "team.ca_file": Setting(str, "", wanted="a path"),
    "semantic.model": Setting(str, wanted="the name of a model, or a folder"),
    "app.theme": Setting(str, "mneia-dark"),
}


def get(name: str) -> Any:
    table_name, _, key = name.partition(".")
    return chosen(table_name)[key]


def chosen(table_name: str) -> dict[str, Any]:
    """Each setting of a table: its checked value, or its default."""
    saved, found = table(table_name), {}
    for name, setting in SETTINGS.items():
        if name.startswith(f"{table_name}."):
            key = name.partition(".")[2]
            found[key] = checked(name, saved[key]) if key in saved else setting.default
    return found


def checked(name: str, value: Any) -> Any:
    """The value is never echoed, since it may be a pasted key."""
    setting = SETTINGS[name]
    value = as_number(value) if setting.limits else value
    if not setting.accepts(value):
        raise refusal(name, setting.wanted)
    return value


def refusal(name: str, wanted: str) -> BadInputError:
    return BadInputError(f"{name} must be {wanted}.", f"Correct it in {path()}.")


def extractor_name() -> str:
    """Settings that cannot be read choose no model. Whatever uses them says what is wrong."""
    try:
        return str(table("extractor").get("name", "offline"))
    except BadInputError:
        return "offline"


def uses_a_model() -> bool:
    return extractor_name() != "offline"


def is_owed_a_question() -> bool:
    """The person chose a model, and has not said whether it may see what the agent did."""
    return uses_a_model() and "actions" not in table("extractor")


def path() -> str:
    return home.path("settings.toml")


def load() -> dict[str, Any]:
    return _parse(_text())


def table(name: str) -> dict[str, Any]:
    """One table. The parser costs a hook a fifth of its time, so it runs only if it must."""
    text = _text()
    found = _parse(text).get(name, {}) if name in text else {}
    if not isinstance(found, dict):
        raise refusal(name, f"a table, which starts with the line [{name}]")
    return found


def as_number(value: Any) -> Any:
    """A number that was typed as text, or saved in quotes. Any other value stays as it is."""
    if not isinstance(value, str):
        return value
    # A comma may part thousands. "1,5" is not fifteen.
    digits = re.sub(r",(?=\d{3}\b)", "", value)
    try:
        return float(digits) if "." in digits else int(digits)
    except ValueError:
        return value


def _text() -> str:
    return files.read_text(path(), limit=files.MIB) if os.path.exists(path()) else ""


def _parse(text: str) -> dict[str, Any]:
    if not text:
        return {}
    try:
        return files.parse_toml(text)
    except ValueError as error:
        raise BadInputError(
            f"{path()} is not valid TOML: {error}.",
            "Correct that line.",
        ) from error
