"""A ledger's totals as Prometheus counters and histograms.

Every outcome, failure type and kind of feedback is there at 0 with a label set's first request,
because `increase()` cannot see the step with which a series begins.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import get_args

from prometheus_client import Metric
from prometheus_client.samples import Exemplar
from prometheus_client.utils import floatToGoString

from morphtrace.schema import Failure, FeedbackKind
from morphtrace_dash.metrics.ledger import Cell
from morphtrace_store.queries.tallies import (
    BILLION,
    LABEL_NAMES,
    REQUEST_BOUNDS,
    STAGES,
    STEP_BOUNDS,
    Dimension,
    Example,
    Labels,
)

Examples = dict[tuple[Labels, bool, int], Example]

_PREFIXES = {"service": "morphtrace_", "arm": "morphtrace_arm_"}
_FAILURES: tuple[str, ...] = get_args(Failure)
_OUTCOMES = {"success": ("",), "failure": _FAILURES}
_ANY_OUTCOME = ("", *_FAILURES)
_COUNTERS = {
    "requests": "Requests, by the outcome that their spans gave.",
    "failures": "Failed requests, by type of failure.",
    "tokens": "Tokens of the requests' model calls.",
    "cost_usd": "Cost of the requests whose every call has a price.",
    "priced_requests": "Requests whose cost is known.",
}
_HISTOGRAMS = {
    "request_duration_seconds": "Time from the start of a request to its end.",
    "stage_duration_seconds": "Time that a request spent in a stage that it reached.",
    "first_chunk_seconds": "Time to the first chunk of a request's last streamed call.",
}


def request_families(
    dimension: Dimension, totals: Mapping[Cell, int], examples: Examples
) -> Iterator[Metric]:
    prefix = _PREFIXES[dimension]
    families = {name: Metric(prefix + name, text, "counter") for name, text in _COUNTERS.items()}
    families |= {
        name: Metric(prefix + name, text, "histogram") for name, text in _HISTOGRAMS.items()
    }
    by_labels: dict[Labels, Counter[tuple[str, str, int]]] = {}
    for cell, value in totals.items():
        figures = by_labels.setdefault(cell.labels, Counter())
        figures[cell.measure, cell.failure, cell.bucket] += value
    for labels, figures in sorted(by_labels.items()):
        series = _Series(families, dict(zip(LABEL_NAMES[dimension], labels, strict=True)), figures)
        for outcome in _OUTCOMES:
            keys = ((labels, outcome == "failure", n) for n in range(len(REQUEST_BOUNDS) + 1))
            series.add_outcome(outcome, [examples.get(key) for key in keys])
        series.add_failures()
        series.add_steps()
    return iter(families.values())


def feedback_family(
    dimension: Dimension, totals: Mapping[Cell, int], known: Collection[Labels]
) -> Metric:
    text = "Requests that got feedback of a kind, counted when it arrives."
    family = Metric(f"{_PREFIXES[dimension]}feedback", text, "counter")
    for labels in sorted({*known, *(cell.labels for cell in totals)}):
        named = dict(zip(LABEL_NAMES[dimension], labels, strict=True))
        for kind in get_args(FeedbackKind):
            value = totals.get(Cell(kind, labels, "", 0), 0)
            family.add_sample(f"{family.name}_total", named | {"kind": kind}, value)
    return family


class _Series:
    """Adds the samples of one label set."""

    def __init__(
        self,
        families: Mapping[str, Metric],
        labels: dict[str, str],
        figures: Counter[tuple[str, str, int]],
    ) -> None:
        self._families = families
        self._labels = labels
        self._figures = figures

    def add_outcome(self, outcome: str, examples: Sequence[Example | None]) -> None:
        failures, own = _OUTCOMES[outcome], {"outcome": outcome}
        buckets = self._buckets("duration", failures, REQUEST_BOUNDS)
        self._count("requests", own, sum(buckets))
        seconds = self._sum("duration_sum", failures) / BILLION
        self._observe("request_duration_seconds", own, REQUEST_BOUNDS, buckets, seconds, examples)
        for kind in ("input", "output"):
            if self._sum(f"{kind}_tokens", _ANY_OUTCOME):
                self._count("tokens", own | {"type": kind}, self._sum(f"{kind}_tokens", failures))
        self._count("priced_requests", own, self._sum("priced", failures))
        if self._sum("priced", _ANY_OUTCOME):
            self._count("cost_usd", own, self._sum("cost", failures) / BILLION)

    def add_failures(self) -> None:
        for failure in _FAILURES:
            requests = sum(self._buckets("duration", (failure,), REQUEST_BOUNDS))
            self._count("failures", {"type": failure}, requests)

    def add_steps(self) -> None:
        steps = [(stage, "stage_duration_seconds", {"stage": stage}) for stage in STAGES]
        for measure, family, own in (*steps, ("first_chunk", "first_chunk_seconds", {})):
            if any(buckets := self._buckets(measure, _ANY_OUTCOME, STEP_BOUNDS)):
                seconds = self._sum(f"{measure}_sum", _ANY_OUTCOME) / BILLION
                self._observe(family, own, STEP_BOUNDS, buckets, seconds, [None] * len(buckets))

    def _sum(self, measure: str, failures: Sequence[str], bucket: int = 0) -> int:
        return sum(self._figures.get((measure, failure, bucket), 0) for failure in failures)

    def _buckets(self, measure: str, failures: Sequence[str], bounds: Sequence[float]) -> list[int]:
        return [self._sum(measure, failures, bucket) for bucket in range(len(bounds) + 1)]

    def _count(self, name: str, own: dict[str, str], value: float) -> None:
        family = self._families[name]
        family.add_sample(f"{family.name}_total", self._labels | own, value)

    def _observe(
        self,
        name: str,
        own: dict[str, str],
        bounds: Sequence[float],
        buckets: Sequence[int],
        seconds: float,
        examples: Sequence[Example | None],
    ) -> None:
        family, labels, total = self._families[name], self._labels | own, 0
        for bound, count, example in zip((*bounds, float("inf")), buckets, examples, strict=True):
            total += count
            le = {"le": floatToGoString(bound)}  # type: ignore[no-untyped-call]
            exemplar = _exemplar(example) if example else None
            family.add_sample(f"{family.name}_bucket", labels | le, total, exemplar=exemplar)
        family.add_sample(f"{family.name}_count", labels, total)
        family.add_sample(f"{family.name}_sum", labels, seconds)


def _exemplar(example: Example) -> Exemplar:
    # With no time of its own it takes the scrape's. Prometheus drops those that come out of order.
    return Exemplar({"trace_id": example.trace_id}, example.duration_ms / 1000)
