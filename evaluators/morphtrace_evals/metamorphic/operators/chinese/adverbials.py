"""Move a phrase of time or place round the subject or the verb."""

import re
from collections.abc import Iterator, Sequence

from morphtrace_evals.metamorphic.operators.chinese.clauses import (
    AGE,
    DATE,
    LINKS,
    PRONOUN,
    REPORTS,
    THIRD_PERSON,
    can_lead,
    clause_of,
    clauses_of,
    comma_of,
    is_noun_phrase,
    is_predicate,
    is_someone,
    join,
    unlink,
    without_asides,
)
from morphtrace_evals.metamorphic.operators.chinese.lexicon import words_of
from morphtrace_evals.metamorphic.operators.chinese.tagging import NAME, Token, tokens_of
from morphtrace_evals.text.questions import is_question

_TIME = re.compile(rf"(?:[在于当] ?)?({DATE}|.{{2,}}(?:[之以]?[后前]|期间|时期|(?<!小)时|时候))")
_SETTING = re.compile(
    rf"在.+[中里下内上]|[从自].+(?:起|开始|以来)|在.+(?:方面|领域|时代)"
    rf"|与.+相比|(?:直[到至]|一直到|截至).{{2,12}}|到 ?{DATE}|到.+为止|在.+(?:地区|国家|辖区)"
    rf"|多年来|近年来|从?{DATE} ?[至到].+[年月日]间?|(?:为了|作为|通过|经过|借助|凭借|根据"
    rf"|按照|随着).+"
    r"|据.*(?:说|称|报道|估计)|与.+(?:相反|不同)"
    r"|除了.+外|对于.+(?<!来说)|从.+(?:来看|来说|上讲)|就?像.+一样"
    r"|后来|随后|最初|目前|现在|最终|如今|当时|此后|之后|同年|次年|今天|昨天|通常"
)
# Tagging is slow, so a clause is tagged only if it has what a rule would move.
_MAY_HOLD_SETTING = re.compile(r".(?:在.*[中后前间时刻期际面以仍]|\d ?[年月]|岁时|年轻时|小时候)")
_AFTERTHOUGHT = re.compile("[从自].*\\d.*(?:起|开始)|(?:就像|正如).+(?:一样|那样)")
_MAY_SET_SCENE = re.compile(f"[在当].*|.*[后前时]|{_SETTING.pattern}|{_TIME.pattern}")
_WHEN = (
    r"(?:今天|明天|昨天|后天|今晚|昨晚|现在|刚才|最近|[上下这本]个?(?:周末?|月)[一二三四五六日]?)"
    r"(?:[上下]午|[早晚]上)?"
)
_WHO_AND_WHEN = re.compile(
    rf"(我们?|你)({_WHEN})(?=[有要想能会在去还就没])|({_WHEN})(我们?|你)(?=[有要想能会在去还就没])"
)
_DATING = rf"[于在] ?({DATE}) ?(?![ 的至到和与及、前后之以间期初底末\d春夏秋冬上下中晚早左时])"
# At the front, a setting would also cover a later clause that has none of its own.
_OWN_TIME = re.compile(
    rf"{DATE}|岁时|^(?:并?在.*[时后]|后|并?随后|之后|现|目前|最[终近后]|当时|直到|一直|享年)"
)
_OWN_PLACE = re.compile("^(?:并且?|后来|随后)?在")
# These only describe the first clause, or tell what came of it.
_GOES_ON = re.compile(
    "但|而(?!且)|是|成为|担任|这|以|从而|旨在|即|比|包括|造成|导致|使得?|赢得|作为|其中|据称"
    "|特别是|为.+之[子女]|.{0,6}(?:马上|立即|随即)"
    "|[他她它]是|[他她]的[父母]|该.{1,3}是"
)
_ADVERB = (
    "目前|现在|如今|后来|最初|起初|随后|最终|当时|近期|最近|通常|有时|此后|同年|次年"
    "|至今|那时|过去|近年来|显然|实际上|事实上|其实|也许|或许|据说"
)
_CLOSED = "在[^是了在]{2,12}?(?:[之以]后|之前|期间|情况下|过程中|方面)"
_MAY_MOVE = re.compile(rf"{_ADVERB}|^.{{0,2}}(?:[在于]|\d|退[休役]后|毕业后|因此)")
_MEANS = re.compile("(可以?|通常|会|经常)?((?:使用|利用|采用)了?[^来并不]{2,})来([^并]{3,})")
_LINK = "但是|但|而且|而|不过|因为|因此|所以|然后"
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


def subject_first(sentence: str) -> Iterator[str]:
    """毕业后，他去了上海 → 他在毕业后去了上海."""
    parts = clauses_of(sentence)
    if len(parts) < 2 or not _MAY_SET_SCENE.fullmatch(parts[0]):
        return
    if LINKS.search(parts[0] + parts[1]) or not (main := clause_of(parts[1])):
        return
    opening, comma = parts[0], comma_of(sentence)
    if _is_own_clause(opening, main.subject) or re.match(DATE, main.predicate):
        return
    # 在他退休后，他… needs its subject only once.
    rest = opening[1:].removeprefix(main.subject)
    if opening[0] in "在当" and rest[:1] not in "的们和与":
        opening = opening[0] + rest
    if _SETTING.fullmatch(opening) or (
        re.fullmatch(".{0,3}[后前时]", opening) and opening[0] in "不几多那两三"
    ):
        moved = opening
    elif (time := _TIME.fullmatch(opening)) and not re.match(
        "[与自从直到截随但而然早就大约继甚被]", opening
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
    has_person = re.search("[他她·]|.和.+的", without_asides(opening)) or clause_of(
        re.sub("^[在当自]", "", opening)
    )
    is_same = (
        opening.lstrip("在当自 ").startswith(main.subject.strip())
        or "它" in opening
        or re.match("在于|[在当][^，]{1,8}在", opening)
    )
    is_owner = opening[1:2] + "的" == main.subject[:2]
    if (THIRD_PERSON.search(main.subject) and has_person and not is_owner) or is_same:
        return
    # Behind this subject, the setting would no longer cover a clause with another.
    if (
        parts[2:]
        and clause_of(parts[2])
        and not (_OWN_TIME.search(parts[2]) or _GOES_ON.match(parts[2]))
    ):
        return
    subject = main.subject.strip()
    is_clumsy = (
        subject in ("这", "那")
        or subject[0] == "一"
        or len(subject) > 20
        or re.match("没有|为 ?\\d", main.predicate)
        or (
            main.predicate[0] == "是"
            and len(opening) > 5
            and not re.match("[与从]|在.+[中上下面]$", opening)
        )
        # Behind a speaker, "according to…" would be the speaker's reason.
        or (opening[0] in "根据" and (len(opening) > 16 or REPORTS.search(main.predicate)))
        or opening[0] == "有"
        or (re.match("[在当]考虑", opening) and not PRONOUN.fullmatch(subject))
    )
    if is_clumsy or len(main.predicate) < 3 or is_question(sentence):
        return
    is_long = len(moved) > 16 and not re.fullmatch(f"在? ?{DATE}", moved)
    is_repeated = moved[0] in "在于" and main.predicate[0] in "在于"
    if (
        is_repeated
        and opening[-1] not in "下中"
        and re.match("[在于][^是了]{1,12}(?:时期|期间|[时后]|\\d ?[年月])", main.predicate)
    ):
        return
    if (
        all(token.part not in ("verb", "verbal") for token in tokens_of(main.predicate))
        and is_repeated
    ):
        return
    if is_repeated and re.fullmatch(f"在 ?{DATE}", moved):
        moved = f"于{moved[1:]}"
    is_apart = (
        is_long
        or (is_repeated and not re.fullmatch(f"于 ?{DATE}", moved))
        or re.match("为了|作为|对于|据...|[与根随除就像]|从.+[看说讲]$", opening)
    )
    yield comma.join([join(subject, moved + comma * bool(is_apart), main.predicate), *parts[2:]])


def _is_own_clause(opening: str, subject: str) -> bool:
    """Tell whether an opening has a subject that no 在 or 当 marks, or would gain a wrong one."""
    # 作为老店，它的价格… is said of the shop, not of its prices.
    if opening.startswith(("正当", "相信")) or (
        opening.startswith("作为") and re.search("的|^我$", subject)
    ):
        return True
    if opening.startswith("对于"):
        return any(token.part in ("coverb", "marker") for token in tokens_of(opening[2:]))
    if opening[0] not in "在当" and opening.endswith("时") and clause_of(opening):
        return len(opening) > 12
    # In 出门的时候，服务员会叫车, it is not the attendant who leaves.
    is_doer = PRONOUN.fullmatch(subject) or is_someone(subject)
    return opening.endswith("的时候") and not is_doer and not clause_of(opening.lstrip("在当"))


def afterthought_first(sentence: str) -> Iterator[str]:
    """运费会上调，从下个月开始 → 从下个月开始，运费会上调."""
    parts = clauses_of(sentence)
    if len(parts) != 2 or not _AFTERTHOUGHT.fullmatch(parts[1]) or not can_lead(parts[1], ""):
        return
    if clause_of(parts[0]) and not LINKS.search(sentence) and not REPORTS.search(parts[0]):
        yield parts[1] + comma_of(sentence) + parts[0]


def setting_first(sentence: str) -> Iterator[str]:
    """他于 1990 年加入公司 → 1990 年，他加入公司."""
    parts = clauses_of(sentence)
    if not parts or not _MAY_HOLD_SETTING.search(parts[0]) or is_question(sentence):
        return
    if not (first := clause_of(parts[0])) or first.subject in ("这", "那"):
        return
    setting, rest = _split_setting(first.predicate)
    if not setting or (len(rest) < 3 and not re.fullmatch(r"\D{4,}", first.subject)):
        return
    date = re.fullmatch(DATE, setting)
    following = list(parts[1:])
    if following:
        is_time = bool(date) or setting.endswith(("后", "前", "时", "间"))
        if not (_OWN_TIME if is_time else _OWN_PLACE).search(parts[1]) and not _goes_on(
            parts[1], is_time
        ):
            return
        if date:
            following[0] = re.sub(rf"^[于在] ?(?={DATE} ?[^之以期间的])", "", parts[1])
    moved = [setting, join(first.subject.strip(), rest), *following]
    yield comma_of(sentence).join(moved)


def _goes_on(clause: str, is_time: bool) -> bool:
    """Tell whether a setting of the first clause would be as much this one's, wherever it stood."""
    if _GOES_ON.match(clause):
        return True
    if own := clause_of(clause):
        is_about = own.subject[0] in "该其" and not re.search("[后曾现]|最终", clause)
        return is_about or re.match("是|位于|包[括含]|名为|为", own.predicate) is not None
    predicate = clause.removeprefix("并") if is_time else clause
    return is_predicate(predicate) and not re.match("[曾已将也还又]|.*[不没未]", predicate)


def _split_setting(predicate: str) -> tuple[str, str]:
    """Part a predicate from the date, time or place that opens it. That may be empty."""
    lead, predicate = unlink("[也还](?=[于在])", predicate)
    date = re.match(_DATING, predicate) or re.match(f"({DATE}|{AGE}) ?", predicate)
    if date and is_predicate(rest := predicate[date.end() :]) and rest[0] not in "就便才":
        setting = date[1]
    else:
        setting = _leading_setting(predicate)
        rest = predicate[len(setting) :].strip()
    if not setting or re.search("[何几]", setting):
        return "", predicate
    # In 在 2013 年播出的剧集中, the date belongs to the noun.
    is_modifier = re.match(
        "[^了于在为是]{1,8}的.{1,8}[中上里下内时]|.{1,3}的", rest
    ) or not is_predicate(rest)
    if len(rest) < 2 or is_modifier or re.search(f"并且?[于在] ?{DATE}", rest):
        return "", predicate
    return setting.strip(), lead + rest


def _leading_setting(predicate: str) -> str:
    """Return the 在… of time or place that opens a predicate, if more than a bare verb follows."""
    if not predicate.startswith("在") or (tokens := tokens_of(predicate))[0].text != "在":
        return ""
    for at, token in enumerate(tokens[2:], 2):
        before = tokens[at - 1]
        if token.part in ("noun", "的") or before.part == "的":
            continue
        if before.text in "便就才即":
            break
        is_closed = (
            re.search("(?:[中后前]|期间|时[刻期]|之际|方面|(?<![小同及])时)$", before.text)
            and before.tag != "ns"
        )
        is_event = token.text in ("以", "仍然") and before.tag[0] != "x"
        is_plain = all(each.part in ("noun", "的") for each in tokens[1:at])
        if token.part != "link" and (is_closed or (is_event and is_plain)):
            return "" if THIRD_PERSON.search(predicate[: token.start]) else predicate[: token.start]
        if token.part not in ("verbal", "verb"):
            break
    return ""


def means_first(sentence: str) -> Iterator[str]:
    """…，系统使用指纹来识别用户 → …，为了识别用户，系统使用指纹. Only in the last clause."""
    *_, last = clauses_of(sentence) or [""]
    link, rest = unlink(_LINK, last)
    clause = clause_of(rest) if "来" in rest else None
    if clause and (found := _MEANS.fullmatch(clause.predicate)) and not is_question(sentence):
        modal, means, end = found.groups("")
        if is_predicate(end) and can_lead(end, "") and "的" not in end[-1]:
            moved = f"为了{end}{comma_of(sentence)}{clause.subject}{modal}{means}"
            yield sentence.removesuffix(last) + link + moved


def swap_phrases(sentence: str) -> Iterator[str]:
    """它于 1990 年由安娜设计 ↔ 它由安娜于 1990 年设计."""
    for part in clauses_of(sentence) if "年" in sentence or "月" in sentence else ():
        for date in re.finditer(_DATING, part):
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
    return (
        bool(tokens)
        and all(token.part in ("noun", "的") for token in tokens)
        and (tokens[-1].tag[0] in "nx")
    )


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


def last_setting_first(sentence: str) -> Iterator[str]:
    """…，女儿于 1788 年出嫁 → …，1788 年女儿出嫁. In the last clause it can cover no other."""
    *before, last = clauses_of(sentence) or [""]
    link, rest = unlink(_LINK, last)
    # Two settings in a row are clumsy.
    if before and re.search("(?:[后前时中下来]|期间|[年月日初末]|一样)$", before[-1]):
        return
    clause = clause_of(rest) if before and _MAY_HOLD_SETTING.search(rest) else None
    if clause and clause.subject.strip() not in ("这", "那") and not is_question(sentence):
        setting, predicate = _split_setting(clause.predicate)
        if setting and len(predicate) > 2 and not re.match("[便就才即]", predicate):
            yield (
                sentence.removesuffix(last)
                + link
                + join(setting, clause.subject.strip(), predicate)
            )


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
        link, rest = unlink(_LINK, part)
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
