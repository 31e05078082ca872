"""Move a phrase of time or place round the subject or the verb."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.chinese.clauses import (
    DATE,
    LINKS,
    PRONOUN,
    THIRD_PERSON,
    clause_of,
    clauses_of,
    comma_of,
    is_predicate,
    join,
    unlink,
)
from morphtrace_evals.metamorphic.operators.chinese.lexicon import words_of
from morphtrace_evals.text.questions import is_question

_TIME = re.compile(rf"(?:[在于当] ?)?({DATE}|.{{2,}}(?:[之以]?[后前]|期间|时期|时|时候))")
_SETTING = re.compile(
    rf"在.+[中里下内上]|[从自].+(?:起|开始|以来)|在.+(?:方面|领域|时代)"
    r"|与.+相比|(?:直[到至]|一直到|截至).{2,12}"
    rf"|多年来|近年来|从?{DATE} ?[至到].+[年月日]间?|(?:为了|作为|通过|经过).+"
    r"|后来|随后|最初|目前|现在|最终|如今|当时|此后|之后|同年|次年|今天|昨天|通常"
)
_WHEN = (
    r"(?:今天|明天|昨天|后天|今晚|昨晚|现在|刚才|最近|[上下这本]个?(?:周末?|月)[一二三四五六日]?)"
    r"(?:[上下]午|[早晚]上)?"
)
_WHO_AND_WHEN = re.compile(
    rf"(我们?|你)({_WHEN})(?=[有要想能会在去还就没])|({_WHEN})(我们?|你)(?=[有要想能会在去还就没])"
)
_DATING = rf"[于在] ?({DATE}) ?(?![ 的至到和与及、前后之以间期初底末\d春夏秋冬上下中晚早左时])"
_ADVERB = "目前|现在|如今|后来|最初|起初|随后|最终|当时|近期|最近|通常|有时|此后|同年|次年"
_LINK = "但是|但|而且|而|不过|因为|因此|所以|然后"
_DATED = "成立|出生|建立|创立|创建|创办|建成|建造|发行|出版|发布|发表|开始|结束|逝世|诞生|发生|举行"
_NOT_IN_PLACE = r"[并是在于为和与了过着]|[之以][前后]|期间|\d ?[年月岁]"
_PLACE = rf"((?:(?!{_NOT_IN_PLACE}).){{2,30}}(?<![时后前中下上里间的式]))"
# Each pair is one phrase before its verb and behind it. Both end the clause.
_ROUND_THE_VERB = [
    (re.compile(f"{pattern} ?$"), template)
    for pattern, template in (
        (rf"(?<![是将约早直划计定])[于在]( ?{DATE}) ?({_DATED})", r"\2于\1"),
        (rf"({_DATED})[于在]( ?{DATE})", r"于\2\1"),
        (rf"(出生|居住|定居|就读|任教|任职|逝世)[于在]{_PLACE}(?<!家[庭族])(?<!世家)", r"在\2\1"),
        (rf"(?<![现正所存])在{_PLACE}(出生|生活|居住|定居)", r"\2在\1"),
        (rf"(?<![现正所存])在{_PLACE}(就读|任教|任职|效力)", r"\2于\1"),
        (rf"(?<![因作成认称盟中])为{_PLACE}效力", r"效力于\1"),
        (rf"效力于{_PLACE}", r"为\1效力"),
        (rf"(?<!自)从{_PLACE}毕业", r"毕业于\1"),
        (rf"毕业于{_PLACE}", r"从\1毕业"),
    )
]


def subject_first(sentence: str) -> Iterator[str]:
    """毕业后，他去了上海 → 他在毕业后去了上海."""
    parts = clauses_of(sentence)
    if len(parts) < 2 or not (main := clause_of(parts[1])) or LINKS.search(parts[0] + parts[1]):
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
    is_same = main.subject in opening or "它" in opening or opening.startswith("在于")
    if (THIRD_PERSON.search(main.subject) and has_person) or is_same:
        return
    is_clumsy = (
        main.subject in ("这", "那")
        or main.subject[0] == "一"
        or re.match("[在于有]|没有" if moved[0] in "在于" else "有|没有", main.predicate)
        or (main.predicate[0] == "是" and len(opening) > 5)
        or opening[0] == "有"
    )
    if is_clumsy or len(main.predicate) < 3 or is_question(sentence):
        return
    is_long = len(moved) > 16 and not re.fullmatch(f"在? ?{DATE}", moved)
    pause = comma if is_long or opening.startswith(("为了", "作为", "与")) else ""
    yield comma.join([join(main.subject.strip(), moved + pause, main.predicate), *parts[2:]])


def setting_first(sentence: str) -> Iterator[str]:
    """他于 1990 年加入公司 → 1990 年，他加入公司."""
    parts = clauses_of(sentence)
    if not parts or not (first := clause_of(parts[0])):
        return
    found = re.match(
        rf"{_DATING}|(在[^是]{{2,16}}?(?:[之以]后|期间|时(?![间代期尚候])))(?!的)",
        first.predicate,
    )
    if not found or len(rest := first.predicate[found.end() :]) < 2:
        return
    # In 在 2013 年播出的剧集中, the date belongs to the noun.
    is_modifier = re.match("[^了于在为是]{1,8}的", rest) or (
        found[0][0] == "在" and not is_predicate(rest)
    )
    if (
        is_modifier
        or re.search(f"并且?[于在] ?{DATE}", rest)
        or is_question(first.subject + found[0])
    ):
        return
    # At the front, the time would also cover a later clause that has none of its own.
    has_own_time = re.compile(
        rf"{DATE}|岁时|^(?:但|而|并在.*[时后]|后|随后|之后|现|目前|是|当时|成为|担任|这|以|直到|享年)"
        r"|^(?:从而|旨在|即|比|包括|造成|作为|其中|为.+之[子女]|[他她它]是|[他她]的[父母]|该.{1,3}是)"
    )
    if len(parts) == 1 or has_own_time.search(parts[1]):
        yield comma_of(sentence).join(
            [found[1] or found[2], join(first.subject.strip(), rest), *parts[1:]]
        )


def last_date_first(sentence: str) -> Iterator[str]:
    """…，女儿于 1788 年出嫁 → …，1788 年女儿出嫁. In the last clause it can cover no other."""
    *before, last = clauses_of(sentence) or [""]
    link, rest = unlink(_LINK, last)
    clause = clause_of(rest) if before else None
    if clause and (found := re.match(_DATING, clause.predicate)):
        predicate = clause.predicate[found.end() :]
        if len(predicate) > 3 and is_predicate(predicate) and not is_question(sentence):
            moved = link + join(found[1], clause.subject.strip(), predicate)
            yield sentence.removesuffix(last) + moved


def who_and_when(sentence: str) -> Iterator[str]:
    """我明天有会吗 → 明天我有会吗."""
    if (found := _WHO_AND_WHEN.match(sentence)) and "的" not in sentence[found.end() :][:4]:
        first, second = filter(None, found.groups())
        yield second + first + sentence[found.end() :]


def round_the_verb(sentence: str) -> Iterator[str]:
    """公司于 1990 年成立 ↔ 公司成立于 1990 年. This needs no subject to be found."""
    for part in clauses_of(sentence):
        for pattern, template in _ROUND_THE_VERB:
            found = pattern.search(part)
            if (
                not found
                or is_question(sentence)
                or re.search("[不没未被]|由.*在", part[: found.start()])
            ):
                continue
            # In 居住在上海的人, the verb and its place only describe 人.
            is_relative = not re.match("[于在为从]", found[0]) and "的" in found[0]
            if not is_relative and not any(map(_has_verb, found.groups())):
                moved = part[: found.start()] + found.expand(template).strip()
                yield sentence.replace(part, moved, 1)


def _has_verb(phrase: str) -> bool:
    return len(phrase) > 2 and any(w.tag == "v" and len(w.text) > 1 for w in words_of(phrase))


def round_the_subject(sentence: str) -> Iterator[str]:
    """但后来他搬走了 ↔ 但他后来搬走了, in any clause."""
    for at, part in enumerate(clauses_of(sentence)):
        link, rest = unlink(_LINK, part)
        adverb, rest = unlink(f"(?:{_ADVERB})(?![的候])", rest)
        clause = clause_of(rest)
        if not clause or re.match("[最每所有任许很大几一两三四五六七八九十半]", clause.subject):
            continue
        subject = clause.subject.strip()
        # In 最终获批的方案, the adverb belongs to the subject.
        is_bare = "的" not in subject and not re.match("[在于]", clause.predicate)
        if adverb and (PRONOUN.fullmatch(subject) or is_bare):
            moved = subject + adverb + clause.predicate
        elif not adverb and (found := re.match(f"(?:{_ADVERB})(?![的候])", clause.predicate)):
            predicate = clause.predicate[found.end() :]
            is_general = found[0] in ("通常", "有时") and re.match("被|是", predicate)
            is_order = predicate.startswith(("为", "把", "给", "帮", "请"))
            if not is_predicate(predicate.strip()) or (at and not link) or is_general or is_order:
                continue
            moved = found[0] + join(subject, predicate)
        else:
            continue
        yield sentence.replace(part, link + moved, 1)
