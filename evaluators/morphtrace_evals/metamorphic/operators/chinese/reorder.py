"""Move a clause, or a phrase of time or place, where that cannot change what is said."""

import re
from collections.abc import Iterator
from random import Random

from morphtrace_evals.metamorphic.operators.chinese.clauses import (
    DATE,
    LEANING,
    REPORTS,
    THIRD_PERSON,
    Clause,
    clause_of,
    clauses_of,
    comma_of,
    is_predicate,
)
from morphtrace_evals.metamorphic.operators.chinese.lexicon import words_of
from morphtrace_evals.metamorphic.operators.chinese.openings import predicate_first
from morphtrace_evals.metamorphic.operators.rewrites import rewrites, split_ending
from morphtrace_evals.metamorphic.operators.text import Replacement, Text
from morphtrace_evals.text.questions import is_question

_TIME = re.compile(rf"(?:[在于当] ?)?({DATE}|.{{2,}}(?:[之以]?[后前]|期间|时期|时|时候))")
_SETTING = re.compile(
    rf"在.+[中里下内上]|[从自].+(?:起|开始|以来)|在.+(?:方面|领域|时代)"
    rf"|多年来|近年来|从?{DATE} ?[至到].+[年月日]间?|(?:为了|作为|通过|经过).+"
    r"|后来|随后|最初|目前|现在|最终|如今|当时|此后|之后|同年|次年|今天|昨天|通常"
)
_LINKS = re.compile(
    r"因为|由于|如果|虽然|尽管|但|所以|因此|而且|不仅|只要|只有|除非|即使|无论|然而"
)
_FACT = re.compile(
    r"(?:也|还|并且?)?(?:是(?!因为|为了|由于)|位于|坐落|地处|属于|隶属|来自"
    r"|(?:出生|生|成立|建立|创立|创建|始建|建|毕业"
    rf"|发行|出版|发布|分布|原产)[于在]|由(?!于).+"
    rf"|[于在] ?{DATE}.{{0,12}}(?:成立|出生|发行|出版|上映|建成|发布)$)"
)
_ATTRIBUTE = re.compile(
    r"(?:并且?)?(?:拥有|具有|共有|总部"
    r"|面积|人口|全长|海拔|距|毗邻|靠近|用于|以.+(?:闻名|著称)|现居|居住|担任|效力)"
)
_WHEN = (
    r"(?:今天|明天|昨天|后天|今晚|昨晚|现在|刚才|最近|[上下这本]个?(?:周末?|月)[一二三四五六日]?)"
    r"(?:[上下]午|[早晚]上)?"
)
_WHO_AND_WHEN = re.compile(
    rf"(我们?|你)({_WHEN})(?=[有要想能会在去还就没])|({_WHEN})(我们?|你)(?=[有要想能会在去还就没])"
)


def reorder(text: Text, rng: Random) -> str | None:
    rules = (
        _subject_first,
        _setting_first,
        _linked_clauses,
        _two_facts,
        _parallel,
        predicate_first,
        _who_and_when,
    )
    return text.pick([*rewrites(text, rules), *_request_first(text)], rng)


def _join(*parts: str) -> str:
    """Join parts, with a space where two figures or Latin words would run together."""
    joined = parts[0]
    for part in parts[1:]:
        run_together = (joined[-1:] + part[:1]).isascii() and joined[-1:].isalnum()
        joined += " " * run_together + part
    return joined


def _subject_first(sentence: str) -> Iterator[str]:
    """毕业后，他去了上海 → 他在毕业后去了上海."""
    parts = clauses_of(sentence)
    if len(parts) < 2 or not (main := clause_of(parts[1])) or _LINKS.search(parts[0] + parts[1]):
        return
    opening, comma = parts[0], comma_of(sentence)
    if _SETTING.fullmatch(opening) or (
        re.fullmatch(".{0,3}[后前时]", opening) and opening[0] in "不几多那两三"
    ):
        moved = opening
    elif (time := _TIME.fullmatch(opening)) and not re.match(
        "[与自从直到截随但而然早就大约继甚]", opening
    ):
        is_event = "了" in opening or re.match("[从在]", time[1])
        moved = (
            opening
            if is_event and opening[0] != "当"
            else "在" + " " * (time[1][0].isdigit() and " " in time[1]) + time[1]
        )
    else:
        return
    # After 他, a name or a second 他 would be someone else.
    has_person = re.search("[他她·]", opening) or clause_of(re.sub("^[在当]", "", opening))
    if (THIRD_PERSON.search(main.subject) and has_person) or main.subject in opening:
        return
    is_clumsy = (
        main.subject in ("这", "那")
        or main.subject[0] == "一"
        or re.match("[在于有]|没有", main.predicate)
        or opening[0] == "有"
    )
    if is_clumsy or len(main.predicate) < 5 or is_question(sentence):
        return
    is_long = len(moved) > 16 and not re.fullmatch(f"在? ?{DATE}", moved)
    pause = comma if is_long or opening.startswith(("为了", "作为")) else ""
    yield comma.join([_join(main.subject.strip(), moved + pause, main.predicate), *parts[2:]])


def _setting_first(sentence: str) -> Iterator[str]:
    """他于 1990 年加入公司 → 1990 年，他加入公司."""
    parts = clauses_of(sentence)
    if not parts or not (first := clause_of(parts[0])):
        return
    found = re.match(
        rf"[于在] ?({DATE}) ?(?![的至到和与及、前后之以间期初底末\d春夏秋冬上下中晚早左时])"
        rf"|(在[^是]{{2,16}}?(?:[之以]后|期间|时(?![间代期尚候])))(?!的)",
        first.predicate,
    )
    if not found or len(rest := first.predicate[found.end() :]) < 4:
        return
    # In 在 2013 年播出的剧集中, the date belongs to the noun.
    is_modifier = re.match("[^了于在为是]{1,8}的", rest) or (
        found[0][0] == "在" and not is_predicate(rest)
    )
    if is_modifier or is_question(first.subject + found[0]):
        return
    # At the front, the time would also cover a later clause that has none of its own.
    has_own_time = re.compile(
        rf"{DATE}|岁时|^(?:但|而|并在.*[时后]|后|随后|之后|现|目前|是|当时|成为|担任|这|以|直到|享年)"
    )
    if len(parts) == 1 or has_own_time.search(parts[1]):
        yield comma_of(sentence).join(
            [found[1] or found[2], _join(first.subject.strip(), rest), *parts[1:]]
        )


def _linked_clauses(sentence: str) -> Iterator[str]:
    """因为下雨，所以比赛取消了 → 比赛取消了，因为下雨."""
    parts = clauses_of(sentence)
    if len(parts) != 2 or REPORTS.search(parts[0]):
        return
    comma = comma_of(sentence)
    left_link, left = _unlink("因为|由于|虽然|尽管|如果|要是|假如", parts[0])
    if left_link == "由于" and not clause_of(left):
        return
    right_link, right = _unlink(
        "所以|因此|但是|但|可是|不过|然而|那么|因为|尽管|虽然|以便|而(?![且是不非后])", parts[1]
    )
    if _LINKS.search(left + right) or min(len(left), len(right)) < 3:
        return
    if left_link in ("如果", "要是", "假如"):
        if (
            re.search("[我你请吗]|怎么", right)
            and not LEANING.search(right)
            and not THIRD_PERSON.search(right)
        ):
            yield f"{right}{comma}{left_link}{left.removesuffix('的话')}的话"
    elif is_question(sentence):
        return
    elif left_link in ("因为", "由于") or (not left_link and right_link in ("所以", "因此")):
        yield from _second_first(left, right, f"{comma}因为")
    elif left_link or right_link in ("但是", "但", "可是", "不过", "然而"):
        yield from _second_first(left, right, f"{comma}尽管")
    elif right_link == "而" and (second := clause_of(right)) and second.subject.strip() not in left:
        yield from _second_first(
            left,
            right.replace("则", "", 1) if re.search("(?<![规原准法否])则", right) else right,
            f"{comma}而",
        )
    elif (
        right_link in ("因为", "尽管", "虽然", "以便")
        and _can_lead(right, left)
        and clause_of(left)
    ):
        opening, link = {"因为": ("因为", "所以"), "以便": ("为了", "")}.get(
            right_link, (right_link, "但")
        )
        yield f"{opening}{right}{comma}{link}{left}"


def _unlink(links: str, clause: str) -> tuple[str, str]:
    found = re.match(links, clause)
    return (found[0], clause[found.end() :].strip()) if found else ("", clause)


def _can_lead(clause: str, other: str) -> bool:
    pointing = set(THIRD_PERSON.findall(clause))
    return not LEANING.search(clause.replace("还没", "")) and pointing <= set(other[:1])


def _second_first(left: str, right: str, joint: str) -> Iterator[str]:
    first, second = clause_of(left), clause_of(right)
    is_contrast = joint.endswith("而")
    if second and _can_lead(right, left):
        if first or not is_contrast:
            yield right + joint + left
    elif first and second and _is_same_person(first, second):
        if _can_lead(second.predicate, right):
            yield _join(first.subject, second.predicate) + joint + second.subject + first.predicate
    elif first and is_predicate(right) and not is_contrast:
        has_own_topic = re.match("有|没有|在|由于|对|从", right)
        if _can_lead(right, left) and not has_own_topic:
            yield _join(first.subject, right) + joint + first.predicate


def _is_same_person(first: Clause, second: Clause) -> bool:
    """Tell whether the second clause's 他 or 她 has only the first one's subject to stand for."""
    is_person, has_rival = (any(w.tag.startswith("nr") for w in words_of(part)) for part in first)
    is_alone = not has_rival and not THIRD_PERSON.search("".join(first))
    return second.subject in ("他", "她") and is_person and is_alone and "的" not in first.subject


def _two_facts(sentence: str) -> Iterator[str]:
    """它是一个小镇，位于河边 → 它位于河边，是一个小镇."""
    parts = clauses_of(sentence)
    if len(parts) < 2 or not (first := clause_of(parts[0])) or _LINKS.search(sentence):
        return
    if len(parts) > 2 and (not _FACT.match(parts[2]) or parts[2][0] in "由是"):
        return
    link, second = _unlink("并且|并(?![不没未非])|也|还|同时", parts[1])
    if (
        not second
        or ("是" not in second[:1] and link in ("也", "还"))
        or LEANING.search(second)
        or LEANING.match(first.predicate)
        or not _can_lead(second, first.subject)
    ):
        return
    are_facts = _FACT.match(first.predicate) and (_FACT.match(second) or _ATTRIBUTE.match(second))
    if link in ("也", "还") and first.predicate[0] != "是":
        return
    verb = words_of(first.predicate)[0]
    is_parallel = link and second.startswith(verb.text) and not re.search(DATE, sentence)
    if are_facts or is_parallel:
        yield comma_of(sentence).join(
            [_join(first.subject, second), link + first.predicate, *parts[2:]]
        )


def _parallel(sentence: str) -> Iterator[str]:
    """卖家承担运费，买家承担税费 → 买家承担税费，卖家承担运费."""
    parts = clauses_of(sentence)
    if (
        len(parts) != 2
        or _LINKS.search(sentence)
        or REPORTS.search(sentence)
        or is_question(sentence)
    ):
        return
    first, second = clause_of(parts[0]), clause_of(parts[1])
    if first and second and _can_lead(parts[1], parts[0]) and first.subject[0] not in "该这他她它":
        verbs = {words_of(clause.predicate)[0].text for clause in (first, second)}
        verb = words_of(first.predicate)[0]
        if len(verbs) == 1 and (verb.tag == "v" or verb.text == "由"):
            yield parts[1] + comma_of(sentence) + parts[0]


def _who_and_when(sentence: str) -> Iterator[str]:
    """我明天有会吗 → 明天我有会吗."""
    if (found := _WHO_AND_WHEN.match(sentence)) and "的" not in sentence[found.end() :][:4]:
        first, second = filter(None, found.groups())
        yield second + first + sentence[found.end() :]


def _request_first(text: Text) -> Iterator[Replacement]:
    """我的卡丢了，怎么挂失？ → 怎么挂失？我的卡丢了。"""
    if not 0 < len(text.sentences) <= 3:
        return
    begin, (start, last) = text.sentences[0][0], text.sentences[-1]
    body, ending = split_ending(last)
    parts = clauses_of(body)
    if not parts or (len(parts) == 1 and len(text.sentences) == 1):
        return
    ask = parts[-1]
    account = text[begin : start + body.rindex(ask)].rstrip("，, ")
    is_request = re.match("请|麻烦|帮我|能不能|可以", ask) or (
        is_question(ask + ending) and ending != "。"
    )
    is_told = re.search("了|没|不|还|已经|一直|^我", account) and len(account) > 3
    is_hanging = re.search(
        r"^[在当从自对根按关]|如果|要是|假如|因为|由于|虽然|尽管|为了|除了|请问|你好|您好|还是"
        r"|(?:[后前时中]|的话|知道|问)(?:，|$)",
        account,
    )
    stands_alone = len(ask) > 2 and not LEANING.search(ask) and not THIRD_PERSON.search(ask)
    goes_on = _LINKS.match(ask) or re.match("[是对好行]吗|[是对]不[是对]|并|而|或", ask)
    if (
        is_request
        and is_told
        and stands_alone
        and not (is_hanging or goes_on or is_question(account))
    ):
        closed = account + "。" * (bool(ending) and not split_ending(account)[1])
        yield begin, start + len(last), ask + (ending or comma_of(body)) + closed
