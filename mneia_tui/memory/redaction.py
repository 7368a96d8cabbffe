"""Masking secrets before text is stored or sent.

This runs on every turn and on the hook path, so a pattern is compiled only once a cheap substring
check says that it could match. Every pattern is anchored or bounded, and so takes linear time.
"""

from __future__ import annotations

import re

MASK = "[REDACTED]"

# In each pattern the group `secret` is what gets masked.
_PRIVATE_KEY = (
    r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]++|-(?!----))*+-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    # Cut off: the header lines, the full lines of Base64, and a last short one.
    r"|(?:(?:\s|\\[rn])++(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+)*+"
    r"(?:(?:[\s>]|\\[rn])*+[A-Za-z0-9+/=]{16,}+)++(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]++(?![^\r\n\"]))?))"
)
_PRIVATE_KEY_END = (
    r"(?<![A-Za-z0-9+/=])(?P<secret>(?:[A-Za-z0-9+/=]{16,80}+\r?\n){1,100}+"
    r"(?:[A-Za-z0-9+/=]{1,15}\r?\n)?-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----)"
)
_URL_PASSWORD = r"://[^\s:/@\[\]]{0,100}+:(?!\d{1,5}[/?#])(?P<secret>[^\s\"'`<>]{1,200}?)@(?=[\w\[$<{][^\s@/]*+(?!@))"
_HEADER = (
    r"(?i:\bbearer|authorization[\"']?\s?[:=]\s?[\"']?(?:basic|token))[ \t]{1,4}"
    r"(?P<secret>[\w.~+/-]{8,}+=*+)"
)
_NAME = (
    r"(?i:pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd)|secret(?:[_-]?key(?:_base)?)?|token"
    r"|(?:api|access|private|signing|encryption|account|auth|master|license)[_ -]?key|credentials?)"
)
_VALUE = (
    r"(?:(?P<quote>\\?[\"'`])(?P<quoted>[^\n]{1,300}?)(?P=quote)"
    r"|[\"'`]?(?P<secret>[^\s\"'`]{1,4000}+))"
)
_ASSIGNMENT = rf"(?P<name>{_NAME})(?:\\?[\"'`]|\*\*)?(?P<sign>[ \t]{{0,4}}(?::=|=>|=(?!=)|:(?!:))(?:\*\*)?[ \t]{{0,4}})"
_FLAG = rf"--(?:[a-z]{{1,20}}-)?(?P<name>{_NAME})(?P<sign> )(?!-)"
_SENTENCE = (
    rf"(?P<name>{_NAME})(?P<sign>(?i:(?: (?:for|of|to|on)(?: [\w.-]{{1,30}}){{1,3}}?)?"
    r" (?:is(?: now)?|was|to):?)? )"
)
_USER_OPTION = (
    r"\bcurl\b[^\n]{0,200}? (?:-u|--user) [\"']?[\w.@-]{1,100}:(?P<secret>[^\s\"']{1,200}+)"
)

# By the lower-case text that gives it away: a vendor's token.
_TOKENS = {
    "sk-": r"sk-(?=[\w-]{0,60}[A-Z0-9])(?:(?:ant|proj|or|svcacct|admin|live|test)-[\w-]{12,}|[\w-]{0,20}?[A-Za-z0-9]{16}[\w-]*)",
    "k_live_": r"[sr]k_live_\w{10,}",
    "k_test_": r"[sr]k_test_\w{10,}",
    "whsec_": r"whsec_[\w+/=]{16,}",
    **{f"gh{kind}_": rf"gh{kind}_[A-Za-z0-9]{{16,}}" for kind in "pousr"},
    "github_pat_": r"github_pat_\w{20,}",
    "glpat-": r"glpat-[\w-]{16,}",
    "xox": r"xox[a-z]-[\w-]{10,}",
    "xapp-": r"xapp-\d-[\w-]{10,}",
    "akia": r"AKIA[A-Z0-9]{16}\b",
    "asia": r"ASIA[A-Z0-9]{16}\b",
    "aiza": r"AIza[\w-]{30,}",
    "ya29.": r"ya29\.[\w.-]{20,}",
    "gocspx-": r"GOCSPX-[\w-]{20,}",
    "npm_": r"npm_[A-Za-z0-9]{30,}",
    "pypi-": r"pypi-Ag[\w-]{30,}",
    "hf_": r"hf_[A-Za-z0-9]{30,}",
    "gsk_": r"gsk_[A-Za-z0-9]{30,}",
    "xai-": r"xai-[A-Za-z0-9]{30,}",
    "dop_v1_": r"dop_v1_[a-f0-9]{40,}",
    "shpat_": r"shpat_[a-f0-9]{30,}",
    "sg.": r"SG\.[\w-]{16,}+\.[\w-]{16,}",
    "hvs.": r"hvs\.[\w-]{20,}",
    "eyj": r"eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]++)*",
}
_PLAIN_RULES = (
    ("private key", _PRIVATE_KEY),
    ("-----end ", _PRIVATE_KEY_END),
    ("hooks.slack.com/", r"hooks\.slack\.com/services/(?P<secret>[A-Za-z0-9/]{20,})"),
    ("/api/webhooks/", r"/api/webhooks/\d{1,30}/(?P<secret>[\w-]{30,})"),
    *((cue, rf"(?<![A-Za-z0-9-])(?P<secret>(?a:{token}))") for cue, token in _TOKENS.items()),
)
_GUARDED_RULES = (("://", _URL_PASSWORD), ("curl", _USER_OPTION))
_NAME_CUES = ("pass", "pwd", "secret", "token", "key", "credential")

_REFERENCE = (
    r"[$%<{(\[*…]|\.\.|~?\.?/|[a-z]+://|[xX*•]+$|(?i:your|my)[_-]\D*$|[A-Z]+(?:_[A-Z0-9]+)+$"
    r"|(?i:none|null|nil|true|false|undefined|str|string|int|bool|required|optional|redacted)$"
)
_CODE = r"[A-Za-z_][\w.]*[(\[<]|[A-Za-z_]+(?:\??\.[A-Za-z_]\w*)+!?$"
_CLOSERS = ".,;:)]}>?"


def redact(text: str) -> str:
    """Return the text with each secret replaced by `[REDACTED]`."""
    # Masking one secret can bare the edge of another. Real text settles in one round.
    for _ in range(8):
        if (masked := _mask(text)) == text:
            break
        text = masked
    return text


def _mask(text: str) -> str:
    lowered = text.lower()
    for cue, pattern in _PLAIN_RULES:
        if cue in lowered:
            text = re.sub(pattern, _hide, text)
    for cue, pattern in _GUARDED_RULES:
        if cue in lowered:
            text = re.sub(pattern, _hide_unless_reference, text)
    if "bearer" in lowered or "authorization" in lowered:
        text = re.sub(_HEADER, _hide_if_random, text)
    for cue in _NAME_CUES:
        if cue in lowered:
            return _mask_named_values(text)
    return text


def _hide(match: re.Match[str]) -> str:
    before = match.string[match.start() : match.start("secret")]
    return before + MASK + match.string[match.end("secret") : match.end()]


def _hide_unless_reference(match: re.Match[str]) -> str:
    return match[0] if _is_reference(match["secret"]) else _hide(match)


def _hide_if_random(match: re.Match[str]) -> str:
    value = match["secret"].rstrip(".")
    return _hide(match) if _looks_random(value) and not _is_reference(value) else match[0]


def _mask_named_values(text: str) -> str:
    """Mask what follows a name such as `password`, in an assignment, a flag or a sentence."""
    for pattern in (_ASSIGNMENT, _FLAG, _SENTENCE):
        pieces, done = [], 0
        for named in re.finditer(pattern, text):
            value = re.compile(_VALUE).match(text, named.end()) if named.start() >= done else None
            if value and (span := _secret_span(named, value)):
                pieces += [text[done : span[0]], MASK]
                done = span[1]
        text = "".join([*pieces, text[done:]])
    return text


def _secret_span(named: re.Match[str], found: re.Match[str]) -> tuple[int, int] | None:
    group = "quoted" if found["quoted"] else "secret"
    value, sign = found[group], named["sign"]
    if group == "secret":
        value = re.split(r"[&;,](?=[\w -]{1,30}=)|[，。；]|\\n", value)[0].rstrip(_CLOSERS)
        if re.match(_CODE, value):
            return None
    if not value or _is_reference(value):
        return None
    is_password = named["name"].lower().startswith(("passw", "passp"))
    assigned = "=" in sign or ":" in sign
    # `name=value` and `name: "value"` are configuration; anything looser may be prose or code.
    literal = assigned and (sign == "=" or group == "quoted")
    if is_password and (literal or (sign != " " and found["quote"] in ("'", '"'))):
        secret = not re.fullmatch(r"(?i:\w*pass(?:word|wd)?)", value)
    elif is_password:
        secret = _looks_like_password(value, shortest=6 if sign == " " else 4)
    else:
        secret = _looks_like_key(value, shortest=(6 if literal else 8) if assigned else 16)
    return (found.start(group), found.start(group) + len(value)) if secret else None


def _is_reference(value: str) -> bool:
    """A variable, a placeholder, a path, a type: something that stands for a secret."""
    if value.startswith("$"):
        return re.match(r"\$(?:[{(]|[A-Z_][A-Z0-9_]*\b|[a-z_]+$|env:)", value) is not None
    return re.match(_REFERENCE, value) is not None


def _looks_like_password(value: str, shortest: int) -> bool:
    if (
        len(value) < shortest
        or " " in value
        or re.match(r"(?i)argon2|sha-?\d|md5|pbkdf2|base64|utf-?8|\d+-[a-z]+$", value)
    ):
        return False
    has_symbol = re.search(r"[!@#$%^&*+]\w|\d", value) is not None
    return value.isascii() and (has_symbol or value.count("-") >= 3 or _looks_random(value))


def _looks_like_key(value: str, shortest: int) -> bool:
    if len(value) < shortest or " " in value or not value.isascii():
        return False
    if value.isdigit():
        return len(value) >= 12
    return _looks_random(value) or (len(value) >= 20 and value.isalpha() and value.islower())


def _looks_random(value: str) -> bool:
    """Digits among letters, or more changes of case than any name has."""
    if re.search(r"\d", value):
        return re.search(r"[A-Za-z]", value) is not None or len(value) >= 12
    return len(value) >= 12 and len(re.findall(r"[a-z][A-Z]", value)) * 5 > len(value)
