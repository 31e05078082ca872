"""Woodruff intervals for percentiles, with requests clustered by user."""

import math
from collections.abc import Mapping

from morphtrace_evals.stats.sequential import Interval, change, variance
from morphtrace_store.queries.experiments_records import RANK_SLACK, UserSums


def rank(level: float, requests: float) -> int:
    """Return which smallest value, counting from 1, is the percentile at `level`."""
    return max(1, math.ceil(level * requests - RANK_SLACK))


def bound_ranks(level: float, below: UserSums, z: float) -> tuple[int | None, int | None]:
    """Return the ranks that bound a percentile; None where the data run out.

    `below` sums the requests that are at most as slow as the percentile.
    """
    width = z * math.sqrt(max(variance(below), level * (1 - level) / below.n))
    low, high = level - width, level + width
    return rank(low, below.n) if low > 0 else None, rank(high, below.n) if high < 1 else None


def percentile_interval(
    value: float, ranks: tuple[int | None, int | None], by_rank: Mapping[int, float]
) -> Interval:
    low, high = ranks
    return Interval(
        value,
        -math.inf if low is None else by_rank[low],
        math.inf if high is None else by_rank[high],
    )


def percentile_difference(control: Interval, treatment: Interval) -> Interval:
    """Return treatment minus control. A tail is lopsided, so each side has its own width."""
    delta = change(control.estimate, treatment.estimate)
    down = math.hypot(treatment.estimate - treatment.low, control.high - control.estimate)
    up = math.hypot(treatment.high - treatment.estimate, control.estimate - control.low)
    return Interval(delta, delta - down, delta + up)
