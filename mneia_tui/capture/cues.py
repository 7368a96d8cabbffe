"""Whether a prompt may hold something to remember. The prompt hook imports this, so it is light.

A wrong yes costs one line of context, and the agent then judges. So this is far more generous
than the offline extractor, whose wrong yes costs a person a card.
"""

import re

_LOOKS_AT = 2_000

# The patterns are strings: `re` compiles each on first use. Every repeat in them is bounded.
_CODE_OR_QUOTE = r"(?ms)```.*?(?:```|\Z)|`[^`\n]{1,200}`|^>[^\n]*"
_SENTENCE_END = r"(?<=[.!?])\s|(?<=[。！？])|\n"
_QUESTION = (
    r"(?:what|how|why(?! not| don'?t)|where|which|who|is|are|does|did|(?:do|can|should) i)\b"
)
_PASSING = r"\b(?:never ?mind|don'?t (?:worry|know|see|understand|get)|must (?:have been|be why))\b"
_RULE = (
    r"\b(?:always|never|must|from now on|going forward|in (?:the )?future|remember|keep in mind"
    r"|as a rule|(?:hard|house) rule|convention|policy|every time|whenever"
    r"|not allowed|forbidden|off.limits|(?:has|have|needs?) to (?:be|stay|remain|support)"
    r"|should(?:n'?t| not| only)|we should|only (?:ever|use)|make sure|ensure"
    r"|on purpose|intentional|by design|prefer"
    r"|(?:in|for) (?:this|our) (?:repo|project|codebase)"
    r"|we (?:only |no longer |don'?t |do not |can'?t )?(?:use|support|allow|deploy))\b"
    r"|\b(?:rule|constraint|decision|dead end|open question|correction):"
)
_DECISION = (
    r"\b(?:decided|agreed|settled on|(?:go|going|went|stick|sticking) with|we(?:'ll| will) use"
    r"|let'?s (?:use|not|keep)|(?:we|already) tried|gave up on|dead end|undecided|tbd"
    r"|tried .{1,80} but|was a (?:mistake|bad idea)|not sure (?:yet|whether))\b"
)
_CORRECTION = (
    r"^(?:no|nope|nah|wrong|actually|wait)[,.!]|^(?:use|avoid|no more) |\b(?:instead|rather"
    r"|i (?:said|told you)|that'?s (?:wrong|not (?:how|what|right))|(?:don'?t|do not) (?:want|like)"
    r"|stop [a-z]{2,20}ing|you keep|no need)\b|, not \w"
    r"|(?:^|[,;:] |\b(?:please|pls|and|but|so|also|just) )(?:don'?t|do not) "
)
_OTHER_LANGUAGES = (
    r"必[须須]|禁止|一律|不要|不得|不准|永[远遠]|[决決]定|而不是|改用|必ず|絶対|ないで|ではなく"
    r"|반드시|절대|금지|대신|\b(?:niemals|immer|statt|nunca|siempre|sempre|jamais|toujours"
    r"|никогда|всегда|нельзя)\b"
)


def may_be_lasting(prompt: str) -> bool:
    """Whether a prompt looks like a correction or a lasting rule."""
    text = re.sub(_CODE_OR_QUOTE, "code", prompt[:_LOOKS_AT].lower().replace("’", "'"))
    for piece in re.split(_SENTENCE_END, text):
        sentence = re.sub(_PASSING, "", piece.strip(" \t\r-*"))
        if re.match(_QUESTION, sentence):
            continue
        if any(re.search(cue, sentence) for cue in (_RULE, _DECISION, _CORRECTION)):
            return True
        if re.search(_OTHER_LANGUAGES, sentence):
            return True
    return False
