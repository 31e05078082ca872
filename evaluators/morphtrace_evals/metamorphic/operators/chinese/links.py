"""Reorder two clauses of cause, condition or contrast."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.chinese.clauses import (
    LEANING,
    LINKS,
    REPORTS,
    THIRD_PERSON,
    Clause,
    can_lead,
    clause_of,
    clauses_of,
    comma_of,
    is_predicate,
    join,
    unlink,
)
from morphtrace_evals.metamorphic.operators.chinese.lexicon import words_of
from morphtrace_evals.text.questions import is_question


def linked_clauses(sentence: str) -> Iterator[str]:
    """因为下雨，所以比赛取消了 → 比赛取消了，因为下雨."""
    parts = clauses_of(sentence)
    if len(parts) != 2 or REPORTS.search(parts[0]):
        return
    comma = comma_of(sentence)
    left_link, left = unlink("因为|由于|虽然|尽管|如果|要是|假如", parts[0])
    if left_link == "由于" and not clause_of(left):
        return
    right_link, right = unlink(
        "所以|因此|但是|但|可是|不过|然而|那么|因为|尽管|虽然|以便|而(?![且是不非后])", parts[1]
    )
    if LINKS.search(left + right) or min(len(left), len(right)) < 3:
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
        right_link in ("因为", "尽管", "虽然", "以便") and can_lead(right, left) and clause_of(left)
    ):
        opening, link = {"因为": ("因为", "所以"), "以便": ("为了", "")}.get(
            right_link, (right_link, "但")
        )
        yield f"{opening}{right}{comma}{link}{left}"


def _second_first(left: str, right: str, joint: str) -> Iterator[str]:
    first, second = clause_of(left), clause_of(right)
    is_contrast = joint.endswith("而")
    if second and can_lead(right, left):
        if first or not is_contrast:
            yield right + joint + left
    elif first and second and _is_same_person(first, second):
        if can_lead(second.predicate, right):
            yield join(first.subject, second.predicate) + joint + second.subject + first.predicate
    elif first and is_predicate(right) and not is_contrast:
        has_own_topic = re.match("有|没有|在|由于|对|从", right)
        if can_lead(right, left) and not has_own_topic:
            yield join(first.subject, right) + joint + first.predicate


def _is_same_person(first: Clause, second: Clause) -> bool:
    """Tell whether the second clause's 他 or 她 has only the first one's subject to stand for."""
    is_person, has_rival = (any(w.tag.startswith("nr") for w in words_of(part)) for part in first)
    is_alone = not has_rival and not THIRD_PERSON.search("".join(first))
    return second.subject in ("他", "她") and is_person and is_alone and "的" not in first.subject


def move_link(sentence: str) -> Iterator[str]:
    """虽然价格很高，但… ↔ 价格虽然很高，但…; 他走了，因为… → 他之所以走了，是因为…"""
    parts = clauses_of(sentence)
    if len(parts) < 2:
        return
    link, left = unlink("虽然|尽管|如果|因为|由于", parts[0])
    clause, comma = clause_of(left), comma_of(sentence)
    if not clause or LINKS.search(clause.subject):
        return
    subject = clause.subject.strip()
    if link:
        second = unlink("所以|因此|但是|但|那么|则", parts[1])[1]
        is_shared = second.startswith(subject) or THIRD_PERSON.match(second)
        is_free = link in ("虽然", "尽管") or (link == "如果" and not subject.isascii())
        if is_free or (is_shared and "的" not in second[:3]):
            yield comma.join([subject + link + clause.predicate, *parts[1:]])
    elif len(parts) == 2 and parts[1].startswith("因为") and not is_question(sentence):
        is_fact = not re.search("请|[想要应]|必须|可以", clause.predicate)
        if is_fact and not REPORTS.search(left) and not LINKS.search(left):
            yield f"{subject}之所以{clause.predicate}{comma}是{parts[1]}"


def link_first(sentence: str) -> Iterator[str]:
    """下雨了，所以比赛取消 → 由于下雨了，比赛取消. No pronoun passes its noun."""
    parts = clauses_of(sentence)
    if len(parts) != 2 or is_question(sentence) or LINKS.search(parts[0]):
        return
    link, right = unlink("所以|因此|但是|但|不过(?!是)|然而", parts[1])
    comma = comma_of(sentence)
    if (
        not link
        or len(parts[0]) < 6
        or LINKS.search(right)
        or re.search("抱歉|对不起|不好意思|谢|请|本[来想]|^[然而不]", parts[0])
    ):
        return
    if link not in ("所以", "因此"):
        yield f"虽然{parts[0]}{comma}但{right}"
    elif not REPORTS.search(parts[0]) and not is_predicate(right):
        yield f"由于{parts[0]}{comma}{right}"
