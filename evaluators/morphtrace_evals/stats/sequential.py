"""Intervals for the difference of two arms that stay valid however often they are looked at.

Users are randomised and requests are observed, so every variance is taken over users.
"""

import math
from dataclasses import dataclass

from morphtrace_store.queries.experiments_records import UserSums

EPSILON = 1e-12


@dataclass(frozen=True, slots=True)
class Interval:
    """An estimate and its bounds, either of which may be infinite."""

    estimate: float
    low: float
    high: float


def mean(sums: UserSums) -> float | None:
    return sums.y / sums.n if sums.n else None


def variance(sums: UserSums) -> float:
    """Return the delta-method variance of the mean over requests. Needs two users."""
    ratio = sums.y / sums.n
    spread = sums.yy - 2 * ratio * sums.yn + ratio * ratio * sums.nn
    # Equal values leave only rounding error here, which the square root would magnify.
    if spread <= EPSILON * sums.yy:
        return 0.0
    return sums.users / (sums.users - 1) * spread / sums.n**2


def multiplier(users: float, alpha: float, n_star: int) -> float:
    """Return what stands in for 1.96 in a confidence sequence tuned for `n_star` users."""
    twice_log = -2 * math.log(alpha)
    t = users * (twice_log + math.log1p(twice_log)) / n_star
    return math.sqrt(2 * (t + 1) / t * math.log(math.sqrt(t + 1) / alpha))


def difference_variance(control: UserSums, treatment: UserSums) -> float:
    """A small arm that has yet to meet a rare value looks steady, so the pool sets a floor."""
    pool = control + treatment
    floor = variance(pool) * pool.users * (1 / control.users + 1 / treatment.users)
    return max(variance(control) + variance(treatment), floor)


def mean_difference(control: UserSums, treatment: UserSums, z: float, *, rate: bool) -> Interval:
    """Return treatment minus control, for a `multiplier` of `z`."""
    before, after = control.y / control.n, treatment.y / treatment.n
    delta = change(before, after)
    half = z * math.sqrt(difference_variance(control, treatment))
    if rate:
        # Having seen few events, or none, does not prove safety.
        half = max(half, z * z / (min(control.users, treatment.users) + z * z))
    return Interval(delta, delta - half, delta + half)


def change(before: float, after: float) -> float:
    """Return `after - before`, with rounding error read as no change."""
    delta = after - before
    return 0.0 if abs(delta) <= EPSILON * max(abs(before), abs(after)) else delta
