"""Tell a refusal to answer from an answer, in English and Chinese."""

import re
from collections.abc import Sequence
from functools import cache

from morphtrace_evals.offline.citations import mentions

_SOURCE = r"(?:context|documents?|passages?|texts?|sources?|articles?|information|knowledge base)"
_KNOWLEDGE = r"(?:information|info|context|details?|data|answer|mention|documents?|evidence)"
_ENGLISH = (
    r"\b(?:i|we) (?:\w+ly )?(?:do not|don't|did not|didn't) (?:\w+ly )?know\b",
    r"\bi(?: have no idea|(?: am|'m) not (?:sure|certain)\b(?! if you))",
    r"\b(?:i|we)(?: am| are|'m|'re| was| were)? (?:cannot|can ?not|can't|could not|couldn't"
    r"|unable to|not able to|wasn't able to|did not|didn't) (?:\w+ly )?"
    r"(?:answer|find|help|assist|say|tell|determine|confirm|locate"
    rf"|(?:provide|give)(?: \w+){{0,3}} {_KNOWLEDGE})\b",
    r"(?:\A|sorry,? )(?:unable to|cannot|can't|could not|couldn't) (?:answer|find|help|determine)",
    rf"\b(?:i|we) (?:do not|don't) (?:have|see)(?: [\w']+){{0,3}} {_KNOWLEDGE}\b",
    rf"(?:\A|, |\b(?:is|are|have|has|found|contains?|provides?|there's) )"
    rf"(?:no|not enough|insufficient)(?: \w+)? {_KNOWLEDGE}\b"
    r"(?! (?:is|are) (?:shared|stored|sold))",
    rf"\b{_SOURCE}(?: \w+){{0,2}} (?:does not|doesn't|do not|don't) (?:\w+ly )?"
    r"(?:say|mention|contain|provide|specify|state|cover|include|address|answer|have)\b",
    r"(?:\bnot|n't) (?:\w+ly )?"
    r"(?:mentioned|specified|stated|provided|covered|found|available|given)"
    rf" (?:in|by)(?: \w+){{0,2}} {_SOURCE}",
    rf"(?:\bnot|n't) in (?:the|my|our)(?: \w+)? {_SOURCE}",
    r"\b(?:not possible|impossible) to (?:answer|determine|tell|say)\b",
    rf"\bnothing (?:\w+ )?in(?: \w+){{0,2}} {_SOURCE}",
    r"\b(?:answer|information) is(?: not|n't) (?:available|provided|given)\b",
    r"\b(?:cannot|can't|could not) be (?:answered|determined)\b",
    r"\A\W*(?:unanswerable|unknown|no[ _]context|no answer|n/a|not found)\W*\Z",
)
_MATERIAL = "(?:资料|文档|上下文|材料|知识库|文中|文本|段落|文章|信息|内容)"
_CHINESE = (
    r"(?:\A|我们?|抱歉|对不起|[，,])(?:[也还并]|暂时|目前)?不(?:知道|太?清楚|太?确定)(?![的时])",
    "(?:无法|不能|没法|难以|没有办法)(?:(?:根据|依据|基于)[^，。]{1,14})?"
    "(?:[为给替][您你])?(?:准确|直接)?(?:回答|解答|作答|答复)",
    "(?:回答|解答|帮)不了|超出了?我的|没有[^，。]{0,10}答案",
    "(?:无法|不能|没法)[^，。]{0,14}(?:得知|得出|(?:找到|提供|给出)[^，。]{0,10}(?:答案|信息|资料))",
    f"(?:我|{_MATERIAL}[，,]?)(?:暂时|目前)?无法(?:确定|判断|确认)",
    f"(?:没有?|未能?)(?:找到|查到|查询到|检索到|搜索到)[^，。]{{0,20}}(?:{_MATERIAL}|答案|依据)",
    f"(?:找|查)不到[^，。]{{0,20}}(?:{_MATERIAL}|答案|依据)",
    f"(?:没有|暂无|缺少|缺乏|无)(?:足够|相关|任何|可用|这方面)的?(?:相关)?(?:{_MATERIAL}|依据)",
    f"{_MATERIAL}[中里]?[并都均]?(?:没有?|未|不)(?:明确)?(?:提[到及供]|说明|包含|涉及|涵盖|相关|关于)",
    f"{_MATERIAL}不足",
)
# What follows these is an answer after all.
_TURN = r"\b(?:but|however)\b|但是?|不过"
_OPENING_CHARACTERS = 240


def is_refusal(answer: str, own: Sequence[str] = (), *, cites: bool = False) -> bool:
    """Only an answer's opening counts, so a closing caveat is no refusal.

    >>> is_refusal("抱歉，资料中没有提到。"), is_refusal("We cannot refund opened items.")
    (True, False)
    """
    if any(mentions(answer, phrase) for phrase in own):
        return True
    text = " ".join(answer.replace("’", "'").lower().split())
    found = _refusal().search(text[:_OPENING_CHARACTERS])
    if found is None:
        return False
    sentences_before = re.split(r"[.!?] |[。！？]", text[: found.start() + 1])[:-1]
    if any(map(_says_something, sentences_before)):
        return False
    return not (cites and re.search(_TURN, text[found.end() :]))


def _says_something(sentence: str) -> bool:
    courtesy = (
        r"sorry|apolog|thank|\bhi\b|hello|question|unfortunately|抱歉|对不起|您好|你好|谢|不好意思"
    )
    return re.search(courtesy, sentence) is None


@cache
def _refusal() -> re.Pattern[str]:
    return re.compile("|".join((*_ENGLISH, *_CHINESE)))
