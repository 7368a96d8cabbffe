"""What one of the assistant's sentences claims: a cause, a limit, a choice, or a road not taken."""

from __future__ import annotations

from typing import NamedTuple

from mneia_tui.capture.extractors.offline import languages
from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.echo import CONTRAST, OUTCOME, settles
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.stance import labelled
from mneia_tui.capture.extractors.offline.titles import FILLER
from mneia_tui.memory.item import Kind

_NAMES = r"""(?i)^(?:(?:now )?(?:i |i've |the \w+ )?(?:can )?(?:found|see|identified|have
    |understand) |here's |that's )?(?:the |an? )?(?:(?:real|actual|main|underlying|core|likely
    |concrete|fundamental|key) )*"""
_ROOT_CAUSE = Cue(rf"""{_NAMES}(?:root cause|(?<=key )(?:insight|finding)|culprit|gotcha|catch
    |diagnosis)(?: (?:here|found|analysis|identified|of [^:.]{{1,60}}?(?= is | was )))?""")
_PROBLEM = Cue(rf"""{_NAMES}(?:problem|issue|bug|cause|reason|what(?:'s| was) happening
    |what happened|why it fail(?:s|ed))(?: here| i(?:'ve)? found)?""")
_INTRODUCES = Cue(r"""^(?:(?: is| was)(?: (?:now )?clear| confirmed)?| now| clearly)?(?:[.!:]*$
    |[:,] | [—–-] )|^ (?:is|was)(?: (?:most )?likely| probably| actually)?(?: that)?
    [ ](?!fixed|resolved|solved|gone|clear|now|in\b)""")
_EXPLAINS = Cue(rf"""\bcaus(?:ed|es|ing)\b|\bturn(?:s|ed) out\b|\b(?:that's|this is|which is) why\b
    |\b(?:fail|break|broke|hang|crash|happen|occur|was|were)\w*\b.{{0,60}} (?:because|due to)\b
    |(?:n't|\bnot|\bnever|\bonly)\b.{{3,160}}, (?:so|which means|meaning) |{languages.CAUSE}""")
_LIMIT = Cue(r"""\b(?:(?:doesn't|does not|don't|do not) (?:\w+ly )?(?:support|allow|accept|expose
    |honou?r|respect|work (?:with|on|in|for))|only (?:supports?|works?|accepts?|applies|affects
    |runs)|cannot|can't be|(?:isn't|is not|aren't|are not) (?:supported|available|allowed
    |compatible)|incompatible|silently|(?<=\S )requires|has no (?:way|support)|no way to)\b""")
_GAVE_UP = Cue(r"""^(?:i|we) (?:first |also |initially )?tried .*\b(?:but|and it|which)\b
    |\b(?:didn't|did not|won't|doesn't|does not) work(?: here)?(?:,? (?:because|since)\b|: | [—–-] )
    |, so i(?:'ve|'m)? (?:revert|roll|back)(?:ed|ing)\b
    |^i(?:'ve)? reverted .*\b(?:because|since)\b|\b(?:is|was) a dead end\b""")
_DECLINED = Cue(rf"""^i(?:'m| am) not (?:\w+ing|going to)(?<!seeing)(?<!finding)(?<!getting)\b
    |^i (?:decided against|ruled out)|^i (?:skipped|avoided|kept|left|didn't|did not) .*\b(?:because
    |since)\b|\b(?:deliberately|intentionally|on purpose)\b|{languages.ON_PURPOSE}""")
_CHOSE = Cue(r"""^(?:i|we)(?:'ve)? (?:chose|went with|decided|opted|settled on)\b
    |^(?:i'm|i'll|we'll|we're) (?:going|go|sticking|stick) with\b
    |^we(?:'ll| will) use .{1,80} (?:instead of|rather than) """)
_REMEDY = Cue(r"""^(?:the )?(?:\w+ )?(?:fix|solution|approach|workaround|trick)(?: here)?
    (?:: | (?:is|was)(?: to|:) | [—–-] )""")
_WARNS = Cue(r"""(?:^|[,;:—] (?:so |and |just )?)(?:(?:you|we) (?:should |must )?)?
    (?:never|always) \w|\bmust\b(?! (?:have been|be (?:a|an|some)\w*)\b)""")
_SWEEPING_RULE = Cue(r"""(?:every|all|each|no) .{3,80}\b(?:must|never|always|use)\b|never \w
    |.{3,80}\bmust (?:never|not)\b""")
_PROHIBITS = Cue(r"""\W{0,4}(?:do not|don't|never) \w.{3,120}(?: [—–] |\b(?:because|otherwise
    |or it)\b)""")
_DESCRIBES_CODE = Cue(r"^(?:i|let me)\b|\b(?:never|always) \w+(?:[^su]s|ed)\b")
_FAULT = Cue(r"""\b(?:because|since|but|never|without|instead of|missing|only|before
    |even (?:though|when|if)|not|no)\b|n't\b|, so """)
_CAUSE_HEADING = Cue(
    r"root cause|\b(?:context|problem|issue|bug|cause|diagnosis|happening|why it[\w' ]*)\W*$"
)


class Claim(NamedTuple):
    sign: str
    kind: Kind
    sentence: Sentence
    # The part that makes the claim, without "The root cause is".
    words: str


def claim(sentence: Sentence, following: Sentence | None, *, troubled: bool) -> Claim | None:
    kind = labelled(sentence)
    if kind == "open_question":
        label, _, rest = sentence.text.partition(":")
        words = rest.lstrip("* ") if "open" in label.lower() else sentence.text
        return Claim("left_open", kind, sentence, words)
    if sentence.asks:
        return None
    if named := _named_cause(sentence, following):
        return named
    if sentence.heading:
        return None
    core = FILLER.remove(sentence.low)
    if kind == "dead_end" or _GAVE_UP.search(core):
        sign, kind = "gave_up", "dead_end"
    elif _DECLINED.search(core):
        sign, kind = "turned_down", "decision"
    elif kind == "decision" or _CHOSE.search(core):
        sign, kind = "own_choice", "decision"
    elif _REMEDY.match(sentence.low):
        sign, kind = "remedy", "decision"
    elif _EXPLAINS.search(sentence.low) and not OUTCOME.search(core):
        sign, kind = "explains", "fact"
    elif _is_firm_rule(sentence, core):
        sign, kind = "firm_rule", "constraint"
    elif _WARNS.search(core) and not _DESCRIBES_CODE.search(core):
        sign, kind = "warns", "constraint"
    elif _LIMIT.search(core):
        sign, kind = "limit", "fact"
    elif (CONTRAST.search(core) or OUTCOME.search(core)) and settles(sentence):
        sign, kind = "outcome", "decision"
    elif _FAULT.search(core) and _CAUSE_HEADING.search(sentence.under):
        sign, kind = ("fault" if "context" in sentence.under else "problem"), "fact"
    elif troubled and _FAULT.search(core) and not settles(sentence):
        sign, kind = "fault", "fact"
    else:
        return None
    return Claim(sign, kind, sentence, sentence.text)


def _is_firm_rule(sentence: Sentence, core: str) -> bool:
    """A sweeping rule in an adopted plan, or a prohibition with what would go wrong."""
    if sentence.turn.form == "plan" and _SWEEPING_RULE.match(core):
        return True
    return bool(_PROHIBITS.match(core))


def _named_cause(sentence: Sentence, following: Sentence | None) -> Claim | None:
    words = FILLER.remove(sentence.text.replace("**", "").replace("’", "'"))
    for sign, cue in (("root_cause", _ROOT_CAUSE), ("problem", _PROBLEM)):
        named = cue.match(words)
        if named and (joint := _INTRODUCES.match(words[named.end() :])):
            if rest := words[named.end() + joint.end() :]:
                return Claim(sign, "fact", sentence, rest) if rest.count(" ") > 3 else None
            # The first of a row of numbered steps is not the cause.
            if following and not following.heading and not following.listed:
                return Claim(sign, "fact", following, following.text)
    return None
