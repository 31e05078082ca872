"""Tag a clause's words by the part that they can play in it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from morphtrace_evals.metamorphic.operators.chinese.dictionaries import entry_of
from morphtrace_evals.metamorphic.operators.chinese.lexicon import cut
from morphtrace_evals.text.words import word_set

SOUNDS = (
    "阿埃艾爱安昂奥巴拜班邦保鲍贝本比彼宾波伯博布查达戴丹道德登迪蒂丁杜多顿厄恩尔法凡范菲费芬夫弗福佛盖甘冈戈格"
    "根古哈海汉豪赫亨胡华霍基吉加贾杰金卡凯坎康考柯科克肯库奎拉莱赖兰朗劳勒雷蕾里利莉丽林琳龙隆卢鲁路伦罗洛马玛"
    "迈麦曼梅门蒙米密莫默姆穆纳娜奈南内尼妮宁纽努诺欧帕潘佩彭皮珀普奇齐乔切琼丘瑞萨塞赛桑瑟森莎沙什施史舒斯丝松"
    "苏索塔泰坦汤特提图托瓦万威韦维温文沃乌伍西希锡夏肖歇谢辛休雅亚娅扬耶伊因尤约泽扎詹兹朱佐茨逊翰士尚洪"
)
NAME = rf"[{SOUNDS}A-Z][{SOUNDS}A-Za-zÀ-ž·.& -]{{0,40}}"
# The dictionary finds verbs in names and titles, so each of these counts as one noun.
_OPAQUE = re.compile(
    r"（[^（）]*）|\([^()]*\)|《[^《》]*》|“[^“”]*”|\"[^\"]*\""
    rf"|[{SOUNDS}]+(?:也夫)?(?:·[{SOUNDS}·]*(?:可汗)?|(?<=[{SOUNDS}]{{3}})|(?<=也夫))|·[{SOUNDS}·]*"
)
# These start a predicate and hardly ever a description of a noun.
_MARKERS = word_set("""
    是 也 还 又 都 均 曾 曾经 已 已经 仍 仍然 仍旧 则 就 才 却 并未 并不 并非 将会 可能 必须
    可以 能够 应该 通常 一直 后来 随后 最终 最初 目前 现在 如今 总是 经常 常常 有时 往往 也许
    几乎 立即 再次 首次 一般 从未 尚未 不再 最近 近期 一度 还有着 就是 才能 还是 还有 也是 都是
    则是 不是 不会 不能 无法 未能 只是 只有 只能 共有 一共 本身 分别 先后 始终 依然 逐渐""")
_COVERBS = word_set("""
    在 于 由 被 从 自 以 对 为 将 把 向 往 给 因 随 受 通过 作为 根据 按照 沿 不 没 未 会 能
    可 要 想 正 只 仅 现 很 更 非常 主要 基本 正在 正式 直接 完全 长期 广泛 成功 迅速 共同
    一起 一同""")
# Most verbs are nouns too (电子学习课程). These are not.
_SURE_VERBS = word_set("""
    有 没有 位于 属于 来自 成为 担任 拥有 具有 包括 包含 遭 遭到 受到 需要 想要 开始 继续
    仅次于 跟随 认为 承认 宣布 提出 击败 获得 得到 导致 造成 提供 使用 采用 出现 进入 加入
    离开 前往 返回 回到 搬 移居 娶 通往 邻近 靠近 称为 叫做 参加 赢得 含有 带有 设有 设在 坐落
    负责 显示 收到 允许 取得 保持 居住 嫁给 始于 建于 生于 出生 毕业 成立 起源 来源 处于 用于
    存在 产生 发现 表明 表示 指出 声称 决定 意味着 变成 名为 住 住在 称 说 支持 保证 要求 引起
    占 达到 发生 构成 去世 逝世 死于 取决于 依赖 认识到 接受 拒绝 试图 希望 使 使得 让 本名
    又名 原名 等于 告诉 担心 估计 领先 专注 伴有 诞生 进行 形成 强迫 迫使 给予 任命 加盟 转会
    出演 饰演 执导 撰写 创办 签署 签约 获胜 战胜 率领 带领 拿下 夺得 荣获 推出 举办 提到 讲述
    长大 组成 接替 取代 就读 占据 位列 结婚 育有 叫 称作 距离 归 依靠 反对 致力于 配备 继位""")
NAME_TAG = "name"
_ASPECTS = ("了", "过", "着")

Part = Literal["marker", "coverb", "verb", "verbal", "的", "link", "noun"]


class Token(NamedTuple):
    text: str
    part: Part  # a "verb" is surely one, and a "verbal" may also be a noun
    tag: str  # the dictionary's
    start: int


@lru_cache(maxsize=128)
def tokens_of(clause: str) -> tuple[Token, ...]:
    pieces = _pieces(clause)
    texts = ["", *(text for text, _, _ in pieces), ""]
    return tuple(
        Token(text, _part(text, tag, before, after), tag, start)
        for (text, tag, start), before, after in zip(pieces, texts, texts[2:], strict=False)
    )


def holds_verb(tokens: Iterable[Token]) -> bool:
    return any(token.part in ("verb", "verbal") for token in tokens)


def are_nominal(tokens: Iterable[Token]) -> bool:
    return all(token.part in ("noun", "的") for token in tokens)


def _pieces(clause: str) -> list[tuple[str, str, int]]:
    """The dictionary's words, cut again at the edges of names and titles."""
    spans = dict(map(_name_span, _OPAQUE.finditer(clause)))
    if (birth := clause.find("出生")) >= 0:
        spans[birth] = birth + 2  # the dictionary reads 3 日出生于 as 日出 and 生于
    if not spans:
        return [word for word in cut(clause) if word[0] != " "]
    pieces = []
    done = 0
    for text, tag, start in cut(clause):
        end = start + len(text)
        if start == done and spans.keys().isdisjoint(range(start, end)):
            done = end
            if text != " ":
                pieces.append((text, tag, start))
        while done < end:
            stop = spans.get(done) or min([end, *(at for at in spans if at > done)])
            piece = clause[done:stop]
            entry = None if done in spans and done != birth else entry_of(piece)
            pieces.append((piece, entry.tag if entry else NAME_TAG, done))
            done = stop
    return pieces


def _name_span(found: re.Match[str]) -> tuple[int, int]:
    """Give back a character of the word on either side: 布 in 宣布萨勒诺, 加 in 约翰逊加入."""
    start, end = found.span()
    text = found.string
    return start + _is_verb(text[start - 1 : start + 1]), end - _is_verb(text[end - 1 : end + 1])


def _is_verb(pair: str) -> bool:
    if len(pair) < 2 or pair == "利于" or not (entry := entry_of(pair)):
        return False
    return pair in _SURE_VERBS or (entry.uses > 500 and entry.tag in ("v", "c", "d", "p"))


def _part(text: str, tag: str, before: str, after: str) -> Part:
    if text == "的":
        return "的"
    if before in ("的", "该") and len(text) > 1 and text not in _MARKERS and after not in _ASPECTS:
        return "noun"
    if text in _MARKERS or (text == "并" and before and after[:1] in ("没", "不", "未")):
        return "noun" if after == "的" else "marker"
    if text in _COVERBS:
        return "coverb"
    if text in _SURE_VERBS or (after in _ASPECTS and tag[0] in "va"):
        return "verb"
    if after == "了" and len(text) > 1 and tag == "n":
        return "verb"
    if (tag == "v" and after in ("于", "到", "至", "给", "成", "出", "自")) or (
        after == "于" and text in ("效力", "服务", "分布", "任职", "就读")
    ):
        return "verb"
    if len(text) > 1 and tag == "v":
        return "verb" if text[-1] in "于为到" else "verbal"
    if len(text) > 1 and tag == "d":
        return "coverb"
    is_link = tag in ("c", "p") and len(text) < 3 and text not in "和与或以及其比至"
    return "link" if is_link else "noun"
