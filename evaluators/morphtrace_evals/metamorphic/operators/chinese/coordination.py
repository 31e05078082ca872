"""Swap two clauses, or two predicates of one subject, whose order tells nothing."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.chinese.clauses import (
    ABOUT_A_PART,
    DATE,
    IN_SEQUENCE,
    LINKS,
    NEGATED,
    PRONOUN,
    REPORTS,
    ROLE,
    Clause,
    can_lead,
    clause_of,
    clauses_of,
    comma_of,
    is_predicate,
    is_same_subject,
    join,
    leans,
    unlink,
    verb_of,
    without_asides,
)
from morphtrace_evals.metamorphic.operators.chinese.tagging import NAME_TAG, tokens_of
from morphtrace_evals.text.questions import is_question

_HOW_OFTEN = "(?:现在?|目前|如今|通常|主要|一般|有时|经常|一直|都|均|必须|总共|大多|分别|广泛)*"
# These say what the subject is or where it belongs, and bring in nothing else to talk about.
_FACT = re.compile(
    rf"{_HOW_OFTEN}(?:(?:曾经?|以前|一度)?是(?!因为|为了|由于)|位于|[坐座]落|地处|属于|隶属|来自|毗邻"
    rf"|[靠邻]近|[起来]源于|改编自"
    r"|(?:[出诞]生|生|成立|建立|创立|创建|始建|建|毕业|发行|出版|发布|分布|原产)[于在]"
    r"|由(?!于)(?!.*的..$).+|以.+(?:闻名|著称|命名)"
    r"|(?:也|又|亦|之前|以前|曾|最初)*被?(?:称为|拼作|称作|叫做|写作|视为|认为是|用[作于])"
    r"|[又原本]名|[又也俗简]称|名为"
    rf"|[于在] ?(?:{DATE}|\d{{4}}).{{0,20}}(?:成立|出生|发行|出版|上映|建成|发布|开放|开业"
    rf"|创立|创办)(?:[于在][^的并]+)?$"
    r"|在[^的]+出生$|为.+之[子女]$|的?前身[为是])"
)
_ATTRIBUTE = re.compile(
    rf"{_HOW_OFTEN}(?:[拥具共带设含]有|有着|总部|面积|人口|全长|海拔|距|与.+(?:相[邻连接隔距]"
    rf"|接壤|[相有]关)|现?居住?|住在|担任|效力|曾(?!经?被)|专门|主要"
    r"|提供|生产|旨在|(?:可能)?具有|已在.+使用$|负责|配备|代表|包含(?!了)|覆盖|连接|流经"
    r"|受到?.+(?:影响|管理|管辖)$|在.+设有|从.+(?:延伸|通往)|可以?用)"
)
_STATE = re.compile(
    rf"{_HOW_OFTEN}(?:是|为|位于|有|拥有|包括|包含|使用|采用|负责|担任|来自|属于|由(?!于)|设在"
    rf"|可以|能|需要)"
)
_CREDIT = re.compile("由.+(?:编[写剧曲]|执导|导演|作[曲词]|主演|谱写|制作|演唱|设计)")
_ADDING = "(?:并且|而且|且|并(?![不没未非])|同时)?(?:也|还(?![没未])|又)?"


def swap_predicates(sentence: str) -> Iterator[str]:
    """它是一个小镇，位于河边 → 它位于河边，是一个小镇."""
    parts = clauses_of(sentence)
    if len(parts) < 2 or (parts[2:] and (parts[2][0] in "由是" or not _FACT.match(parts[2]))):
        return
    if not (first := clause_of(parts[0])) or is_question(sentence):
        return
    link, second = unlink(_ADDING, parts[1])
    if (own := clause_of(second)) and is_same_subject(first, own):
        more, second = unlink(_ADDING, own.predicate)
        link += own.subject * (own.subject[0] not in "该这") + more
    lead, predicate = unlink("还(?![没未有是])", first.predicate)
    if (
        len(second) < 3
        or not predicate
        or LINKS.search(parts[0] + second)
        or not can_lead(second, first.subject)
    ):
        return
    if re.fullmatch("[从在对就].*[说看讲言上中下]", predicate):
        return
    if re.match("[也还又则却就才已]|本身", predicate) and not _FACT.match(predicate):
        return
    if ABOUT_A_PART.search(first.subject.strip()) and predicate[0] + second[0] != "是是":
        return
    # 并 may go on with a description: 是首个建成，并以他命名的广场.
    if link == "并" and predicate[0] == "是" and "的" not in predicate and "的" in second:
        return
    if _are_facts(predicate, second, bool(link)):
        if link.endswith(("也", "还")) and _FACT.match(predicate) and predicate[0] != "是":
            link = link[:-1]
    elif link not in ("", "又") and _are_separate_deeds(first.subject, predicate, second):
        link = "还" if "了" in predicate + second and link == "并" else link
    else:
        return
    yield comma_of(sentence).join(
        [join(first.subject, lead + second), link + predicate, *parts[2:]]
    )


def besides_first(sentence: str) -> Iterator[str]:
    """它卖书，并出租唱片 → 除了卖书，它还出租唱片. No pronoun passes its noun."""
    parts = clauses_of(sentence)
    if len(parts) != 2 or not (first := clause_of(parts[0])) or is_question(sentence):
        return
    link, second = unlink(_ADDING, parts[1])
    subject, predicate = first.subject.strip(), first.predicate
    if not link or len(predicate) < 5 or len(second) < 4 or LINKS.search(parts[0] + second):
        return
    has_no_subject = link == "并" or is_predicate(second)
    is_additive = not (
        IN_SEQUENCE.search(without_asides(predicate + second))
        or NEGATED.search(predicate + second)
        or "此" in second
        or REPORTS.search(predicate)
        or re.match("[是已曾也还又都将]|首先|非常|.*(?:并|同时)", predicate)
        or re.match("[是有已曾]", second)
    )
    if (
        has_no_subject
        and len(second) > 5
        and is_additive
        and not ABOUT_A_PART.search(subject)
        and "与" not in subject
    ):
        yield f"除了{predicate}{comma_of(sentence)}{subject}还{second}"


def _are_facts(first: str, second: str, is_linked: bool) -> bool:
    """Tell whether two predicates describe one subject, in an order that tells nothing."""
    if re.search(DATE, first) and re.search(DATE, second):
        return False
    # 是很好 and 是为期三天 say how a thing is, not what.
    if any(
        re.fullmatch("是(?:[很太挺非头]|着眼)[^的]*|是(?:[没不]|属于).*", part)
        for part in (first, second)
    ):
        return False
    # Who made a thing comes before who sold it.
    are_credits = _CREDIT.fullmatch(first) and _CREDIT.fullmatch(second)
    if first[0] == "由" and re.match(f"由|是在|[于在] ?{DATE}", second) and not are_credits:
        return False
    if re.search("[视认]为", first) and re.search("[称叫][为作做]", second):
        return False
    if "生" in first[:3] and re.match("位于|[坐座]落|[靠邻]近", second):
        return False
    if _FACT.match(first):
        return bool(_FACT.match(second) or _ATTRIBUTE.match(second) or _is_timeless(second))
    if not (_FACT.match(second) or _ATTRIBUTE.match(second)):
        return False
    # Behind 并, the second predicate is surely the subject's.
    if is_linked and (_ATTRIBUTE.match(first) or re.fullmatch("是[^是]+的.{2,3}", second)):
        return True
    # After a new thing is brought in, 是 may describe that thing.
    is_closed = not re.search(
        "有|一[^起同直]|包[括含]|[并而]|成为|去世|死|娶|嫁|^[将把以]|(?<!加入|参加|担任)了"
        "|^在.+的.{1,4}$|过|告诉|[我你他她]$|^(?:目前|现在|[由从]).+的.{2,4}$",
        first,
    )
    # 是经理提出的 is said of the whole first clause.
    return is_closed and bool(re.match("(?:目前|现在?)?是(?!因|为|由|在|对).*[^的]$", second))


def _is_timeless(predicate: str) -> bool:
    """Accept any predicate that tells of no event, no result and no part of the first one."""
    is_bound = re.match(
        "[以使令让将把从对在被没不无需很有逝]|一直|包括|作为|比|仅次于|特别|尤其|甚至|正如|就像"
        "|产生|[只就]是|可(?!以?用)",
        predicate,
    )
    is_event = "了" in predicate or IN_SEQUENCE.search(predicate)
    return not (is_bound or is_event) and tokens_of(predicate)[0].part in (
        "verb",
        "marker",
        "coverb",
    )


def _are_separate_deeds(subject: str, first: str, second: str) -> bool:
    has_no_subject = is_predicate(second) or tokens_of(second)[0].part in ("verb", "verbal")
    if IN_SEQUENCE.search(first + second) or not has_no_subject or REPORTS.search(first):
        return False
    # 制定方案，并组织实施 has one object.
    if "与" in subject or "并" in first or re.match("是|没有|有(?!着)", second) or len(second) < 6:
        return False
    # A person's deeds are told in their order, unless they are habits or one deed done twice.
    is_habit = not re.search("[了被将]", first + second)
    is_thing = re.fullmatch("它们?|[该这].+", subject.strip()) and not re.search(
        "[人员者生]$", subject
    )
    if first[0] in "会要想能" or second[0] in "会要想能":
        return False
    if re.search("[时来]|继续|获得", first + second) or ("了" in first) != ("了" in second):
        return False
    return bool(is_habit or is_thing or verb_of(first) == verb_of(second))


def _nouns(part: str) -> set[str]:
    return {t.text for t in tokens_of(part) if t.part == "noun" and t.tag[0] == "n" and t.text[1:]}


def _takes_up(first: str, second: str) -> bool:
    return not _nouns(first).isdisjoint(_nouns(second))


def swap_clauses(sentence: str) -> Iterator[str]:
    """卖家承担运费，买家承担税费 → 买家承担税费，卖家承担运费."""
    parts = clauses_of(sentence)
    if len(parts) != 2 or is_question(sentence):
        return
    link, right = unlink("而且|并且|同时|而(?![是不非后])", parts[1])
    first, second = clause_of(parts[0]), clause_of(right)
    if not right or LINKS.search(parts[0] + right):
        return
    if not first or not second:
        # 而 sets two things against each other, so it is enough to know that each has a subject.
        are_contrasted = link == "而" and all(map(_opens_with_noun, (parts[0], right)))
        if are_contrasted and can_lead(right, parts[0]) and not REPORTS.search(parts[0]):
            yield f"{right}{comma_of(sentence)}而{parts[0]}"
        return
    turn, predicate = unlink("则", second.predicate)
    subject, other = first.subject, second.subject
    is_echo = verb_of(first.predicate) == verb_of(predicate)
    if (REPORTS.search(first.predicate) and not is_echo) or _takes_up(first.predicate, other):
        return
    if (other.strip() in parts[0] and not subject.endswith(other)) or re.match(DATE, other):
        return
    owner, _, owned = subject.partition("的")
    is_bare = "的" not in other and len(other) < 8 and not _is_named(other)
    if owned and is_bare and not _takes_up(subject, other):
        # 该机构的总部在巴黎，分部在里昂: the owner is that of both, and stays in front.
        if not (is_echo and re.fullmatch("该.{1,3}|[我他她它]们?", owner)):
            return
        subject, other = owned, f"{owner}的{other.removeprefix('其')}"
    elif (
        not can_lead(other, parts[0])
        or subject[0] in "这那"
        or not (
            link in ("而", "同时") or turn or _are_alike(first, Clause(other, predicate), is_echo)
        )
    ):
        return
    if not leans(predicate) and can_lead(predicate, other) and not leans(first.predicate[:1]):
        yield f"{other}{predicate}{comma_of(sentence)}{link}{subject}{turn}{first.predicate}"


def _opens_with_noun(clause: str) -> bool:
    return tokens_of(clause)[0].part == "noun" and not re.match(rf"{DATE}|[与和当据然其]", clause)


def _is_named(subject: str) -> bool:
    last = [token for token in tokens_of(f"的{subject}") if token.text[0] not in "（("][-1]
    return last.tag in (NAME_TAG, "nr", "nrt", "ns", "nt") or bool(
        re.fullmatch("[A-Za-z]+", last.text)
    )


def _are_alike(first: Clause, second: Clause, is_echo: bool) -> bool:
    """Tell whether two clauses with no link are items of one list."""
    subjects = first.subject.strip(), second.subject.strip()
    if PRONOUN.fullmatch(subjects[0]):
        is_kin = subjects[1].startswith(f"{subjects[0]}的")
        # Behind 她的女儿, 她 would be the daughter.
        is_rival = re.match("她的.?[女母姐妹]|他的.?[儿父兄弟哥]", subjects[1])
        return is_kin and not is_rival and "是" in (first.predicate[0], second.predicate[0])
    are_roles = first.predicate[0] == second.predicate[0] == "是" and any(
        all(ROLE.search(re.sub("（.*?）$", "", part).strip()) for part in pair)
        for pair in (subjects, (first.predicate, second.predicate))
    )
    are_peers = (
        are_roles
        or all(map(_is_named, subjects))
        or _takes_up(*subjects)
        or subjects[0][-1] == subjects[1][-1]
        or all(_is_named(clause.predicate) for clause in (first, second))
        or all(re.match(r"\d", subject) for subject in subjects)
    )
    are_states = _STATE.match(first.predicate) and _STATE.match(second.predicate)
    return are_peers and bool(is_echo or are_states)
