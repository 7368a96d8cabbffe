"""Whether a prompt may hold something to remember. The prompt hook imports this, so it is light.

A wrong yes costs one line of context, and the agent then judges. So this is far more generous
than the offline extractor, whose wrong yes costs a person a card.

The cues are plain phrases: patterns for them would take longer to compile than all else here.
"""

import re


def _phrases(listed: str) -> tuple[str, ...]:
    """Each between spaces, so that it matches only whole words."""
    return tuple(f" {phrase.strip()} " for phrase in listed.split("|"))


_LOOKS_AT = 2_000
_CODE_OR_QUOTE = r"(?ms)```.*?(?:```|\Z)|`[^`\n]{1,200}`|^>[^\n]*"
_SENTENCE_ENDS = (". ", "! ", "? ", "。", "！", "？")
# A sentence is compared in lower case, without apostrophes, and with a space around each mark.
_WORD_OR_MARK = r"\w+|\S"

_QUESTIONS = _phrases(
    "what|whats|how|hows|why|where|wheres|which|who|whos|is|are|does|did|do i|can i|should i"
)
_SUGGESTIONS = _phrases("why not|why dont")
# These hold a cue, and mean nothing by it.
_IDIOMS = _phrases(
    "never mind|dont worry|dont know|dont see|dont understand|dont get|must have been|must be why"
)
_RULES = _phrases(
    """always|never|must|from now on|going forward|in future|in the future|remember|keep in mind
    |as a rule|hard rule|house rule|convention|policy|every time|whenever|not allowed|forbidden
    |off limits|off - limits|shouldnt|should not|should only|we should|only ever|only use
    |make sure|ensure|on purpose|intentional|by design|prefer
    |in this repo|in this project|in this codebase|in our repo|in our project|in our codebase
    |for this repo|for this project|for this codebase|for our repo|for our project|for our codebase
    |rule :|constraint :|decision :|open question :|correction :"""
)
_NEEDS = tuple(
    f" {need} to {verb} "
    for need in ("has", "have", "need", "needs")
    for verb in ("be", "stay", "remain", "support")
)
_HABITS = tuple(
    f" we {limit}{verb} "
    for limit in ("", "only ", "no longer ", "dont ", "do not ", "cant ")
    for verb in ("use", "support", "allow", "deploy")
)
_DECISIONS = _phrases(
    """decided|agreed|settled on|go with|going with|went with|stick with|sticking with|well use
    |we will use|lets use|lets not|lets keep|we tried|already tried|gave up on|dead end|undecided
    |tbd|was a mistake|was a bad idea|not sure yet|not sure whether"""
)
_CORRECTIONS = _phrases(
    """instead|rather|i said|i told you|thats wrong|thats not how|thats not what|thats not right
    |dont want|dont like|do not want|do not like|you keep|no need|, not"""
)
_BANS = tuple(
    f" {before} {ban} "
    for before in (",", ";", ":", "please", "pls", "and", "but", "so", "also", "just")
    for ban in ("dont", "do not")
)
_OTHER_LANGUAGES = (
    *_phrases("niemals|immer|statt|nunca|siempre|sempre|jamais|toujours|никогда|всегда|нельзя"),
    # These are found inside words too.
    *("必须", "必須", "禁止", "一律", "不要", "不得", "不准", "永远", "永遠", "决定", "決定"),
    *("而不是", "改用", "必ず", "絶対", "ないで", "ではなく", "반드시", "절대", "금지", "대신"),
)
_ANYWHERE = _RULES + _NEEDS + _HABITS + _DECISIONS + _CORRECTIONS + _BANS + _OTHER_LANGUAGES
_OPENINGS = _phrases("use|avoid|no more|dont|do not") + tuple(
    f" {word} {mark} "
    for word in ("no", "nope", "nah", "wrong", "actually", "wait")
    for mark in ",.!"
)


def may_be_lasting(prompt: str) -> bool:
    """Whether a prompt looks like a correction or a lasting rule."""
    text = prompt[:_LOOKS_AT].lower().replace("’", "").replace("'", "")
    if "`" in text or ">" in text:
        text = re.sub(_CODE_OR_QUOTE, "code", text)
    for end in _SENTENCE_ENDS:
        text = text.replace(end, f"{end}\n")
    sentences = (line.strip(" \t-*") for line in text.splitlines())
    return any(map(_has_a_cue, filter(None, sentences)))


def _has_a_cue(sentence: str) -> bool:
    said = f" {' '.join(re.findall(_WORD_OR_MARK, sentence))} "
    for idiom in _IDIOMS:
        said = said.replace(idiom, " … ")
    if said.startswith(_QUESTIONS) and not said.startswith(_SUGGESTIONS):
        return False
    if said.startswith(_OPENINGS) or any(cue in said for cue in _ANYWHERE):
        return True
    after_stop = said.partition(" stop ")[2].partition(" ")[0]
    return after_stop.endswith("ing") or " but " in said.partition(" tried ")[2]
