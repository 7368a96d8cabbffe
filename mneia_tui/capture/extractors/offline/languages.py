"""The plainest ways to state a rule or a choice in languages other than English."""

from __future__ import annotations

from mneia_tui.capture.extractors.offline.finding import ASK, PLAIN
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.capture.extractors.offline.words import cue
from mneia_tui.memory.item import Kind

_CUES: list[tuple[Kind, float, str]] = [
    ("open_question", PLAIN, r"""
        未定|未決|待定|还没决定|還沒決定|まだ決めて|미정|^offene frage|^pregunta abierta
        |^question ouverte|^questão em aberto|^открытый вопрос"""),
    ("dead_end", PLAIN, r"""
        [试試][过過了].{1,60}(?:但|不行|失[败敗])|試し(?:た|ました)(?:が|けど)|行不通
        |пробовали .{1,80}\bно\b"""),
    ("constraint", PLAIN, r"""
        必[须須]|禁止|一律|[绝絕][对對]?不|永[远遠]不|不要(?:再)?(?:使?用|把|在|直接)|不得|不准
        |必ず|絶対に|てはいけ|使わないで|ないこと|なければな|반드시|절대|금지
        |\b(?:niemals|(?:darf|dürfen) (?:\w+ ){0,3}(?:nicht|nie|keine?n?)|verwende (?:immer|nie|keine))\b
        |^(?:nunca|siempre|sempre|никогда не|всегда) |\b(?:usa|use|utiliza) (?:siempre|sempre)\b
        |^(?:ne |n')\w+ jamais\b|^(?:ne jamais|toujours) |\b(?:utilise[sz]? toujours|нельзя)\b"""),
    ("decision", PLAIN, r"""
        [决決]定(?:使?用|[采採]用|改)|ことにし(?:ます|ました|た)|を採用し|에?기로 (?:했|결정)
        |\b(?:haben (?:uns )?(?:\w+ ){0,4}entschieden|decidimos|hemos decidido|avons décidé|решили)\b"""),
    ("decision", ASK, r"我(?:希望|想要)|改用|[统統]一(?:使?用|改)|ではなく|の代わりに|に統一|にしたい|대신"),
    ("fact", ASK, r"正式(?:名|な名)|(?:名前|名称|名)は.{1,60}です|名[称稱字](?:是|叫)"),
]  # fmt: skip
_PATTERNS = [(kind, score, cue(pattern)) for kind, score, pattern in _CUES]
_ASKS = cue(r"(?:[吗嗎呢]|ですか|ますか|でしょうか)\W*$")

YES = r"""好的?|可以|[对對]|是的|就[这這][样樣]|はい|(?:それで)?お願いします|.{0,4}してください|네|좋아요
    |(?:ja|sí|sim|oui|да|vale|d'accord|genau)\b"""
RECOMMENDS = r"建[议議]|推[荐薦奨]|おすすめ|お勧め|方が(?:適切|良|よ|いい)"
CAUSE = r"根本原因|原因(?:是|在[于於]|は)|が原因|[问問][题題](?:出)?在[于於]"
ON_PURPOSE = r"刻意|故意不|意図的に|あえて"


def foreign_stance(sentence: Sentence) -> tuple[Kind, float] | None:
    asks = sentence.asks or _ASKS.search(sentence.low[-12:])
    for kind, score, pattern in _PATTERNS:
        if (kind == "open_question" or not asks) and pattern.search(sentence.low):
            return kind, score
    return None
