"""Precision, recall and F1 from pairs of expected and given labels."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

# Keeps a result small when a model rambles. The averages always cover every class.
_CLASSES_KEPT = 200
_CELLS_KEPT = 1000


@dataclass(frozen=True, slots=True)
class ClassScore:
    label: str
    cases: int  # that expect it
    precision: float | None  # None if it was never given
    recall: float | None  # None if it was never expected
    f1: float


@dataclass(frozen=True, slots=True)
class Confusion:
    expected: str
    given: str | None  # None: the call failed, or its output could not be read
    cases: int


@dataclass(frozen=True, slots=True)
class Classification:
    macro_precision: float
    macro_recall: float
    macro_f1: float
    class_count: int
    classes: tuple[ClassScore, ...]  # the commonest first
    confusion: tuple[Confusion, ...]  # the matrix's cells that are not 0, the largest first


def classification(pairs: Iterable[tuple[str, str | None]]) -> Classification:
    """Average over every label that was expected or given, as scikit-learn does.

    A missing answer lowers its class's recall, and is no class of its own.
    """
    cells = Counter(pairs)
    expected: Counter[str] = Counter()
    given: Counter[str] = Counter()
    for (wanted, answer), cases in cells.items():
        expected[wanted] += cases
        if answer is not None:
            given[answer] += cases
    scores = [
        ClassScore(
            label,
            expected[label],
            cells[label, label] / given[label] if given[label] else None,
            cells[label, label] / expected[label] if expected[label] else None,
            2 * cells[label, label] / (expected[label] + given[label]),
        )
        for label in sorted(expected | given, key=lambda x: (-expected[x], -given[x], x))
    ]
    return Classification(
        fmean(score.precision or 0 for score in scores),
        fmean(score.recall or 0 for score in scores),
        fmean(score.f1 for score in scores),
        len(scores),
        tuple(scores[:_CLASSES_KEPT]),
        tuple(Confusion(*pair, cases) for pair, cases in cells.most_common(_CELLS_KEPT)),
    )
