"""Masking secrets before text is stored or sent, and the home folder before it is shared."""

from __future__ import annotations

import os
import re
from functools import cache

from mneia_tui.text.private import without_tagged

MASK = "[REDACTED]"

# In each pattern the group `secret` is what gets masked.
_PRIVATE_KEY = (
    r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]++|-(?!----))*+-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    # Cut off: the header lines, the full lines of Base64, and a last short one.
    r"|(?:(?:\s|\\[rn])++(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,200}+){0,8}+"
    r"(?:(?:[\s>]|\\[rn])*+[A-Za-z0-9+/=]{16,}+)++"
    r"(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]++(?![^\r\n\"]))?))"
)
_PRIVATE_KEY_END = (
    r"(?<![A-Za-z0-9+/=])(?P<secret>(?:[A-Za-z0-9+/=]{16,80}+\r?\n){1,100}+"
    r"(?:[A-Za-z0-9+/=]{1,15}\r?\n)?-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----)"
)
_URL_PASSWORD = (
    r"://[^\s:/\[\]]{0,100}+:(?!\d{1,5}[/?#])"
    r"(?P<secret>[^\s\"'`<>]{1,500}?)@(?=[\w\[$<{])"
    # A password may hold `@` and `/` itself, so what follows must look like a host.
    r"(?![^\s@/]{0,300}+@|[^\s@.:]{0,300}+@)"
)
_URL_TOKEN = r"://(?P<secret>[A-Za-z0-9]{24,500}+)@"
_HEADER = (
    r"(?i:\bbearer|authorization[\"']?\s?[:=]\s?[\"']?(?:basic|token))[ \t]{1,4}"
    r"(?P<secret>[\w.~+/-]{8,}+=*+)"
)
# By the word that gives it away: the name of a secret, matched in lower-case text.
_NAMES = {
    "pass": r"pass(?:word|wd|phrase|(?<=_pass)|(?<![a-z]pass)(?= ?=|\"))",
    "pwd": r"pwd(?<![a-z]pwd)",
    "secret": r"secret(?:[_-]?key(?:_base)?)?",
    "token": r"token",
    "key": r"key",
    "credential": r"credentials?",
}
# "Password" and its like in widely used languages, lower-case and without endings. Their grammar
# is not known here, so whatever looks like a secret in the next few words is taken for one.
_LATIN_NAMES = (
    *("passwort", "kennwort", "contrase", "senha", "mot de passe", "wachtwoord", "parol", "heslo"),
    *("kata sandi", "hasło", "şifre", "lösenord", "mật khẩu", "schlüssel"),
    *("clave", "chave", "clé"),
)
_OTHER_NAMES = (
    *("парол", "токен", "ключ", "密码", "密碼", "口令", "密钥", "金鑰", "令牌"),
    *("パスワード", "トークン", "비밀번호", "암호", "토큰", "كلمة المرور", "كلمة السر"),
    *("رمز عبور", "पासवर्ड", "পাসওয়ার্ড", "รหัสผ่าน", "סיסמ", "κωδικ", "apiキー"),
)
# An English name in a sentence of another language.
_BORROWED_NAME = r"(?:password|token|api key)(?= ?[^\x00-\xbf\u2000-\u2bff])"
_NEXT_WORDS = r"(?:[^\n.!?。！？]|[.!?](?=\S)){0,100}"
# A run of printable ASCII and European letters. Scripts without spaces may touch it on both sides.
_RUN = r"[!#-&*-9;-_a-~À-žЀ-ӿ]{8,}+"
_KIND_OF_KEY = r"(?:api|access|private|signing|encryption|account|auth|master|license)[_ -]?$"
_KIND_OF_TOKEN = (
    r"design|theme|style|css|colou?r|spacing|space|font|typography|size|radius|shadow|border"
    r"|semantic|page|paging|pagination|next|prev(?:ious)?|cursor|continuation|cancel(?:lation)?"
    r"|lexer|parser|syntax|special|stop|start|(?<![a-z])(?:end|pad|eos|bos|unk|mask)"
)
_PLAIN_WORDS = (
    r"-{0,2}[a-z]{1,15}+(?:[A-Z][a-z]{1,15}+|[_./-][a-z]{1,15}+"
    r"|[_./-]?\d{1,4}+(?:x?[sl]|px)?(?![a-z\d]))++"
)
# What lies between a name and its value: an assignment's sign, or a sentence's few words.
_SIGN = (
    r"(?:\\?[\"'`]|\*\*)?"
    r"(?P<assigned>[ \t]{0,40}+(?::=|=>|=(?!=)|:(?!:)|[：＝])(?:\*\*)?[ \t]{0,4})"
    r"|(?:(?: (?:for|of|to|on)(?: [\w.-]{1,30}){1,3}?)? (?:is(?: now)?|was|to):?)? "
)
_BARE_CHARACTER = r"(?:[^\s\"'`&;,\\，。；]|[&;,](?![\w -]{1,30}=)|\\(?![n\"']))"
# A value is judged by this much of its start, and masked to its end.
_JUDGED = 100
_VALUE = (
    r"(?P<quote>\\?[\"'`])(?P<quoted>[^\n]{1,300}?)(?P=quote)"
    rf"|[\"'`]?(?P<bare>{_BARE_CHARACTER}{{1,{_JUDGED}}}+)"
)
_USER_OPTION = (
    r"\bcurl\b[^\n]{0,200}? (?:-u|--user) [\"']?[\w.@-]{1,100}:(?P<secret>[^\s\"']{1,200}+)"
)
# By the lower-case text that gives it away: a command, and its short option for a password.
_PASSWORD_OPTIONS = {
    # With a space after it, `-p` asks for the password, and the next word is the database.
    "mysql": (r"mysql[a-z_]{0,20}", "-p"),
    "mariadb": (r"mariadb(?:-[a-z]{1,20})?", "-p"),
    "7z": (r"7z[az]?", "-p"),
    "mongo": (r"mongo(?:sh|dump|restore|export|import)?", "-p ?"),
    "sshpass": (r"sshpass(?= -p)", "-p ?"),
    " login ": (r"(?:docker|podman|oc|az|cf|registry) login", "-p ?"),
    "redis-cli": (r"redis-cli", "(?:-a|--pass) "),
    "sqlcmd": (r"sqlcmd", "-P ?"),
    "zip ": (r"(?:un)?zip", "-P "),
    "ldap": (r"ldap(?:search|add|modify|delete|whoami)", "-w ?"),
}
_COMMAND = (
    r"(?<![\w-]){}(?:\.exe)?(?= )(?:\\\r?\n|[^\n|;&`]){{0,200}}?\s{}"
    # After `docker run --name mysql`, the same letter publishes a port.
    r"(?![\d.]{{1,15}}:\d|-)(?P<quote>[\"'])?"
    r"(?P<secret>(?(quote)[^\n]{{1,200}}?(?=(?P=quote))|[^\s\"'`]{{1,200}}+))"
)

# By the lower-case text that gives it away: a vendor's token.
_TOKENS = {
    "sk-": (
        r"sk-(?:(?:ant|proj|or|svcacct|admin|live|test)-[\w-]{12,}"
        r"|(?=[\w-]{0,60}[A-Z0-9])[\w-]{0,20}?[A-Za-z0-9]{16}[\w-]*|[a-z]{24,})"
    ),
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
    "sg.": r"SG\.(?<!_SG\.)[\w-]{16,}+\.[\w-]{16,}",
    "hvs.": r"hvs\.[\w-]{20,}",
    "eyj": r"eyJ(?<!_eyJ)[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]++)*",
}
_PLAIN_RULES = (
    ("private key", _PRIVATE_KEY),
    ("-----end ", _PRIVATE_KEY_END),
    ("hooks.slack.com/", r"hooks\.slack\.com/services/(?P<secret>[A-Za-z0-9/]{20,})"),
    ("/api/webhooks/", r"/api/webhooks/\d{1,30}/(?P<secret>[\w-]{30,})"),
    *((cue, rf"(?<![A-Za-z0-9-])(?P<secret>(?a:{token}))") for cue, token in _TOKENS.items()),
)
_GUARDED_RULES = (("@", _URL_PASSWORD), ("@", _URL_TOKEN), ("curl", _USER_OPTION))
# Most cues end in one of a few marks, and one search for a mark costs less than one for each cue.
_MARKS = "_-./"
_UNMARKED_CUES = [cue for cue, _ in _PLAIN_RULES if cue[-1] not in _MARKS]

_REFERENCE = (
    r"[<{(\[…]|%(?:[a-z]?$|\(|\w+%$)|\.\.|[~.]/|/(?:[a-z]+|Users)(?:/|$)|[a-z]+://|[xX*•]+$"
    r"|(?i:your|my)[_-]\D*$|[A-Z]+(?:_[A-Z0-9]+)+$"
    r"|(?i:none|null|nil|true|false|undefined|str|string|int|bool|required|optional|redacted)$"
)
_CODE = r"[A-Za-z_][\w.]*[(\[<]|[A-Za-z_]+(?:\??\.[A-Za-z_]\w*)+!?$"
_ABOUT_PASSWORDS = r"(?i)argon2|[bs]crypt|sha-?\d|md5|pbkdf2|base64|utf-?8|\d+-[a-z]+$"
_CLOSERS = ".,;:)]}>?"


def redact(text: str) -> str:
    """Return the text with each secret replaced by `[REDACTED]`, and no `<private>` span."""
    # Masking one secret can bare the edge of another. Real text settles in one round.
    for _ in range(8 if text else 0):
        if (masked := _mask(text)) == text:
            break
        text = masked
    return text


def storable(text: str) -> str:
    """Masked, and without the lone surrogates that SQLite refuses."""
    return redact(text.encode(errors="replace").decode())


def _mask(text: str) -> str:
    lowered, original = _lower(text), text
    if "private" in lowered:
        text = without_tagged(text)
    if _has_plain_cue(lowered):
        for cue, pattern in _PLAIN_RULES:
            if cue in lowered:
                text = _compiled(pattern).sub(_hide, text)
    for cue, pattern in _GUARDED_RULES:
        if cue in lowered:
            text = _compiled(pattern).sub(_hide_unless_reference, text)
    if "-" in lowered and _compiled(r"-(?<=\s-)(?:[paw]|-pass )").search(lowered):
        for cue, usage in _PASSWORD_OPTIONS.items():
            if cue in lowered:
                text = _compiled(_COMMAND.format(*usage)).sub(_hide_unless_reference, text)
    if "bearer" in lowered or "authorization" in lowered:
        text = _compiled(_HEADER).sub(_hide_if_random, text)
    return _mask_in_other_languages(
        _mask_named_values(text, lowered if text == original else _lower(text)), lowered
    )


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def _lower(text: str) -> str:
    """Lower case with every character in its place: only the dotted capital I would grow."""
    return text.replace("İ", "I").lower()


def _has_plain_cue(lowered: str) -> bool:
    for mark in _MARKS:
        if mark in lowered and _cues_ending_in(mark).search(lowered):
            return True
    return any(map(lowered.__contains__, _UNMARKED_CUES))


@cache
def _cues_ending_in(mark: str) -> re.Pattern[str]:
    behind = "|".join(f"(?<={re.escape(cue)})" for cue, _ in _PLAIN_RULES if cue[-1] == mark)
    return re.compile(rf"{re.escape(mark)}(?=\S{{8}})(?:{behind})")


def _hide(match: re.Match[str]) -> str:
    before = match.string[match.start() : match.start("secret")]
    return before + MASK + match.string[match.end("secret") : match.end()]


def _hide_unless_reference(match: re.Match[str]) -> str:
    return match[0] if _is_reference(match["secret"]) else _hide(match)


def _hide_if_random(match: re.Match[str]) -> str:
    value = match["secret"].rstrip(".")
    return _hide(match) if _looks_random(value) and not _is_reference(value) else match[0]


def _mask_named_values(text: str, lowered: str) -> str:
    """Mask what follows a name such as `password`, in an assignment, a flag or a sentence."""
    names: list[re.Match[str]] = []
    for cue, pattern in _NAMES.items():
        if cue in lowered:
            names += _compiled(pattern).finditer(lowered)
    if not names:
        return text
    pieces, done = [], 0
    for name in sorted(names, key=re.Match.start):
        if name.start() >= done and (span := _secret_after(name, text)):
            pieces += [text[done : span[0]], MASK]
            done = span[1]
    return "".join([*pieces, text[done:]])


def _mask_in_other_languages(text: str, lowered: str) -> str:
    names = _LATIN_NAMES if lowered.isascii() else _LATIN_NAMES + _OTHER_NAMES
    found = [name for name in names if name in lowered]
    if not lowered.isascii() and _compiled(_BORROWED_NAME).search(lowered):
        found.append(_BORROWED_NAME)
    if not found:
        return text
    runs = _compiled(_RUN)

    def hide(sentence: re.Match[str]) -> str:
        return sentence[1] + runs.sub(_hide_if_mixed, sentence[2])

    return re.sub(rf"(?i)({'|'.join(found)})({_NEXT_WORDS}[!-~]*+)", hide, text)


def _hide_if_mixed(run: re.Match[str]) -> str:
    """Letters with digits, unless they are a path, code, a version or an algorithm's name."""
    value = run[0].rstrip(_CLOSERS)
    is_mixed = re.search(r"\d", value) and re.search(r"[^\W\d_]", value)
    is_a_name = (
        _is_reference(value)
        or run.string.startswith("(", run.end())
        or _compiled(_CODE).match(value)
        or re.search(_ABOUT_PASSWORDS, value)
        or re.fullmatch(r"[A-Za-z]*[_./-][\w./-]*[_./-][A-Za-z]+|[A-Za-z]+-[\d.]+", value)
    )
    return MASK + run[0][len(value) :] if is_mixed and not is_a_name else run[0]


def _secret_after(name: re.Match[str], text: str) -> tuple[int, int] | None:
    sign = _compiled(_SIGN).match(name.string, name.end())
    if not sign or not (found := _compiled(_VALUE).match(text, sign.end())):
        return None
    value = found["quoted"] or found["bare"].rstrip(_CLOSERS)
    if not value or not _is_secret(value, name, sign, found["quote"]) or _is_reference(value):
        return None
    if found["quoted"]:
        return found.span("quoted")
    if _compiled(_CODE).match(value):
        return None
    rest = _compiled(f"{_BARE_CHARACTER}*+").match(text, found.end())
    whole = found["bare"] + (rest[0] if rest else "")
    return found.start("bare"), found.start("bare") + len(whole.rstrip(_CLOSERS))


def _is_secret(value: str, name: re.Match[str], sign: re.Match[str], quote: str | None) -> bool:
    # `name=value` and `name: "value"` are configuration; anything looser may be prose or code.
    literal = sign["assigned"] and (sign["assigned"] == "=" or quote)
    if name[0].startswith(("passw", "passp")):
        if literal or (sign[0] != " " and quote in ("'", '"')):
            return not re.fullmatch(r"(?i:\w*pass(?:word|wd)?)", value)
        return _looks_like_password(value, shortest=6 if sign[0] == " " else 4)
    if not _looks_like_key(value, shortest=6 if literal else 8 if sign["assigned"] else 16):
        return False
    before = name.string[max(0, name.start() - 12) : name.start()]
    if name[0] == "token" and _names_no_credential(before, value):
        return False
    if name[0] != "key" or re.search(_KIND_OF_KEY, before):
        return True
    # Most keys are a map's or a table's, so one of no stated kind must be plainly random.
    return sign[0] != " " and len(value) >= 20 and value.isalnum()


def _names_no_credential(before: str, value: str) -> bool:
    """A design's, a listing's or a parser's token, whose value is plain words and numbers."""
    if not _compiled(_PLAIN_WORDS).fullmatch(value) or re.search(_KIND_OF_KEY, before):
        return False
    return bool(
        re.search(rf"(?:{_KIND_OF_TOKEN})[_ -]?$", before)
        or re.match(rf"-*(?:{_KIND_OF_TOKEN})[_.-]", value)
    )


def _is_reference(value: str) -> bool:
    """A variable, a placeholder, a path, a type: something that stands for a secret."""
    if value.startswith("$"):
        return re.match(r"\$(?:[{(]|[A-Z_][A-Z0-9_]*\b|[a-z_]+$|env:)", value) is not None
    return _compiled(_REFERENCE).match(value) is not None


def _looks_like_password(value: str, shortest: int) -> bool:
    if len(value) < shortest or " " in value or re.match(_ABOUT_PASSWORDS, value):
        return False
    has_symbol = re.search(r"[!@#$%^&*+]\w|\d", value) is not None
    # Accents are fine. A script without spaces is the rest of a sentence.
    is_one_word = max(value) < "\u0900"
    return is_one_word and (has_symbol or value.count("-") >= 3 or _looks_random(value))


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


_ANY_HOME = r"(?<![\w.~)\]*}-])(?:/home|/Users|[A-Za-z]:[/\\]+Users)[/\\]+[\w.@-]+(?=[/\\])"


def without_home_paths(text: str) -> str:
    """Write `~` for the real one only: `/home/dashboard` may well be a page of their site."""
    own = os.path.expanduser("~")
    for folder in dict.fromkeys((os.path.realpath(own), own.rstrip("/\\"))):
        if len(folder) > 1:
            spelled = r"(?:\\{1,2}|/)".join(map(re.escape, re.split(r"[/\\]", folder)))
            start = r"(?:(?<![\w.~)\]}-])|(?<=-[A-Z]))"
            text = re.sub(rf"{start}{spelled}(?![\w-]|\.\w)", "~", text)
    return text


def without_any_home(text: str) -> str:
    """For what was recorded on another machine: a folder inside anything shaped like a home."""
    return re.sub(_ANY_HOME, "~", without_home_paths(text))
