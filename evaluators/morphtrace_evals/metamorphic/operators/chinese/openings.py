"""Move the first of a subject's two predicates in front of the subject."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.chinese.clauses import (
    DATE,
    NAME,
    REPORTS,
    THIRD_PERSON,
    clause_of,
    clauses_of,
    comma_of,
    is_predicate,
)
from morphtrace_evals.metamorphic.operators.chinese.lexicon import words_of
from morphtrace_evals.text.questions import is_question

_LINK = re.compile(
    r"但是|但|不过|可是|因此|所以|从而|并且|并(?![不没未非])|而且|同时"
    r"|随后|然后|之后|也|还(?![是有没未])|"
)
_BACKGROUND = re.compile(r"(?:出生|生|成立|创立|建立|始建|建|毕业)[于在]|位于|坐落|来自|由(?!于)")
# A finished move or change of state: what the sentence says next came after it.
_STEP = re.compile(
    rf"(?:[于在] ?{DATE} ?)?(?:从[^的]{{2,8}})?"
    r"(?:离开|搬[到至]|移[居民]|前往|来到|回到|返回|抵达|加入|进入|逃往|迁[往至])"
)
# These open a clause that need not be about the subject.
_OWN_TOPIC = re.compile("有|没有(?!被)|由于|因为|对于|可能是|.+有助于|[^是]{3,}的[^是]{1,6}是")
_NEGATED = re.compile("[不没未无非]")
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
    first, link = clause_of(parts[0]), (_LINK.match(parts[1]) or [""])[0]
    if first is None or first.subject in ("这", "那") or len(first.predicate) < 4:
        return
    subject, before, after = first.subject.strip(), first.predicate, parts[1][len(link) :].strip()
    if after.startswith("旨在") and not link and re.search("(?:举行|成立|设立|创建|推出)$", before):
        yield f"为了{after[2:]}{comma_of(sentence)}{parts[0]}"
        return
    if (
        re.match("以(?![及前后来])", after)
        and not link
        and is_predicate(after[1:])
        and "而" not in after
    ):
        if (
            words_of(after[1:])[0].tag == "v"
            and not THIRD_PERSON.search(after)
            and not _NEGATED.search(before)
            and before[0] != "是"
        ):
            yield f"为了{after[1:]}{comma_of(sentence)}{parts[0]}"
        return
    # A pronoun that repeats the subject may go.
    if after.startswith(subject) and after[len(subject) : len(subject) + 1] not in "的们":
        after = after[len(subject) :]
    has_no_subject = is_predicate(re.sub(rf"^(?:{DATE} ?|.{{1,4}}岁时|现在|后来)", "", after))
    if (
        not has_no_subject
        or _OWN_TOPIC.match(after)
        or (after[0] == "以" and not link and not re.search("闻名|著称", after))
    ):
        return
    if reordered := _reordered(subject, before, link, after, comma_of(sentence)):
        yield reordered


def _are_in_order(first: str, second: str) -> bool:
    earlier, later = ([int(n) for n in re.findall(r"\d+", part)[:3]] for part in (first, second))
    if "年" in first[:8] and "年" not in second[:8]:
        earlier = earlier[1:]  # the second date leaves out the year that they share
    return earlier < later and "出生" not in first


def _is_role(subject: str, predicate: str) -> bool:
    """Tell "is a town" from "is Ann", "is built of wood" and "means that…"."""
    last = words_of(predicate)[-1]
    is_noun = last.tag[0] in "nmrlj" or last.tag == "vn" or last.text in "带站部"
    is_name = re.search(f"·{NAME}$", predicate) or subject.endswith(
        ("意思", "原因", "目的", "目标")
    )
    return (
        bool(re.match("是(?!因|为|由|在|从|以|根据|通过|指)", predicate))
        and is_noun
        and not is_name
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
    if link in ("但", "但是", "不过", "可是"):
        return f"虽然{before}{comma}但{subject}{after}"
    if link in ("因此", "所以"):
        return f"因为{before}{comma}{link}{subject}{after}"
    if _NEGATED.search(before):
        return None
    if link == "从而":
        is_deed = not re.match("[是有被由将已曾]|.*(?:成为|通过)", before) and "了" not in before
        return f"通过{before}{comma}{subject}{after}" if is_deed else None
    kept_link = "" if link.startswith(("并", "而")) else link
    if (
        _BACKGROUND.match(before)
        and not re.search("[的它该这其]|^..$", subject)
        and "并" not in before
        and len(before) < 30
    ):
        return f"{before}的{subject}{kept_link}{after}"
    if _is_role(subject, before) and not after.startswith("是"):
        return f"作为{before[1:].strip()}{comma}{subject}{kept_link}{after}"
    is_dated = all(re.match(rf"(?:最终)?[于在] ?{DATE}", part) for part in (before, after))
    if is_dated and before[0] in "于在" and _are_in_order(before, after):
        opener = "于" if "在" in before[1:] else "在"
        return f"{opener}{before[1:]}之后{comma}{subject}{kept_link}{after}"
    if _STEP.match(before) and link not in ("也", "还", "同时") and not re.match("是|以|曾", after):
        return f"{before}之后{comma}{subject}{after}"
    if link in ("随后", "然后", "之后") and not re.match("[是有曾已最]|后来|随后", before):
        return f"{before}之后{comma}{subject}{after}"
    is_plain = (
        not _NEGATED.search(after)
        and not re.match("[是将已曾最被由]", before)
        and after[0] not in "也还又是最"
    )
    # 除了…还 lists facts side by side, so it does not suit events that follow each other.
    is_plain &= not re.search(r"出生|了|可以|能|击败|\d ?[年月]", before) and not re.search(
        "去世|逝世|死", after
    )
    if link in ("并", "并且", "而且", "同时", "也", "还") and is_plain:
        return f"除了{before}{comma}{subject}还{after}"
    return None
