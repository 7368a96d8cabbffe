"""Chinese and Japanese, which have no spaces: grammar is matched, and the rest is characters."""

from __future__ import annotations

import re
from collections.abc import Iterator

LETTERS = "\u3041-\u30fa\u30fc\u3400-\u9fff"

# Grammar is given the key of its English counterpart, or none if it is only politeness. Japanese
# denies at the end of a clause, so its negation has a key of its own.
LATE_NOT = "-nai"
_GRAMMAR = {
    phrase: key
    for key, phrases in {
        "not": "不要 不能 不得 不可以 不可 不准 不许 不允许 不应该 不应 不再 不需要 不必 无需 "
        "请勿 切勿 严禁 避免 绝不 没有 不 别 勿 別再 不允許 嚴禁",
        LATE_NOT: "禁止 しないでください してはいけない してはならない してはいけません しないこと "
        "しません しない ないでください ないこと ません ない 不要です",
        "instead": "而不是 而非",
        "use": "使用 采用 改用 採用 使う 使い 使わ 使っ 用",
        "only": "只能 只 仅 僅 のみ だけ",
        "enabl": "启用 开启 啟用 有効",
        "disabl": "禁用 关闭 關閉 無効",
        "": "请 請 必须 必須 一定要 一定 务必 应该 始终 总是 永远 我们 的 了 设置为 设为 改为 改成 "
        "必ず 常に 絶対に してください ください しなければならない しなければなりません "
        "なければならない すること します する です ます こと",
    }.items()
    for phrase in phrases.split()
}
# Words that only look as if they held grammar.
_WHOLE = (
    "不同 不断 不仅 不过 不足 不变 区别 级别 类别 识别 特别 分别 别名 性别 个别 请求 請求 申请 邀请"
)
_WHOLE += " 用户 用戶 用例 应用 调用 引用 费用 作用 通用 只读 目的 少ない 毫秒 分钟 小时 時間"
_NUMERALS = dict(zip("一二三四五六七八九十两", [*range(1, 11), 2], strict=True))
_PIECE = re.compile(
    "|".join(sorted([*_GRAMMAR, *_WHOLE.split()], key=len, reverse=True))
    + "|[\u30a1-\u30fa\u30fc]+|."
)
_COUNTERS = "次回个個秒分天小周倍位条件"


def split(run: str) -> Iterator[tuple[str, str]]:
    """Yield (key, text) for each piece of a run of CJK letters."""
    for match in _PIECE.finditer(run):
        piece, following = match[0], run[match.end() : match.end() + 1]
        if piece in _NUMERALS and following and following in _COUNTERS:
            yield f"{_NUMERALS[piece]}|", piece
        elif key := _GRAMMAR.get(piece, piece):
            yield key, piece


def is_particle(key: str) -> bool:
    """Whether a piece is glue, which shows no difference of topic."""
    return len(key) == 1 and ("\u3041" <= key <= "\u309f" or key in "在里中是为為要把将对都应到")
