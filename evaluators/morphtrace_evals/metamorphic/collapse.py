"""A model that gives one answer to everything never flips, and must not pass for that."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from morphtrace_evals.cases.model import Case
from morphtrace_evals.comparators import Comparator
from morphtrace_evals.judge import JudgeError
from morphtrace_evals.metamorphic.answers import is_correct, shown
from morphtrace_evals.stats.gate_decision import is_collapse
from morphtrace_evals.targets.model import Reply

_SHOWN_CHARACTERS = 60


@dataclass(frozen=True, slots=True)
class FirstAnswer:
    """Each side's reply to a case's first clean call."""

    case: Case
    candidate: Reply
    baseline: Reply | None


async def find_collapse(
    firsts: Sequence[FirstAnswer], comparator: Comparator, *, allow_constant: bool
) -> str | None:
    """Return the reason, as a sentence without its capital, if the answers have collapsed."""
    # A failed call has no answer, so it cannot stand as proof that the answers vary.
    firsts = [first for first in firsts if first.candidate.error is None]
    replies = {shown(first.candidate): first.candidate for first in firsts}
    ranked = Counter(shown(first.candidate) for first in firsts).most_common()
    if not ranked:
        return None
    commonest = replies[ranked[0][0]]
    others, judged = 0, len(firsts)
    for text, cases in ranked:
        try:
            others += cases * (not await comparator.same(commonest, replies[text]))
        except JudgeError:
            judged -= cases
        if 2 * judged < len(firsts) or not is_collapse(judged, others, judged):
            return None  # too varied, whatever the labels say
    fits = [await _fits(commonest, first, comparator) for first in firsts]
    wrong = None if all(fit is None for fit in fits) else fits.count(False)
    if not is_collapse(judged, others, wrong) or (wrong is None and allow_constant):
        return None
    text = ranked[0][0]
    answer = f'"{text}"' if len(text) <= _SHOWN_CHARACTERS else "one long text"
    share = f"{judged - others:,} of {judged:,} cases"
    found = f"the answers have collapsed to a constant: {answer} for {share}"
    if wrong is None:
        return f"{found}. If that is right, add labels or --allow-constant."
    return f"{found}, where the labels or the baseline give another for {wrong:,}."


async def _fits(reply: Reply, first: FirstAnswer, comparator: Comparator) -> bool | None:
    try:
        if first.case.expected is None and first.baseline and first.baseline.error is None:
            return bool(await comparator.same(reply, first.baseline))
        return await is_correct(reply, first.case, comparator)
    except JudgeError:
        return None
