"""Move an adverb or a phrase within its clause."""

import re
from collections.abc import Iterator, Sequence

from morphtrace_evals.metamorphic.operators.chinese.clauses import (
    DATE,
    PRONOUN,
    can_lead,
    clause_of,
    clauses_of,
    comma_of,
    is_noun_phrase,
    is_predicate,
    join,
    unlink,
)
from morphtrace_evals.metamorphic.operators.chinese.lexicon import words_of
from morphtrace_evals.metamorphic.operators.chinese.settings import DATING, LINK
from morphtrace_evals.metamorphic.operators.chinese.tagging import (
    NAME,
    Token,
    are_nominal,
    tokens_of,
)
from morphtrace_evals.text.questions import is_question

_WHEN = (
    r"(?:今天|明天|昨天|后天|今晚|昨晚|现在|刚才|最近|[上下这本]个?(?:周末?|月)[一二三四五六日]?)"
    r"(?:[上下]午|[早晚]上)?"
)
_WHO_AND_WHEN = re.compile(
    rf"(我们?|你)({_WHEN})(?=[有要想能会在去还就没])|({_WHEN})(我们?|你)(?=[有要想能会在去还就没])"
)
_ADVERB = (
    "目前|现在|如今|后来|最初|起初|随后|最终|当时|近期|最近|通常|有时|此后|同年|次年"
    "|至今|那时|过去|近年来|显然|实际上|事实上|其实|也许|或许|据说"
)
_CLOSED = "在[^是了在]{2,12}?(?:[之以]后|之前|期间|情况下|过程中|方面)"
_MAY_MOVE = re.compile(rf"{_ADVERB}|^.{{0,2}}(?:[在于]|\d|退[休役]后|毕业后|因此)")
_MEANS = re.compile("(可以?|通常|会|经常)?((?:使用|利用|采用)了?[^来并不]{2,})来([^并]{3,})")
_DATED = (
    "成立|出生|建立|创立|创建|创办|建成|建造|发行|出版|发布|发表|开始|结束|逝世|诞生|发生|举行"
    "|首播|首演|落成|竣工|完工|完成|录制|拍摄|创作|签署|开业|修建|形成|颁布|开通|出台"
)
_MAY_GO_ROUND = re.compile(f"{_DATED}|定居|居住|就读|任[教职]|生[活长]|栖息|效力|毕业")
_NOT_IN_PLACE = r"[并是在于为和与了过着]|一样|[之以][前后]|期间|\d ?[年月岁]|世纪|年代|时[期代]"
_PLACE = rf"((?:(?!{_NOT_IN_PLACE}).){{2,30}}(?<![时后前中下上里间的式]))"
# Each pair is one phrase before its verb and behind it. Both end the clause.
_ROUND_THE_VERB = [
    (re.compile(f"{pattern} ?$"), template)
    for pattern, template in (
        (rf"(?<![是将约早直划计定])[于在]( ?{DATE}) ?(?!举行)({_DATED})", r"\2于\1"),
        (rf"({_DATED})[于在]( ?{DATE})", r"于\2\1"),
        (
            rf"(出生|诞生|居住|定居|就读|任教|任职|逝世|成立|生活|生长|栖息|拍摄"
            rf"|录制)[于在]{_PLACE}(?<!家[庭族])(?<!世家)",
            r"在\2\1",
        ),
        (rf"(?<![现正所存])在{_PLACE}(出生|生活|居住|定居|生长|栖息|发生)", r"\2在\1"),
        (rf"(?<![现正所存])在{_PLACE}(就读|任教|任职|效力|成立|逝世)", r"\2于\1"),
        (rf"(?<![因作成认称盟中])为{_PLACE}效力", r"效力于\1"),
        (rf"效力于{_PLACE}", r"为\1效力"),
        (rf"(?<!自)从{_PLACE}毕业", r"毕业于\1"),
        (rf"毕业于{_PLACE}", r"从\1毕业"),
    )
]


def means_first(sentence: str) -> Iterator[str]:
    """…，系统使用指纹来识别用户 → …，为了识别用户，系统使用指纹. Only in the last clause."""
    *_, last = clauses_of(sentence) or [""]
    link, rest = unlink(LINK, last)
    clause = clause_of(rest) if "来" in rest else None
    if clause and (found := _MEANS.fullmatch(clause.predicate)) and not is_question(sentence):
        modal, means, end = found.groups("")
        if is_predicate(end) and can_lead(end, "") and "的" not in end[-1]:
            moved = f"为了{end}{comma_of(sentence)}{clause.subject}{modal}{means}"
            yield sentence.removesuffix(last) + link + moved


def swap_phrases(sentence: str) -> Iterator[str]:
    """它于 1990 年由安娜设计 ↔ 它由安娜于 1990 年设计."""
    for part in clauses_of(sentence) if "年" in sentence or "月" in sentence else ():
        for date in re.finditer(DATING, part):
            before, after = part[: date.start()], part[date.end() :]
            party = re.search("(?<![理自缘])[由被](?!于).+$", before)
            if party and _is_party(tokens_of(party[0])[1:]) and is_predicate(after):
                moved = before[: party.start()] + date[0] + party[0].strip() + after
            elif (end := _party_end(after)) and not re.search("[由与]", before):
                moved = before + after[:end] + date[0] + after[end:]
            else:
                continue
            yield sentence.replace(part, moved, 1)


def _is_party(tokens: Sequence[Token]) -> bool:
    return bool(tokens) and are_nominal(tokens) and (tokens[-1].tag[0] in "nx")


def _party_end(predicate: str) -> int:
    """Find the end of the 由…, 被… or 与… that opens a predicate, or return 0."""
    tokens = tokens_of(predicate)
    if tokens and tokens[0].text in ("由", "被", "与"):
        at = next(
            (at for at, each in enumerate(tokens) if at and each.part not in ("noun", "的")), 0
        )
        is_last = all(token.part == "noun" for token in tokens[at + 1 :]) or tokens[at].text == "在"
        if at and is_last and _is_party(tokens[1:at]):
            return tokens[at].start
    return 0


def who_and_when(sentence: str) -> Iterator[str]:
    """我明天有会吗 → 明天我有会吗."""
    if (found := _WHO_AND_WHEN.match(sentence)) and "的" not in sentence[found.end() :][:4]:
        first, second = filter(None, found.groups())
        yield second + first + sentence[found.end() :]


def round_the_verb(sentence: str) -> Iterator[str]:
    """公司于 1990 年成立 ↔ 公司成立于 1990 年. This needs no subject to be found."""
    for part in clauses_of(sentence) if _MAY_GO_ROUND.search(sentence) else ():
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
        if not _MAY_MOVE.search(part):
            continue
        link, rest = unlink(LINK, part)
        adverb, rest = unlink(
            f"(?:{_ADVERB}|[在于] ?{DATE}|{DATE}|退[休役]后|毕业后|{_CLOSED})(?! ?[的候至到])", rest
        )
        is_wanted = adverb or link == "因此" or re.search(_ADVERB, rest)
        clause = clause_of(rest) if is_wanted else None
        if not clause or re.match("[最每所有任许很大几一两三四五六七八九十半近约]", clause.subject):
            continue
        subject = clause.subject.strip()
        # In 最终获批的方案, the adverb belongs to the subject.
        is_bare = not re.search("[的后]", subject) and not re.match("[在于]", clause.predicate)
        # So may a date: 1927 年议会选举.
        is_plain = is_bare and (not re.search(r"\d", adverb) or re.fullmatch(NAME, subject))
        if at and link == "因此" and not adverb and len(subject) < 12:
            yield sentence.replace(part, join(subject, link, clause.predicate), 1)
        is_plain = (
            is_plain
            and (is_noun_phrase(subject) or re.fullmatch(NAME, subject))
            and not subject[0].isdigit()
        )
        if adverb and (PRONOUN.fullmatch(subject) or is_plain or subject[0] == "该"):
            moved = join(subject, adverb, clause.predicate)
        elif not adverb and (found := re.match(f"(?:{_ADVERB})(?![的候])", clause.predicate)):
            predicate = clause.predicate[found.end() :]
            is_general = found[0] in ("通常", "有时") and re.match("被|是", predicate)
            is_order = predicate.startswith(("为", "把", "给", "帮", "请")) or subject[0] in "这那"
            is_bare_start = at and not link and found[0] not in ("后来", "随后", "目前", "现在")
            if not is_predicate(predicate.strip()) or is_bare_start or is_general or is_order:
                continue
            moved = found[0] + join(subject, predicate)
        else:
            continue
        yield sentence.replace(part, link + moved, 1)
