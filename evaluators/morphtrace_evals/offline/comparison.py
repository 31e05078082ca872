"""Two runs, case by case."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal

import orjson

from morphtrace.errors import MorphtraceError
from morphtrace_evals.offline.configuration import flattened
from morphtrace_evals.offline.metrics import in_order
from morphtrace_evals.offline.result import EvalResult, ScoredCase
from morphtrace_evals.stats.proportions import mcnemar

ALPHA = 0.05


@dataclass(frozen=True, slots=True)
class Side:
    """What is compared of a gate run or an eval run."""

    run_id: str
    suite: str
    target: str
    config: Mapping[str, Any]
    metrics: Mapping[str, float | None]
    items: Sequence[ScoredCase]


@dataclass(frozen=True, slots=True)
class RunName:
    run_id: str
    suite: str
    target: str


@dataclass(frozen=True, slots=True)
class ChangedCase:
    id: str
    before: ScoredCase
    after: ScoredCase


@dataclass(frozen=True, slots=True)
class MetricChange:
    before: float | None
    after: float | None
    cases: int | None = None  # the pairs behind it; None for a figure of each whole run
    p_value: float | None = None


@dataclass(frozen=True, slots=True)
class Comparison:
    verdict: Literal["better", "worse", "no_clear_change"]
    p_value: float
    before: RunName
    after: RunName
    cases: int  # in both runs, unedited
    only_before: int
    only_after: int
    edited: int  # the same id, with another input or label
    failed_calls: int  # of the fixed and the broken, those whose failure was the infrastructure's
    metrics: dict[str, MetricChange]
    config: dict[str, tuple[str | None, str | None]]  # what differs: before, after
    fixed: tuple[ChangedCase, ...]
    broken: tuple[ChangedCase, ...]

    def to_json(self) -> bytes:
        return orjson.dumps(self, option=orjson.OPT_INDENT_2)


def eval_side(result: EvalResult, items: Sequence[ScoredCase] | None = None) -> Side:
    """A stored run's `items` are kept apart from its result."""
    items = result.items if items is None else items
    return Side(result.run_id, result.suite, result.target, result.config, result.metrics, items)


def compare_sides(before: Side, after: Side) -> Comparison:
    earlier = {item.id: item for item in before.items}
    shared = [ChangedCase(x.id, earlier[x.id], x) for x in after.items if x.id in earlier]
    pairs = [pair for pair in shared if pair.before.fingerprint == pair.after.fingerprint]
    if not pairs:
        raise MorphtraceError(
            "The two runs have no case in common. Compare runs of the same cases, with the "
            "same ids and, for the gate, the same seed and variants."
        )
    fixed = tuple(p for p in pairs if p.before.passed is False and p.after.passed)
    broken = tuple(p for p in pairs if p.before.passed and p.after.passed is False)
    p_value = mcnemar(len(fixed), len(broken))
    direction: Literal["better", "worse"] = "better" if len(fixed) > len(broken) else "worse"
    old, new = flattened(before.config), flattened(after.config)
    return Comparison(
        direction if p_value < ALPHA else "no_clear_change",
        p_value,
        RunName(before.run_id, before.suite, before.target),
        RunName(after.run_id, after.suite, after.target),
        len(pairs),
        len(before.items) - len(shared),
        len(after.items) - len(shared),
        len(shared) - len(pairs),
        sum("infrastructure" in (p.before.cause, p.after.cause) for p in (*fixed, *broken)),
        _metric_changes(before, after, pairs),
        {key: (old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)},
        fixed,
        broken,
    )


def _metric_changes(
    before: Side, after: Side, pairs: Sequence[ChangedCase]
) -> dict[str, MetricChange]:
    scores: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    for pair in pairs:
        for name, score in pair.after.scores.items():
            if name in pair.before.scores:
                scores[name].append((pair.before.scores[name], score))
    changes = {}
    for name in in_order(list({**before.metrics, **after.metrics})):
        if paired := scores.get(name):
            # For a graded score, the same sum is the sign test.
            p_value = mcnemar(sum(b > a for a, b in paired), sum(b < a for a, b in paired))
            old, new = map(fmean, zip(*paired, strict=True))
            changes[name] = MetricChange(old, new, len(paired), p_value)
        else:
            changes[name] = MetricChange(before.metrics.get(name), after.metrics.get(name))
    return changes
