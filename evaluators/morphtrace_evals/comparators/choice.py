"""Pick the comparator that suits a sample of outputs."""

from collections.abc import Iterable
from typing import Any

from morphtrace_evals.comparators.base import answer_of
from morphtrace_evals.comparators.settings import CompareSettings
from morphtrace_evals.comparators.wording import is_free_text
from morphtrace_evals.outputs import normalise_label, parse_json, parse_number
from morphtrace_evals.targets.model import Reply

# A classifier that now and then rambles is still a classifier.
_MOST_PROSE_AMONG_LABELS = 0.25


def choose_comparator(
    replies: Iterable[Reply], expected: Iterable[Any], settings: CompareSettings
) -> str:
    """Return the configured comparator's name or, for "auto", the one that fits.

    `replies` are clean replies of both sides; `expected` holds the cases' labels, or None.
    """
    if settings.comparator != "auto":
        return settings.comparator
    answered = [reply for reply in replies if reply.error is None]
    if any(reply.tool_calls for reply in answered):
        return "tool_call"
    answers = [answer for reply in answered if (answer := answer_of(reply))]
    if not answers:
        return "label"
    if 2 * sum(map(_is_structured, answers)) >= len(answers):
        return "json"
    if all(map(parse_number, answers)):
        return "number"
    labels = _closed_set(expected)
    prose = sum(normalise_label(text) not in labels and is_free_text(text) for text in answers)
    return "text" if prose > _MOST_PROSE_AMONG_LABELS * len(answers) else "label"


def _is_structured(answer: str) -> bool:
    output = parse_json(answer)
    return output.form == "broken" or isinstance(output.value, dict | list)


def _closed_set(expected: Iterable[Any]) -> set[str]:
    """Return the expected answers if they are short and cases share them, as labels are."""
    given = [normalise_label(value) for value in expected if isinstance(value, str)]
    distinct = set(given)
    is_closed = 2 * len(distinct) <= len(given)
    # Canned sentences with figures or clauses are answers, which a model may put in other words.
    return {label for label in distinct if is_closed and _is_terse(label)}


def _is_terse(label: str) -> bool:
    is_short = len(label.split()) <= 5 if label.isascii() else len(label) <= 12
    return is_short and not any(char.isdigit() or char == "," for char in label)
