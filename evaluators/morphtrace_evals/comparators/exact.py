"""Labels and numbers: answers that are equal or not, whatever they resemble."""

from decimal import Decimal
from typing import Any

from morphtrace_evals.comparators.base import alternatives, answer_of
from morphtrace_evals.outputs import Quantity, normalise_label, parse_number
from morphtrace_evals.targets.model import Reply


class LabelComparator:
    async def same(self, a: Reply, b: Reply) -> bool | None:
        first, second = answer_of(a), answer_of(b)
        if not first or not second:
            return None
        return first == second or normalise_label(first) == normalise_label(second)

    async def correct(self, reply: Reply, expected: Any) -> bool:
        label = normalise_label(answer_of(reply))
        after_heading = normalise_label(label.partition(": ")[2])  # "Topic: balance"
        return any(
            wanted and wanted in (label, after_heading)
            for wanted in map(normalise_label, alternatives(expected))
        )


class NumberComparator:
    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance

    async def same(self, a: Reply, b: Reply) -> bool | None:
        first, second = parse_number(answer_of(a)), parse_number(answer_of(b))
        if first is None or second is None:
            return None
        return same_quantity(first, second, self._tolerance)

    async def correct(self, reply: Reply, expected: Any) -> bool:
        given = parse_number(answer_of(reply))
        return given is not None and any(
            wanted is not None and same_quantity(given, wanted, self._tolerance)
            for wanted in map(parse_number, alternatives(expected))
        )


def same_quantity(a: Quantity, b: Quantity, tolerance: float) -> bool:
    """A unit may be left out, but not changed."""
    if a.unit and b.unit and a.unit != b.unit:
        return False
    return abs(a.value - b.value) <= Decimal(str(tolerance)) * max(abs(a.value), abs(b.value))
