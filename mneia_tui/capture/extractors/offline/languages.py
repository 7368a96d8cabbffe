"""The plainest ways to state a rule or a choice in languages other than English."""

from __future__ import annotations

from mneia_tui.capture.extractors.offline.cue import Cue
from mneia_tui.capture.extractors.offline.prose import Sentence
from mneia_tui.memory.item import Kind

_PLAIN: list[tuple[Kind, Cue]] = [
    ("open_question", Cue(r"""
        未定(?![义義])|未決|待定|还没决定|還沒決定|まだ決めて|미정|^offene frage|^pregunta abierta
        |^question ouverte|^questão em aberto|^открытый вопрос""")),
    ("dead_end", Cue(r"""
        [试試][过過了].{1,60}(?:但|不行|失[败敗])|試し(?:た|ました)(?:が|けど)|行不通
        |пробовали .{1,80}\bно\b|\b(?:ausprobiert|versucht), aber\b
        |\b(?:probamos|intentamos|tentamos|avons essayé) .{1,80}\b(?:pero|mas|mais)\b""")),
    ("constraint", Cue(r"""必[须須]|禁止|一律|[绝絕][对對]?不|永[远遠]不
        |不要(?:再)?(?:使?用|把|在|直接)|不得(?!不)|不准|必ず|絶対に|てはいけ|使わないで|ないこと
        |なければな|반드시|절대|금지|\b(?:niemals|(?:darf|dürfen) (?:\w+ ){0,3}(?:nicht|nie
        |keine?n?)|verwende (?:immer|nie|keine))\b|^(?:nunca|siempre|sempre|никогда не|всегда) |\b
        (?:usa|use|utiliza) (?:siempre|sempre)\b|^(?:ne |n')\w+ jamais\b|^(?:ne jamais|toujours) |\b
        (?:utilise[sz]? toujours|нельзя)\b""")),
    ("decision", Cue(r"""[决決]定(?:使?用|[采採]用|改)|ことにし(?:ます|ました|た)|を採用し
        |기로 (?:했|결정)|\b(?:haben (?:uns )?(?:\w+ ){0,4}entschieden|decidimos|hemos decidido
        |avons décidé|решили)\b""")),
]  # fmt: skip
# Words that none of these languages has. They spare most sentences the patterns above.
_ENGLISH = Cue(r"\b(?:the|and|this|that|with|you|it|what)\b")
_ASKS = Cue(r"(?:[吗嗎呢]|ですか|ますか|でしょうか)\W*$")

YES = r"""好的?|可以|[对對]|是的|就[这這][样樣]|はい|(?:それで)?お願いします|.{0,4}してください|네
    |좋아요|(?:ja|sí|sim|oui|да|vale|d'accord|genau)\b"""
WISHES = r"""我(?:希望|想要)|改[用成為为]|[统統]一|[应應][该該]|に統一|にしたい|してほしい|べきで
    |にしてください"""
INFORMS = r"正式(?:名|な名)|(?:名前|名称|名)は.{1,60}です|名[称稱字](?:是|叫)"
RECOMMENDS = r"建[议議]|推[荐薦奨]|おすすめ|お勧め|方が(?:適切|良|よ|いい)"
CONTRAST = r"ではなく|の代わりに|而不是|而非|改[用成為为]|대신"
OUTCOME = r"""[现現]在.{0,20}[会會]|已(?:把|[将將]|改)|ようにな(?:りました|ります)
    |(?:変更|除外|統一)しました"""
TROUBLE = r"エラー|失敗|不具合|動かな|[错錯][误誤]|失败|[问問][题題]|[为為]什[么麼]|오류"
CAUSE = r"根本原因|根因|原因(?:是|在[于於]|は)|が原因|[问問][題题](?:出)?在[于於]"
# A question that asks for a choice without saying of what.
WHICH_ONE = r"(?:どちら|どれ|ど)の?(?:アプローチ|方法|方式|案)?[をにが]|.{0,4}哪[个個种種]方[案法]"
ON_PURPOSE = r"刻意|故意不|意図的に|あえて"
CHORE = r"コミット|プッシュ|提交"


def plainly_stated(sentence: Sentence) -> Kind | None:
    if sentence.low.isascii() and _ENGLISH.search(sentence.low):
        return None
    asks = sentence.asks or _ASKS.search(sentence.low[-12:])
    for kind, cue in _PLAIN:
        if (kind == "open_question" or not asks) and cue.search(sentence.low):
            return kind
    return None
