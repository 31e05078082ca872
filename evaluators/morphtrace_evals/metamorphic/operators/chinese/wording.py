"""Other words for the same thing, and the way people say it in a chat window."""

import re
from collections.abc import Iterator
from random import Random

from morphtrace_evals.metamorphic.operators.chinese.lexicon import are_whole_words, words_of
from morphtrace_evals.metamorphic.operators.phrases import PhraseTable
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text.questions import is_question

_SYNONYMS = PhraseTable(r"""
    如何 > 怎样 | 怎么 @ (?<!无论)(?<!不管) _ [^？?，。的了呢 ]
    如何 > 怎么样 @ (?<!无论)(?<!不管) _ [？?]|$
    怎么样 > 如何 @ (?<!不) _ [？?]|$
    怎样 > 如何 @ (?<!是) _ [^？?，。的了 ]
    怎么 > 如何 | 怎样 @ _ 才能|申请|使用|设置|修改|查|取消|办理|联系|开|退|做|去|操作
    为什么 > 为何 @ _ [^？?，。呢 ]
    为何 > 为什么 @ ^.{0,6} _ [^？?，。时种物人 ]
    什么时候 > 何时 @ (?<!是) _ [^？?，。的 ]
    何时 > 什么时候
    哪里 > 什么地方 @ 在|是|去 _
    什么地方 > 哪里 @ 在|是|去 _
    多久 > 多长时间 @ (?<![没不]) _
    多长时间 > 多久
    现在 > 目前 @ _ 的?(?:天气|价格|汇率|状态|情况|交通|温度|有)
    目前 > 现在 | 当前 @ (?<!到)(?<!截至) _
    当前 > 目前
    最近 > 近期 @ _ 有(?!的)|发生
    马上 > 立刻 | 立即 @ (?<![在从骑]) _ (?!就|要|到)
    立即 > 马上 | 立刻
    立刻 > 马上 | 立即
    尽快 > 尽早
    已经 > 已 @ _ [^，。？了]{2}
    仍然 > 依然
    依然 > 仍然
    经常 > 常常 | 时常 @ (?<!不) _
    常常 > 经常
    通常 > 往往 @ _ 会
    总是 > 老是 @ 我.* _
    大约 > 大概
    大概 > 大约 @ _ [\d多几]|需要|要
    也许 > 或许
    或许 > 也许
    突然 > 忽然 @ (?<![很太]) _
    逐渐 > 渐渐
    最终 > 最后 @ ，|^ _ [在被于成]
    最初 > 起初 @ _ [是由被在，]
    随后 > 之后 @ ，|^|[他她它] _
    后来 > 之后 @ ，|^|[他她它] _ (?!的)
    此外 > 另外 @ ^ _
    另外 > 此外 @ ^ _ ，
    然而 > 但是 @ ^|， _
    但是 > 可是 | 然而 @ ^|， _
    可是 > 但是 @ ^|， _
    因此 > 所以 @ ^|， _
    所以 > 因此 @ ， _
    虽然 > 尽管
    尽管 > 虽然 @ _ (?!如此).*，
    如果 > 假如 | 要是
    假如 > 如果
    要是 > 如果 @ ^|， _
    例如 > 比如
    比如 > 例如 @ _ (?!说)
    并且 > 而且
    以及 > 和 @ (?<![，（(]) _
    或者 > 或是
    位于 > 坐落于 @ [镇村校馆园寺站] _
    位于 > 地处 @ ， _
    但 > 但是 @ ， _ [在他她它这那其从没不也由我你可仍]
    并 > 并且 @ ， _ [在于将为被以把对向]
    许多 > 很多 @ _ [^，。]
    很多 > 许多 @ _ [^，。了]
    称为 > 称作
    出生于 > 出生在 @ _ [^\d ]
    出生在 > 出生于
    担任 > 出任 @ [他她年月并] _
    包括 > 包含 @ (?<!，) _ (?!.*在内)
    之后 > 以后 @ [^，]{2} _ ，
    之前 > 以前 @ [^，]{2} _ ，
    由于 > 因为 @ ^|，|是 _
    因为 > 由于 @ ^ _
    于 > 在 @ [他她它并] _ \d{4} ?年
    仅 > 只 @ (?<!不) _ [有能在]
    曾 > 曾经 @ [他她它] _ (?!经)
    可以 > 能够 @ _ [^，。？吗]{2,}。
    成立于 > 创立于
    以及 > 还有 @ ^[^是]*， _
    可以 > 能 @ [我你] _ .+吗
    我想要 > 我要 @ ^ _ ..
    我想知道 > 我想了解 | 我想问问 @ ^ _ (?!更|多|关于)..
    告诉我 > 跟我说说 | 给我讲讲 @ ^请?|能|可以 _ (?!的|们|妈|爸|老|朋|[^，]*(?:如果|当|时候))..
    帮我 > 替我 @ _ 查|找|订|设|打|发|取消|删|买
    给我看 > 让我看 @ ^请? _
    请 > 麻烦 | 麻烦你 @ ^ _ 帮|给|把|告诉|打开|播放|查|提醒|关|删|设|取消|发
    麻烦 > 请 @ ^ _ 帮|给|把|你
    请问 > 想问问 @ ^ _ ..
    谢谢 > 多谢 | 感谢
    查询 > 查看 @ ^|请|我|想 _ ..
    查看 > 看看 @ ^|请|帮我|想 _ ..
    删除 > 删掉 @ (?<![已被]) _
    移除 > 删除 @ ^请? _
    关闭 > 关掉 @ ^请?|帮我 _ ..
    关掉 > 关闭 @ ^请?|帮我 _ ..
    添加 > 加上 @ ^请?|帮我 _ [^到]+$
    设置 > 设定 @ ^请?|帮我 _ ..
    寻找 > 查找 @ ^请? _ ..
    发生了什么 > 出了什么事 @ _ [？?]|$
""")
_SPOKEN = PhraseTable(r"""
    什么 > 啥 @ (?<!为) _ (?!的|样|[^，。？]{0,4}都)
    为什么 > 为啥
    怎么样 > 咋样
    怎么办 > 咋办
    怎么 > 咋 @ (?<!不) _ (?!样|办).
    哪里 > 哪儿
    这里 > 这儿 @ [我你].* _
    那里 > 那儿 @ [我你].* _
    多少钱 > 啥价 @ (?<![有花了剩到要欠]) _ [？?]|$
    播放 > 放 | 给我放 @ ^请? _ (?!列表|器|的|[^，]*给我)..
    显示 > 给我看看 @ ^请? _ (?!屏|器|的|给|[^，]*给我)..
    告诉我 > 跟我说下 @ ^请? _ (?!的|们|妈|爸|老|朋|[^，]*(?:如果|当|时候))..
    查询 > 查查 | 查下 @ ^请?|帮我 _ ..
    检查 > 查查 | 查下 @ ^请?|帮我 _ ..
    查找 > 找找 | 找下 @ ^请?|帮我 _ ..
    发送 > 发 @ ^请?|帮我 _ ..
    购买 > 买 @ [我想要里] _ (?!力|者).
    将 > 把 @ ^请 _ ..
    电子邮件 > 邮件 @ _ (?!地址)
    如果 > 要是
    谢谢 > 谢啦 @ ^|[，。] _ [。！]|$
""")
_OPENERS = ("那个，", "诶，", "嗯，")
_COMMAND = re.compile(
    r"打开|关闭|关掉|删除|移除|取消|设置|设定|添加|创建|查|找|订|预订|播放|发送|列出|清除"
    r"|清空|调|把|修改"
)
_SPOKEN_START = re.compile(r"请|我|你|帮|给我|告诉|提醒|麻烦|让我")
_LAST_CLAUSE_ASKS = re.compile(
    r"(?:什么|怎么|哪|谁|多少|多久|几点)[^，,吗呢啊呀吧]*(?<![？?。 ])(?=[？?]?$)"
)


def synonym(text: Text, rng: Random) -> str | None:
    """Replace an adverb or a set phrase with one that means the same."""
    return text.pick(_whole_words(text, _SYNONYMS), rng)


def colloquial(text: Text, rng: Random) -> str | None:
    """Use a spoken form or particle; if there is none, open the way people do aloud."""
    spoken = [*_whole_words(text, _SPOKEN), *_particles(text)]
    return text.pick(spoken, rng) or text.pick(_spoken_openings(text), rng)


def _whole_words(text: Text, table: PhraseTable) -> list[Replacement]:
    return [each for each in table.replacements(text) if are_whole_words(text, *each[:2])]


def _particles(text: Text) -> Iterator[Replacement]:
    for start, sentence in text.sentences:
        asked = _LAST_CLAUSE_ASKS.search(sentence)
        is_direct = not _SPOKEN_START.match(sentence) and not _COMMAND.match(sentence)
        if asked and sentence[-1] not in "。！" and is_direct and "吗" not in sentence:
            yield start + asked.end(), start + asked.end(), "啊"
        is_order = _COMMAND.match(sentence) and words_of(sentence)[0].tag[0] in "vp"
        if is_order and not re.search("^.{0,3}我|的.*是", sentence) and not is_question(sentence):
            yield start, start, "帮我"


def _spoken_openings(text: Text) -> Iterator[Replacement]:
    for start, sentence in text.sentences[:1]:
        is_chat = len(sentence) < 30 and not re.search("[。，]", sentence)
        is_spoken = is_chat or _SPOKEN_START.match(sentence) or is_question(sentence)
        if is_spoken and len(sentence) > 3:
            yield from ((start, start, opener) for opener in _OPENERS)
