"""Reorder two clauses of cause, condition or contrast."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.chinese.clauses import (
    DATE,
    LEANING,
    LINKS,
    PRONOUN,
    REPORTS,
    THIRD_PERSON,
    can_lead,
    clause_of,
    clauses_of,
    comma_of,
    is_predicate,
    is_same_subject,
    is_someone,
    join,
    leans,
    unlink,
    without_asides,
)
from morphtrace_evals.text.questions import is_question

# 只有…才 stays within its clause.
_CLAUSE_LINKS = re.compile(f"(?!只有.+才)(?:{LINKS.pattern})")
_IMPERSONAL = re.compile(f"自 ?{DATE}.+有|可以(?:根据|通过|使用|用)|.+有助于")
_COMMENT = re.compile(
    "((?:同样|还|更)?(?:(?:值得|需要?)(?:注意|一提|关注)|令人(?:惊讶|遗憾|担忧|意外)))的是"
)
# An apology, a guess or a clause that is already tied to something is odd behind 虽然 or 由于.
_TAKES_NO_LINK = re.compile(
    "抱歉|对不起|不好意思|谢谢|感谢|请[你您]|本[来想]|本以为|[吧啊呀]$|固然|于是|当然|我是[还没不在]"
    r"|^(?:[然而不并怪请]|也许|或许|可能|大概|估计|感觉|觉得|还有|另外|就是|其实|总之|正如|好像|为此|要说|因(?![为此])|\d\D)"
)
_AS_OPENING = {
    "因为": ("因为", "所以"),
    "以便": ("为了", ""),
    "尽管": ("尽管", "但"),
    "虽然": ("虽然", "但"),
    "只要": ("只要", ""),
}


def linked_clauses(sentence: str) -> Iterator[str]:
    """因为下雨，所以比赛取消了 → 比赛取消了，因为下雨."""
    parts = clauses_of(sentence)
    if len(parts) != 2 or REPORTS.search(parts[0]) or _TAKES_NO_LINK.search(parts[0]):
        return
    comma = comma_of(sentence)
    if (comment := _COMMENT.fullmatch(parts[0])) and not LINKS.search(without_asides(parts[1])):
        yield f"{parts[1]}{comma}这一点{comment[1]}"
    is_advice = parts[0].startswith("为了") and re.match("可以?|需要|必须|应该?", parts[1])
    if is_advice and can_lead(parts[1], parts[0]) and not is_question(parts[1]):
        yield f"{parts[1]}{comma}以便{parts[0][2:]}"
    if parts[1].startswith("而是"):
        yield from _right_one_first(parts[0], parts[1][2:], comma)
        return
    left_link, left = unlink("因为|由于|虽然|尽管|即[使便]|如果|要是|假如", parts[0])
    if left_link == "由于" and not _has_subject(left):
        return
    right_link, right = unlink(
        "所以|因此|但是|但(?!愿)|可是|不过|然而|那么|因为|尽管|虽然|以便|只要", parts[1]
    )
    if _CLAUSE_LINKS.search(left + right) or min(len(left), len(right)) < 3:
        return
    if left_link in ("如果", "要是", "假如"):
        right = right.removeprefix("则")
        is_whole = re.search("[我你请吗]|怎么", right) or clause_of(right)
        if (
            is_whole
            and not re.search("就|还得", left)
            and not leans(right)
            and not THIRD_PERSON.search(right)
        ):
            yield f"{right}{comma}{left_link}{left.removesuffix('的话')}的话"
    elif is_question(sentence):
        return
    elif left_link in ("因为", "由于") or (not left_link and right_link in ("所以", "因此")):
        yield from _second_first(left, right, f"{comma}因为")
    elif left_link or right_link in ("但是", "但", "可是", "不过", "然而"):
        yield from _second_first(left, right, comma + ("即使" if "即" in left_link else "尽管"))
    elif right_link in _AS_OPENING and can_lead(right, left) and _has_subject(left):
        opening, link = _AS_OPENING[right_link]
        yield f"{opening}{right}{comma}{link}{left}"


def _has_subject(clause: str) -> bool:
    return clause_of(clause) is not None or (
        len(clause) > 12 and clause[0] not in "并且而" and not is_predicate(clause)
    )


def _right_one_first(left: str, right: str, comma: str) -> Iterator[str]:
    """这不是折扣，而是退款 → 这是退款，而不是折扣."""
    first = clause_of(left)
    if first and (denied := re.match("不是|并非|没有", first.predicate)) and can_lead(right, left):
        verb = "" if denied[0] == "没有" else "是"
        yield f"{first.subject}{verb}{right}{comma}而{first.predicate}"


def _second_first(left: str, right: str, joint: str) -> Iterator[str]:
    first, second = clause_of(left), clause_of(right)
    if _has_subject(right) and can_lead(right, left):
        if _has_subject(left) or joint.endswith("尽管"):
            yield right + joint + left
    elif first and second and is_same_subject(first, second):
        if can_lead(second.predicate, right):
            yield join(first.subject, second.predicate) + joint + second.subject + first.predicate
    elif _IMPERSONAL.match(right) and can_lead(right, left):
        yield right + joint + left
    elif first and is_predicate(right) and is_someone(first.subject):
        has_own_topic = (
            re.match("有|没有|在|由于|对|从|自|可以|要|应|立[即刻]|.+有助于", right)
            or "出生" in left
        )
        if can_lead(right, left) and not has_own_topic and not LEANING.match(first.predicate):
            yield join(first.subject, right) + joint + first.predicate


def move_link(sentence: str) -> Iterator[str]:
    """虽然价格很高，但… ↔ 价格虽然很高，但…; 他走了，因为… → 他之所以走了，是因为…"""
    parts = clauses_of(sentence)
    if len(parts) < 2:
        return
    link, left = unlink("虽然|尽管|如果|因为|由于", parts[0])
    if not link and not parts[1].startswith("因为"):
        return
    clause, comma = clause_of(left), comma_of(sentence)
    if not clause or LINKS.search(clause.subject) or clause.subject.endswith(("那些", "这些")):
        return
    subject = clause.subject.strip()
    if link:
        second = unlink("所以|因此|但是|但|那么|则", parts[1])[1]
        own = clause_of(second)
        is_shared = own and (own.subject.strip() == subject or PRONOUN.fullmatch(own.subject))
        # Behind a subject, the link would lend that subject to a second clause with none.
        is_free = own and link in ("虽然", "尽管", "如果") and len(subject) < 16
        if is_free or is_shared:
            yield comma.join([subject + link + clause.predicate, *parts[1:]])
    elif len(parts) == 2 and not is_question(sentence):
        is_fact = not re.search("^是|请|[想要应]|必须|可以", clause.predicate)
        if is_fact and not REPORTS.search(left) and not LINKS.search(left):
            yield f"{subject}之所以{clause.predicate}{comma}是{parts[1]}"


def link_first(sentence: str) -> Iterator[str]:
    """下雨了，所以比赛取消 → 由于下雨了，比赛取消. No pronoun passes its noun."""
    parts = clauses_of(sentence)
    if len(parts) != 2 or is_question(sentence) or _CLAUSE_LINKS.search(parts[0]):
        return
    link, right = unlink("所以|因此|但是|但(?!愿)|不过(?!是)|然而|然后|随后|接着", parts[1])
    comma = comma_of(sentence)
    if (
        not link
        or len(parts[0]) < 6
        or LINKS.search(right.removeprefix("只有"))
        or _TAKES_NO_LINK.search(parts[0])
    ):
        return
    if link in ("然后", "随后", "接着"):
        if not re.search("[先首前后时会将要是都]|[了的]$", parts[0]) and not REPORTS.search(
            parts[0]
        ):
            yield f"{parts[0]}之后{comma}{right}"
    elif link not in ("所以", "因此"):
        yield f"虽然{parts[0]}{comma}但{right}"
    elif not REPORTS.search(parts[0]) and not is_predicate(right):
        yield f"由于{parts[0]}{comma}{right}"


def link_to_middle(sentence: str) -> Iterator[str]:
    """由于这张卡过期了，它不能再用 → 这张卡过期了，因此它不能再用. No pronoun passes its noun."""
    parts = clauses_of(sentence)
    if len(parts) != 2 or is_question(sentence):
        return
    link, left = unlink("由于|因为|虽然|尽管", parts[0])
    if not link or LINKS.search(left + parts[1]) or re.match("可是|不过|然|却|以[致至]", parts[1]):
        return
    if clause_of(left) and _has_subject(parts[1]):
        joint = "但" if link in ("虽然", "尽管") else "因此"
        yield f"{left}{comma_of(sentence)}{joint}{parts[1]}"
