"""Codex rewinds by starting another file of the same session, which names where it cut."""

from __future__ import annotations

import glob
from pathlib import Path

from mneia_tui.capture.transcripts.source import first_records
from mneia_tui.capture.transcripts.values import mapping


def cuts(path: Path, session: str) -> tuple[list[tuple[Path, int]], int | None]:
    """The earlier files that `path` continues, each with the ordinal at which it stops being
    live, and the ordinal at which a later file cut `path` itself."""
    if not session or session not in path.name:
        return [], None
    family = _family(path, session)
    ends: list[int | None] = [None] * len(family)
    for index in range(len(family) - 1, 0, -1):
        known = [end for end in (ends[index], _cut(family[index])) if end is not None]
        ends[index - 1] = min(known, default=None)
    own = family.index(path)
    earlier = zip(family[:own], ends, strict=False)
    return [(member, end) for member, end in earlier if end is not None], ends[own]


def _family(path: Path, session: str) -> list[Path]:
    """The files of one session, oldest first. A session may run past midnight."""
    pattern = f"rollout-*{glob.escape(session)}*.jsonl*"
    folders = path.absolute().parents
    if len(folders) > 3 and all(folder.name.isdigit() for folder in folders[:3]):
        found = glob.glob(f"*/*/*/{pattern}", root_dir=(root := folders[3]))
    else:
        found = glob.glob(pattern, root_dir=(root := folders[0]))
    rollouts = [root / name for name in found if name.endswith((".jsonl", ".jsonl.zst"))]
    # While Codex compresses a file, it is there in both forms.
    members = {member.name.partition(".jsonl")[0]: member for member in [*rollouts, path]}
    # Names carry local time, which can run backwards; the ids after the session's rise with time.
    return [members[name] for name in sorted(members, key=lambda name: name.partition(session)[2])]


def _cut(path: Path) -> int | None:
    base = mapping(mapping(next(first_records(path), {}).get("payload")).get("history_base"))
    end = base.get("end_ordinal_exclusive", 0)
    return end if base and isinstance(end, int) else None
