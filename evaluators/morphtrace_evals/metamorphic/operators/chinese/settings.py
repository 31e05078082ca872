"""Move the phrase that sets a clause's scene to either side of its subject."""

import re
from collections.abc import Iterator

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
    is_predicate,
    is_someone,
    join,
    unlink,
    without_asides,
)
from morphtrace_evals.metamorphic.operators.chinese.tagging import (
    are_nominal,
    holds_verb,
    tokens_of,
)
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
DATING = rf"[于在] ?({DATE}) ?(?![ 的至到和与及、前后之以间期初底末\d春夏秋冬上下中晚早左时])"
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
LINK = "但是|但|而且|而|不过|因为|因此|所以|然后"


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
    if not holds_verb(tokens_of(main.predicate)) and is_repeated:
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
    date = re.match(DATING, predicate) or re.match(f"({DATE}|{AGE}) ?", predicate)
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
        is_plain = are_nominal(tokens[1:at])
        if token.part != "link" and (is_closed or (is_event and is_plain)):
            return "" if THIRD_PERSON.search(predicate[: token.start]) else predicate[: token.start]
        if token.part not in ("verbal", "verb"):
            break
    return ""


def last_setting_first(sentence: str) -> Iterator[str]:
    """…，女儿于 1788 年出嫁 → …，1788 年女儿出嫁. In the last clause it can cover no other."""
    *before, last = clauses_of(sentence) or [""]
    link, rest = unlink(LINK, last)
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
