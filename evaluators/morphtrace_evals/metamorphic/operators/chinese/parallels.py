"""Swap two clauses that are built alike, which needs no subject to be found."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.chinese.clauses import (
    DATE,
    IN_SEQUENCE,
    LINKS,
    THIRD_PERSON,
    can_lead,
    clauses_of,
    comma_of,
    is_noun_phrase,
    join,
    leans,
    unlink,
    verb_of,
)
from morphtrace_evals.metamorphic.operators.chinese.tagging import tokens_of
from morphtrace_evals.text.questions import is_question

_DIRECTION_OR_DATE = re.compile(
    rf"([往向][东南西北]|[东南西北][面边部侧临接至邻])|([于在] ?{DATE})"
    rf"|(?<![于在\d] )(?<![于在\d])({DATE})"
)
_FRAMING = "在对为最"
_QUALITY = (
    "好|差|大|小|高|低|快|慢|贵|便宜|干净|脏|吵|安静|方便|不错|一般|可以|行|旧|陈旧|新|重|轻|薄|厚"
    "|漂亮|好看|舒服|舒适|丰富|简单|热情|实惠|合理|清晰|宽敞|满意|少|多|暗|亮|热|远|近|长|短"
)
_JUDGEMENT = re.compile(
    "([^，的了是我你他她它很太不也还都]{1,6}(?:的[^，的了是很太不也还都]{2,4})?)([也还都]?)"
    f"((?:很|太|非常|比较|挺|不太|特别|有点|十分|相当|不够|不|还)(?:{_QUALITY})[了的]?|不错|一般)"
)


def swap_echoed(sentence: str) -> Iterator[str]:
    """这条路往南通往海边，往北连接机场 → 这条路往北连接机场，往南通往海边."""
    parts = clauses_of(sentence)
    if len(parts) != 2 or (start := _echo_start(*parts)) is None or is_question(sentence):
        return
    topic, first = parts[0][:start], parts[0][start:]
    is_topic = all(token.part in ("noun", "的") or token.text == "还" for token in tokens_of(topic))
    if is_topic and not LINKS.search(sentence) and not topic.endswith("的"):
        yield join(topic, parts[1]) + comma_of(sentence) + first


def _echo_start(first: str, second: str) -> int | None:
    """Find where the first clause starts to run like the second."""
    if opening := _DIRECTION_OR_DATE.match(second):
        echoes = list(_DIRECTION_OR_DATE.finditer(first, 1))
        if len(echoes) != 1 or echoes[0].lastindex != opening.lastindex:
            return None
        start = echoes[0].start()
        # Two dated events are only swapped if they are the same deed.
        is_alike = opening.lastindex == 1 or verb_of(first[start:]) == verb_of(second)
        is_other = echoes[0][0] != opening[0]
        return start if is_alike and is_other and can_lead(second, first[:start]) else None
    # 喜欢书里的图，喜欢作者的文笔: the same words open both, or frame a different phrase.
    start = first.find(second[:3])
    if start < 0 and second[0] in _FRAMING and (start := first.find(second[0])) >= 0:
        verb = verb_of(second)
        is_framed = verb != second and verb_of(first[start:]) == verb
        start = start if is_framed and not re.search(DATE, first[start:][:8] + second[:8]) else -1
    if start < 0 or len(second) < 6 or not 0.5 < len(first[start:]) / len(second) < 2:
        return None
    rest = second[3:]
    is_step = IN_SEQUENCE.search(re.sub(rf"{DATE}|最后一次", "", first[start:] + second))
    is_pointing = leans(rest) or set(THIRD_PERSON.findall(rest)) - set(second[:3])
    is_whole = start == 0 or any(token.start == start for token in tokens_of(first))
    return start if is_whole and not is_step and not is_pointing else None


def swap_judgements(sentence: str) -> Iterator[str]:
    """房间很小，隔音也不好 → 隔音不好，房间也很小."""
    parts = clauses_of(sentence)
    if len(parts) != 2 or not (first := _JUDGEMENT.fullmatch(parts[0])):
        return
    link, right = unlink("而且|并且", parts[1])
    second = _JUDGEMENT.fullmatch(right)
    if second and not first[2] and all(_is_thing(each[1]) for each in (first, second)):
        yield f"{second[1]}{second[3]}{comma_of(sentence)}{link}{first[1]}{second[2]}{first[3]}"


def _is_thing(part: str) -> bool:
    return is_noun_phrase(part) and not leans(part) and not re.match("感觉|总[体的]|整体", part)
