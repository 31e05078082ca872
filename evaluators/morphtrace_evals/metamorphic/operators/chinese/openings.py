"""Move the first of a subject's two predicates in front of the subject."""

import re
from collections.abc import Iterator

from morphtrace_evals.metamorphic.operators.chinese.clauses import (
    DATE,
    clause_of,
    clauses_of,
    comma_of,
    is_predicate,
)
from morphtrace_evals.text.questions import is_question

_LINK = re.compile(
    r"但是|但|不过|可是|因此|所以|并且|并(?![不没未非])|而且|同时|随后|然后|之后|也|还(?![是有没未])|"
)
_BACKGROUND = re.compile(
    rf"(?:[于在] ?{DATE} ?)?(?:(?:出生|生|成立|创立|建立|始建|建|毕业)[于在]|位于|坐落|来自|出生$|成立$)|由(?!于)"
)
_NEGATED = re.compile("[不没未无非]")
_REPORTS = re.compile(
    "认为|表示|指出|声称|相信|觉得|发现|表明|意味着|知道|说|如果|因为|由于|虽然|尽管|不仅|为了"
)


def predicate_first(sentence: str) -> Iterator[str]:
    """他出生在上海，十岁时搬到北京 → 出生在上海的他十岁时搬到北京."""
    parts = clauses_of(sentence)
    if len(parts) != 2 or is_question(sentence) or _REPORTS.search(parts[0]):
        return
    first, link = clause_of(parts[0]), (_LINK.match(parts[1]) or [""])[0]
    if first is None or first.subject in ("这", "那") or len(first.predicate) < 4:
        return
    subject, before, after = first.subject.strip(), first.predicate, parts[1][len(link) :].strip()
    # A pronoun that repeats the subject may go.
    if after.startswith(subject) and after[len(subject) : len(subject) + 1] not in "的们":
        after = after[len(subject) :]
    if not after or not is_predicate(after) or re.match("有|没有|由于|对于|可能是|以", after):
        return
    if reordered := _reordered(subject, before, link, after, comma_of(sentence)):
        yield reordered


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
    if (
        _BACKGROUND.match(before)
        and "的" not in subject
        and "并" not in before
        and len(before) < 30
    ):
        return f"{before}的{subject}{'' if link.startswith(('并', '而')) else link}{after}"
    if re.match("是(?!因|为|由|在|从|以|根据|通过).*[^的]$", before) and not after.startswith("是"):
        return f"作为{before[1:].strip()}{comma}{subject}{'' if link.startswith(('并', '而')) else link}{after}"
    if link in ("随后", "然后", "之后") and not re.match("[是有曾已最]", before):
        return f"{before}之后{comma}{subject}{after}"
    is_plain = (
        not _NEGATED.search(after)
        and not re.match("[是将已曾最被]", before)
        and after[0] not in "也还又是最"
    )
    if link in ("并", "并且", "而且", "同时", "也", "还") and is_plain:
        return f"除了{before}{comma}{subject}还{after}"
    return None
