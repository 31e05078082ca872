"""Move the first of a subject's two predicates in front of the subject."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.chinese.clauses import (
    ABOUT_A_PART,
    DATE,
    NEGATED,
    REPORTS,
    clause_of,
    clauses_of,
    comma_of,
    is_predicate,
    is_same_subject,
    is_someone,
    leans,
    unlink,
)
from morphtrace_evals.metamorphic.operators.chinese.lexicon import words_of
from morphtrace_evals.metamorphic.operators.chinese.tagging import NAME, holds_verb, tokens_of
from morphtrace_evals.text.questions import is_question

_LINK = (
    r"但是|但|不过|可是|因此|所以|从而|并且|并(?![不没未非])|而且|同时"
    r"|随后|然后|之后|也|还(?![是有没未])"
)
_BACKGROUND = re.compile(
    r"(?:[出诞]生|生|成立|创立|建立|始建|建|毕业|发行|出版|发布|[起来]源|原产)[于在]|位于"
    r"|坐落|地处|来自|由(?!于)(?!.*的..$)"
    r"|在.+(?:出生|长大)$|曾(?:任|担任|效力)"
)
_EVENT = re.compile(
    rf"{DATE}|击败|战胜|赢得|获得|离开|加入|搬|移居|返回|回到|前往|抵达|毕业|退役|成为"
    rf"|被(?:任命|选|捕|俘)|当选"
)
# A finished move or change of state: what the sentence says next came after it.
_STEP = re.compile(
    rf"(?:[于在] ?{DATE} ?)?(?:从[^的]{{2,8}})?"
    r"(?:离开|搬[到至]|移[居民]|前往|来到|回到|返回|抵达|加入|进入|逃往|迁[往至])"
)
# These open a clause that need not be about the subject.
_OWN_TOPIC = re.compile(
    "有(?![着\\d 两三四五])|没有(?!被)|由于|因为|对于|特别|尤其|可能是|.+有助于"
    "|[^是]{3,}的[^是]{1,6}是"
)
# No clause, though a comma follows: it says how, why or when the second one holds.
_CIRCUMSTANCE = re.compile(
    "通过[^了并等]+(?<![来去])|以.+为(?:原则|基础|目标|例)|作为[^已了于]+|受到?.+(?:启发|邀请|委托)"
    "|.+(?:(?<![最落前先])后(?:不久)?|之前|(?<![小同及准按])时|期间)"
)
_PURPOSE = re.compile("(?:以便(?!为)|以期|旨在|专为|以(?![及前后来免致至为]))(.{4,})")
_MEANS = re.compile("[而为]|的?(?:方式|形式|名义|身份|态度)|闻名|著称|来")
_POINTS_BACK = re.compile("[这那该此其他她它]")
# 我是八点的火车 and 左边是出口 give no role.
_NOT_A_BEARER = re.compile("^[我你您]们?$|[上下左右前后][方面边侧]$")
_OWNED = re.compile("(?:其(?![中他它实余次])|它的|(?=总部|风格|面积|人口|特点|成员|内容))(.{4,})")
_CONDITIONAL = re.compile("如果|因为|由于|虽然|尽管|不仅|为了|但|意思")


def predicate_first(sentence: str) -> Iterator[str]:
    """他出生在上海，十岁时搬到北京 → 出生在上海的他十岁时搬到北京."""
    parts = clauses_of(sentence)
    if (
        len(parts) != 2
        or is_question(sentence)
        or REPORTS.search(parts[0])
        or _CONDITIONAL.search(parts[0])
    ):
        return
    first = clause_of(parts[0])
    if first is None or first.subject in ("这", "那") or len(first.predicate) < 4:
        return
    subject, before = first.subject.strip(), first.predicate
    link, after = unlink(_LINK, parts[1])
    if _CIRCUMSTANCE.fullmatch(before) and not link and tokens_of(before)[0].part != "verbal":
        rest = re.sub("^[他她它]们?(?![的们])", "", after)
        if is_predicate(rest) and (rest == after or not re.search("[的他她它]", subject + before)):
            yield f"{before}{comma_of(sentence)}{subject}{rest}"
        return
    # What only repeats the subject may go.
    if (own := clause_of(after)) and is_same_subject(first, own):
        more, rest = unlink(_LINK, own.predicate)
        link, after = link or more, rest.strip()
    if not after:
        return
    if not link and _is_role(subject, before) and (owned := _OWNED.fullmatch(after)):
        yield f"作为{before[1:].strip()}{comma_of(sentence)}{subject}的{owned[1]}"
        return
    if before[0] == "是":
        after = re.sub("^(?:其中|里面)(?=包含|收录)", "", after)
    has_no_subject = is_predicate(after)
    if (
        not has_no_subject
        or _OWN_TOPIC.match(after)
        or (after[0] == "以" and not link and not re.search("闻名|著称", after))
    ):
        return
    if reordered := _reordered(subject, before, link, after, comma_of(sentence)):
        yield reordered


def purpose_first(sentence: str) -> Iterator[str]:
    """商店降了价，以吸引顾客 → 为了吸引顾客，商店降了价."""
    parts = clauses_of(sentence)
    if len(parts) != 2 or not (found := _PURPOSE.fullmatch(parts[1])) or is_question(sentence):
        return
    main, purpose = parts[0], found[1]
    is_deed = not (NEGATED.search(main) or REPORTS.search(main) or _CONDITIONAL.search(main))
    # 以 also means "with": 以两分取胜, 以诚信闻名.
    is_aim = parts[1][1] in "便期在将使" or (
        words_of(purpose)[0].tag == "v" and not _MEANS.search(purpose)
    )
    if (
        is_deed
        and is_aim
        and "是" not in main
        and len(main) > 5
        and not _POINTS_BACK.search(purpose)
    ):
        yield f"为了{purpose}{comma_of(sentence)}{main}"


def _are_in_order(first: str, second: str) -> bool:
    earlier, later = ([int(n) for n in re.findall(r"\d+", part)[:3]] for part in (first, second))
    if "年" in first[:8] and "年" not in second[:8]:
        earlier = earlier[1:]  # the second date leaves out the year that they share
    return earlier < later and "出生" not in first


def _is_role(subject: str, predicate: str) -> bool:
    """Tell "is a town" from "is Ann", "is built of wood" and "means that…"."""
    last = words_of(predicate)[-1]
    is_noun = (
        last.tag[0] in "nmrljqxk"
        or last.tag in ("vn", "zg")
        or re.match("是一.+的.{1,4}$", predicate)
    )
    is_name = re.search(f"·{NAME}$|^是 ?{NAME}$", predicate) or ABOUT_A_PART.search(subject)
    return (
        bool(re.match("是(?!因|为|由|在|从|以|根据|通过|指|经过|属于)", predicate))
        and bool(is_noun)
        and not is_name
        and (tokens_of(predicate[1:])[0].part == "noun" or "的" in predicate)
        and not re.match("是(?: ?\\d+ ?[元块]|[^的]*[抓做让使要把])", predicate)
    )


def _reordered(subject: str, before: str, link: str, after: str, comma: str) -> str | None:
    # Where the first predicate has an object, 被 or 由 in the second may be about that object.
    is_about_subject = (
        not re.match("被|由|是|位于|用于|包括|出生", after)
        or re.match("是|位于|由", before)
        or _BACKGROUND.match(before)
    )
    if not is_about_subject or re.match("[也还又则却都就]", before):
        return None
    if link in ("但", "但是", "不过", "可是", "因此", "所以") and not is_someone(subject):
        return None
    if link in ("但", "但是", "不过", "可是"):
        return None if re.match("到了|愿|要", after) else f"虽然{before}{comma}但{subject}{after}"
    if link in ("因此", "所以"):
        return f"因为{before}{comma}{link}{subject}{after}"
    if NEGATED.search(before):
        return None
    if link == "从而" or (not link and after.startswith("赢得")):
        is_means = not re.match(
            "[是有被由将已曾于]|.*(?:成为|通过|[为除]了|了解|[得受遭]到)", before
        )
        return f"通过{before.replace('了', '')}{comma}{subject}{after}" if is_means else None
    kept_link = "" if link.startswith(("并", "而")) else link
    if (
        _BACKGROUND.match(before)
        and not re.search("[的它该这其]|^..$", subject)
        and "并" not in before
        and before.count("的") < 2
        and not ("生" in before and re.match("位于|[靠邻]近", after))
        and len(before) < 30
    ):
        return f"{before}的{subject}{kept_link}{after}"
    is_place = re.match("(?:现在?)?位于|靠近|名为|包括", after)
    is_own = tokens_of(after)[0].part != "verbal" and not _NOT_A_BEARER.search(subject)
    if (
        is_own
        and _is_role(subject, before)
        and not is_place
        and (after[0] != "是" or (link and leans(after)))
    ):
        return f"作为{before[1:].strip()}{comma}{subject}{kept_link}{after}"
    is_dated = [re.match(rf"(?:最终|将)?[于在] ?{DATE}", part) for part in (before, after)]
    if (
        all(is_dated)
        and holds_verb(tokens_of(before))
        and before[0] in "于在"
        and _are_in_order(before, after)
    ):
        opener = "于" if "在" in before[1:] else "在"
        return f"{opener}{before[1:]}之后{comma}{subject}{kept_link}{after}"
    # Two events that 并 joins are told in their order.
    is_next = link == "并" and ("了" in before or _EVENT.search(before)) and _EVENT.search(after)
    is_later = (is_next and not re.search("一直|继续|同时", before + after)) or re.match(
        "后来|最终", after
    )
    is_deed = not re.match(
        "[是有曾已最可能会要将]|以(?!.+了)|本来|后来|随后|包含|.*(?:出生|[并而])", before
    )
    is_step = _STEP.match(before) or (is_later and is_deed and not all(is_dated))
    if (
        is_step
        and link not in ("也", "还", "同时")
        and not re.match("是|以(?!.+了)|曾|导致|造成|使", after)
    ):
        return f"{before}之后{comma}{subject}{after.removeprefix('后来')}"
    if link in ("随后", "然后", "之后") and is_deed:
        return f"{before}之后{comma}{subject}{after}"
    return None
