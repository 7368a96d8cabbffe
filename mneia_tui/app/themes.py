"""mneia's own themes. Each has six colours that differ, one for each kind of item."""

from __future__ import annotations

from textual.theme import BUILTIN_THEMES, Theme

DARK = Theme(
    "mneia-dark",
    primary="#6f9bff",
    secondary="#2fc1bd",
    accent="#b888ff",
    warning="#f2a93b",
    error="#f25f70",
    success="#55c97a",
    foreground="#dfe3ee",
    background="#12141c",
    surface="#1b1e2a",
    panel="#242939",
)
LIGHT = Theme(
    "mneia-light",
    primary="#2f6bff",
    secondary="#00a8a8",
    accent="#a04dff",
    warning="#e88400",
    error="#f0344f",
    success="#17a84b",
    foreground="#1f2433",
    background="#fbfaf7",
    surface="#efede7",
    panel="#e4e2dc",
    dark=False,
)
NAMES = (DARK.name, LIGHT.name, *BUILTIN_THEMES)
