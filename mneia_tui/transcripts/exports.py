"""Exported chats: messages under speakers' headers, or Claude Code's screen as text.

With no ids to go by, a turn is named by its words and by all that came before.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mneia_tui import clients
from mneia_tui.base import clock
from mneia_tui.clients.claude_code import CLIENT as CLAUDE_CODE
from mneia_tui.transcripts import prose, turn
from mneia_tui.transcripts.source import digest
from mneia_tui.transcripts.turn import Reading, Role, Turn

_SPEAKER = (
    r"(?:(?P<user>user|human|you|me|prompt)"
    r"|assistant|agent|ai|model|response"
    r"|claude(?: code)?|cursor|codex|gemini|chatgpt|(?:github )?copilot)"
    r"(?: said)?(?: \((?P<note>[^()]{0,100})\))?"
)
_STYLES = [
    re.compile(style, re.IGNORECASE)
    for style in (
        rf"_\*\*(?:{_SPEAKER})?\*\*_\s*$",
        rf"(?:[^\x00-\x7f]{{1,4}} )?#{{1,6}} \W{{0,8}}{_SPEAKER}\W{{0,8}}+\s*+$",
        rf"\*\*{_SPEAKER}\*\*\s*$",
        rf"\*\*{_SPEAKER}(?::\*\*|\*\*:)",
        rf"{_SPEAKER}:(?=\s|$)",
    )
]
_FENCE = re.compile(r" {0,3}(`{3,}+|~{3,}+)([^`]*+)$")
_FRAME = re.compile(r"<(/?)(?:think|thinking|tool-use)[\s>](?!`[^`])")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:?\d\d)")
_EXPORTED_FROM = re.compile(
    r"\b(?:from (Cursor|Claude Code|Codex|Gemini)(?![a-z])|(\S{4,12}) Session )"
)
_TITLE = re.compile(r"#.*|<!--.*-->|_.*_|\*\*.*|-{3,}|(?:- )?\w[\w ]{0,20}: .*")
_NAMES_A_CHAT = re.compile(r"(?i)(?<![a-z])(?:specstory|exported|chat|conversation|session)\b")
_RULE = "---"
# Gemini files a tool's output under the user's name, and SpecStory under the assistant's.
_TOOL_BLOCK = re.compile(
    r"\*\*Tool (?:Command|Response)\*\*:\n```json\n(?:[^`\n].*+\n)*+```"
    r"|<details>\s{0,40}+<summary>(?:[^<]++|<(?!/?details>))*+</details>"
)

# On the screen, a mark opens each block. It ends at the margin, or at a tool's or a hook's output.
_PROMPT = re.compile(r"^[>❯][ \xa0]", re.MULTILINE)
_REPLY = re.compile(r"^[⏺●][ \xa0]", re.MULTILINE)
_BLOCK = re.compile(r"^(?:([>❯])|[⏺●])[ \xa0](.*+(?:\n(?: {2}(?! *+⎿).*+|$))*+)", re.MULTILINE)
_CALL = re.compile(r"[\w:. -]{1,80}(?:\(.*\)| \(MCP\).*|\(ctrl\+o to expand\))$", re.DOTALL)
_OUTPUT = re.compile(r"\n *+⎿")
_COMMAND = re.compile(r"/[\w:-]+(?: \S+){0,2}$")
_BANNER_REACH = 4000


@dataclass(slots=True)
class _Header:
    index: int
    role: Role
    match: re.Match[str]


def read(text: str) -> Reading | None:
    """The conversation in an export, or None if the text is not one."""
    client: str | None
    if _is_screen(text):
        client, turns = CLAUDE_CODE.name, _on_screen(text)
    elif headers := _headers(lines := text.split("\n")):
        client, turns = _client("\n".join(lines[: headers[0].index])), _under(headers, lines)
    else:
        return None
    kept, words = turn.withhold(list(turns))
    return Reading(client, None, None, {}, kept, private=words)


def is_unbegun(text: str) -> bool:
    """Whether a text is the top of an export, with no message below it."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    speakers = [line for line in lines if any(style.fullmatch(line) for style in _STYLES)]
    titles = [line for line in lines if _TITLE.fullmatch(line)]
    only_titles = {*speakers, *titles} == set(lines)
    return only_titles and bool(speakers or _NAMES_A_CHAT.search(text))


def _turns(key: str, role: Role, body: str, line: int, at: str | None = None) -> list[Turn]:
    if role == "assistant":
        text = prose.spoken(body)
        return [Turn(key, "assistant", "message", text, line, at)] if text else []
    return [
        Turn(f"{key}#{index}", prose.author(form), form, text, line, at)
        for index, (form, text) in enumerate(prose.typed(body))
    ]


def _is_screen(text: str) -> bool:
    """A session's prompts and replies, with nothing before them but the client's banner."""
    prompt = _PROMPT.search(text, 0, _BANNER_REACH)
    if not prompt or not _REPLY.search(text):
        return False
    banner = text[: prompt.start()].strip()
    return not banner or (not banner[0].isascii() and "Claude Code" in banner)


def _on_screen(text: str) -> Iterator[Turn]:
    key, line, counted = "", 1, 0
    for block in _BLOCK.finditer(text):
        line, counted = line + text.count("\n", counted, block.start()), block.start()
        body = "\n".join(row.removeprefix("  ").rstrip() for row in block[2].split("\n")).strip()
        key = digest(key, body)
        if block[1]:
            yield from (t for t in _turns(key, "user", body, line) if not _COMMAND.match(t.text))
        elif not (_CALL.match(body) and _OUTPUT.match(text, block.end())):
            yield from _turns(key, "assistant", body, line)


def _under(headers: list[_Header], lines: list[str]) -> Iterator[Turn]:
    ends = [header.index for header in headers[1:]] + [len(lines)]
    key = ""
    for header, end in zip(headers, ends, strict=True):
        rows = [lines[header.index][header.match.end() :], *lines[header.index + 1 : end]]
        body = _TOOL_BLOCK.sub("", "\n".join(rows)).strip().removesuffix(f"\n{_RULE}").rstrip()
        key = digest(key, header.role, body)
        time = _TIME.search(header.match["note"] or "")
        at = clock.normalise(time[0]) if time else None
        if body != _RULE:
            yield from _turns(key, header.role, body, header.index + 1, at)


def _headers(lines: list[str]) -> list[_Header]:
    """An export keeps to one style of header; lines in any other style are part of a message."""
    found: list[list[_Header]] = [[] for _ in _STYLES]
    for index, line in enumerate(lines):
        for style, headers in zip(_STYLES, found, strict=True) if line else ():
            if match := style.match(line):
                headers.append(_Header(index, "user" if match["user"] else "assistant", match))
                break
    styles = [kept for headers in found if headers and (kept := _outside_code(lines, headers))]
    chats = [headers for headers in styles if len({header.role for header in headers}) == 2]
    # One speaker alone makes a chat only if nothing precedes them, or in SpecStory's rare style.
    alone = [
        headers
        for headers in styles
        if headers[0].role == "user"
        and (headers[0].match.re is _STYLES[0] or not "".join(lines[: headers[0].index]).strip())
    ]
    return min(chats or alone, key=lambda headers: headers[0].index, default=[])


def _outside_code(lines: list[str], headers: list[_Header]) -> list[_Header]:
    """Drop the headers inside a fence. Fences nest, and one that is never closed hides nothing."""
    by_index = {header.index: header for header in headers}
    kept: list[_Header] = []
    fences: list[tuple[str, int]] = []
    previous = ""
    framed = False
    for index, line in enumerate(lines):
        # Thinking or a tool's output may stop in the middle of a fence, which then ends with it.
        for tag in _FRAME.finditer(line):
            if tag[1] and framed:
                fences.clear()
            if not fences:
                framed = not tag[1]
        if header := by_index.get(index):
            kept.append(header)
            if previous == _RULE:
                fences.clear()
        elif fence := _FENCE.match(line):
            if fences and fence[1].startswith(fences[-1][0]) and not fence[2].strip():
                del kept[fences.pop()[1] :]
            elif not fences or fence[1] == fences[-1][0]:
                fences.append((fence[1], len(kept)))
        previous = line.strip() or previous
    return kept


def _client(preamble: str) -> str | None:
    match = _EXPORTED_FROM.search(preamble[:2000])
    name = (match[1] or match[2]).lower().replace(" ", "-") if match else None
    return name if name in clients.NAMES else None
