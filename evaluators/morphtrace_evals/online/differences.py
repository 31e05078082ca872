"""From each arm's sums to its figures, and to an interval for each difference."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from morphtrace_evals.online.metrics import FEEDBACK_METRICS, METRICS, Metric, tolerance
from morphtrace_evals.online.result import Arm, Difference
from morphtrace_evals.online.settings import AbSettings
from morphtrace_evals.stats import percentiles, sequential
from morphtrace_evals.stats.sequential import Interval
from morphtrace_store.queries.experiments_records import PERCENTILES, ArmSums, UserSums


@dataclass(frozen=True, slots=True)
class Sample:
    """An arm's counted requests in one period, and the latencies fetched so far by rank."""

    sums: ArmSums | None
    by_rank: Mapping[int, float]

    def user_sums(self, metric: Metric) -> UserSums:
        if self.sums is None:
            return UserSums()
        if metric.name in PERCENTILES:
            return self.sums.percentiles[metric.name].below
        return self.sums.means[metric.name]


@dataclass(frozen=True, slots=True)
class Design:
    """What is fixed for every comparison of one experiment."""

    settings: AbSettings
    treatments: int
    measured: frozenset[str]

    @classmethod
    def of(cls, rows: Sequence[ArmSums], treatments: int, settings: AbSettings) -> "Design":
        measured = {name for row in rows for name, sums in row.means.items() if sums.n}
        if not any(row.requests_with_feedback for row in rows):
            measured -= set(FEEDBACK_METRICS)
        return cls(settings, treatments, frozenset(measured | set(PERCENTILES)))

    def multiplier(self, metric: Metric, users: float) -> float:
        alpha = self.settings.alpha / self.treatments
        if metric.role == "guardrail":
            alpha /= sum(METRICS[name].role == "guardrail" for name in self.measured)
        return sequential.multiplier(users, alpha, self.settings.n_star)

    def estimate(self, metric: Metric, sums: ArmSums | None) -> float | None:
        if sums is None or metric.name not in self.measured:
            return None
        if metric.name in PERCENTILES:
            return sums.percentiles[metric.name].value
        return sequential.mean(sums.means[metric.name])


def arm_figures(sums: ArmSums | None, design: Design) -> Arm:
    if sums is None:
        return Arm()
    estimates = {name: design.estimate(metric, sums) for name, metric in METRICS.items()}
    return Arm(sums.users, sums.requests, sums.counted, failures=sums.failures, **estimates)


def wanted_ranks(sums: ArmSums, other: ArmSums, design: Design) -> Iterator[int]:
    """Yield the ranks of the latencies that bound this arm's percentiles against `other`."""
    if min(sums.users, other.users) < design.settings.min_users:
        return
    for name, level in PERCENTILES.items():
        z = design.multiplier(METRICS[name], sums.users + other.users)
        yield from filter(None, percentiles.bound_ranks(level, sums.percentiles[name].below, z))


def differences(control: Sample, treatment: Sample, design: Design) -> dict[str, Difference]:
    return {name: difference(each, control, treatment, design) for name, each in METRICS.items()}


def difference(
    metric: Metric, control: Sample, treatment: Sample, design: Design, growth: float = 1
) -> Difference:
    """Compare two arms, or foresee the comparison at `growth` times today's users."""
    before, after = design.estimate(metric, control.sums), design.estimate(metric, treatment.sums)
    found = Difference(
        metric.role, before, after, tolerance=tolerance(metric, before, design.settings)
    )
    if metric.name not in design.measured:
        return replace(found, note="not measured")
    if before is None or after is None:
        return replace(found, note="no data in one arm")
    delta = sequential.change(before, after)
    found = replace(found, difference=delta, relative=delta / before if before else None)
    if min(arm.user_sums(metric).users for arm in (control, treatment)) < design.settings.min_users:
        return replace(found, note="too few users")

    bounds = _interval(metric, control, treatment, design, growth)
    low, high = (end if math.isfinite(end) else None for end in (bounds.low, bounds.high))
    note = None if before else "no relative change: control is 0"
    return replace(
        found,
        low=low,
        high=high,
        significant=bounds.low > 0 or bounds.high < 0,
        note="too few requests" if low is None or high is None else note,
    )


def _interval(
    metric: Metric, control: Sample, treatment: Sample, design: Design, growth: float
) -> Interval:
    before, after = control.user_sums(metric), treatment.user_sums(metric)
    users = before.users + after.users
    z = design.multiplier(metric, users * growth)
    if metric.name not in PERCENTILES:
        rate = metric.unit == "ratio"
        return sequential.mean_difference(before * growth, after * growth, z, rate=rate)

    z_now = design.multiplier(metric, users)
    return percentiles.percentile_difference(
        *(_percentile(metric, arm, z_now, z, growth) for arm in (control, treatment))
    )


def _percentile(metric: Metric, sample: Sample, z_now: float, z: float, growth: float) -> Interval:
    assert sample.sums is not None
    level, point = PERCENTILES[metric.name], sample.sums.percentiles[metric.name]
    ranks = percentiles.bound_ranks(level, point.below, z_now)
    now = percentiles.percentile_interval(point.value, ranks, sample.by_rank)
    if growth == 1:
        return now
    # Latencies yet to come are unknown, so the bounds close in as a mean's would. A side that is
    # open today takes the other side's width, once there are requests enough to close it.
    widths = [point.value - now.low, now.high - point.value]
    shrink = z / z_now / math.sqrt(growth)
    down, up = (shrink * (min(widths) if math.isinf(width) else width) for width in widths)
    low, high = percentiles.bound_ranks(level, point.below * growth, z)
    return Interval(
        point.value,
        -math.inf if low is None else point.value - down,
        math.inf if high is None else point.value + up,
    )
