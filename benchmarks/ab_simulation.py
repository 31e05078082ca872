"""How often the A/B statistics err, and how often they find a real change, on seeded traffic.

Each run has 10,000 users, a few heavy and many light, who return at random. The sums that the store
computes are built here in NumPy; every interval and alarm comes from the product.

    python benchmarks/ab_simulation.py [--runs 1000] [--only TEXT]

Exits with 1 if a figure is worse than its reference by more than chance allows.
"""

import argparse
import math
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from morphtrace_evals.online.settings import AbSettings
from morphtrace_evals.stats import percentiles, sample_ratio, sequential
from morphtrace_store.queries.experiments_records import PERCENTILES, UserSums

USERS = 10_000
SETTINGS = AbSettings()


@dataclass(frozen=True)
class Traffic:
    """Requests in order of user, then time."""

    user_arm: np.ndarray
    user: np.ndarray
    look: np.ndarray  # the first look that sees the request
    user_start: np.ndarray  # where each user's requests begin
    looks: int

    @property
    def arm(self):
        return self.user_arm[self.user]


def draw_traffic(rng, treated_share, looks):
    counts = np.ceil(rng.lognormal(1, 1, USERS)).astype(int)
    user = np.repeat(np.arange(USERS), counts)
    user_start = np.cumsum(counts) - counts
    arrival = rng.random(USERS)
    time = arrival[user] + rng.random(len(user)) * (1 - arrival[user])
    time[user_start] = arrival
    look = np.sort(user * looks + (time * looks).astype(int)) % looks
    return Traffic((rng.random(USERS) < treated_share).astype(int), user, look, user_start, looks)


def draw_events(rng, traffic, rates):
    rate = np.asarray(rates)[traffic.user_arm]
    own = rng.beta(4 * rate, 4 * (1 - rate))
    return (rng.random(len(traffic.user)) < own[traffic.user]).astype(float)


def draw_latencies(rng, traffic, slowdown=1.0):
    spread = rng.normal(0, 0.5, USERS)[traffic.user] + rng.normal(0, 0.7, len(traffic.user))
    return np.exp(spread) * slowdown**traffic.arm


def sums_by_look(traffic, values):
    """Yield control's and treatment's sums at each look, from what each request adds to them."""
    start = traffic.user_start[traffic.user]
    running = np.cumsum(values) - values
    y, n = running - running[start], np.arange(len(values)) - start  # before the request
    gains = [n == 0, values, None, values * (2 * y + values), 2 * n + 1, y + values * (n + 1)]
    cell = traffic.look * 2 + traffic.arm
    totals = np.stack([np.bincount(cell, gain, traffic.looks * 2) for gain in gains], axis=1)
    for control, treatment in totals.reshape(-1, 2, 6).cumsum(axis=0).tolist():
        yield UserSums(*control), UserSums(*treatment)


def multiplier(control, treatment):
    """Return None while either arm is too small for an interval."""
    if min(control.users, treatment.users) < SETTINGS.min_users:
        return None
    return sequential.multiplier(control.users + treatment.users, SETTINGS.alpha, SETTINGS.n_star)


def mean_intervals(traffic, values, *, rate) -> Iterator[sequential.Interval]:
    for control, treatment in sums_by_look(traffic, values):
        if z := multiplier(control, treatment):
            yield sequential.mean_difference(control, treatment, z, rate=rate)


def excludes_zero(interval):
    return interval.low > 0 or interval.high < 0


def rate_differs(rng, *, rates, share):
    traffic = draw_traffic(rng, share, 200)
    intervals = mean_intervals(traffic, draw_events(rng, traffic, rates), rate=True)
    return [any(map(excludes_zero, intervals))]


def mean_latency_differs(rng, *, share):
    traffic = draw_traffic(rng, share, 200)
    intervals = mean_intervals(traffic, draw_latencies(rng, traffic), rate=False)
    return [any(map(excludes_zero, intervals))]


def complaints_look_safe(rng):
    traffic = draw_traffic(rng, 0.5, 200)
    intervals = mean_intervals(traffic, draw_events(rng, traffic, (0.001, 0.006)), rate=True)
    return [any(interval.high <= SETTINGS.complaint_tolerance for interval in intervals)]


def percentile_point(users, latencies, level):
    """Return the percentile of sorted `latencies`, and the sums of the requests up to it."""
    at = percentiles.rank(level, len(latencies))
    n, y = (np.bincount(part, minlength=USERS).astype(float) for part in (users, users[:at]))
    below = UserSums(np.count_nonzero(n), at, len(users), y @ y, n @ n, y @ n)
    return latencies[at - 1], below


def percentile_interval(latencies, value, below, level, z):
    ranks = percentiles.bound_ranks(level, below, z)
    by_rank = {rank: latencies[rank - 1] for rank in ranks if rank}
    return percentiles.percentile_interval(value, ranks, by_rank)


def percentiles_differ(rng, *, slowdown, share):
    traffic = draw_traffic(rng, share, 20)
    latency = draw_latencies(rng, traffic, slowdown)
    order = np.argsort(latency)
    by_arm = [order[traffic.arm[order] == arm] for arm in (0, 1)]
    found = dict.fromkeys(PERCENTILES.values(), False)
    for look in range(traffic.looks):
        seen = [requests[traffic.look[requests] <= look] for requests in by_arm]
        arms = [(traffic.user[requests], latency[requests]) for requests in seen]
        for level in [level for level, differs in found.items() if not differs]:
            points = [percentile_point(*arm, level) for arm in arms]
            if z := multiplier(points[0][1], points[1][1]):
                bounds = [
                    percentile_interval(latencies, *point, level, z)
                    for (_, latencies), point in zip(arms, points, strict=True)
                ]
                found[level] = excludes_zero(percentiles.percentile_difference(*bounds))
    return list(found.values())


def ratio_alarm(rng, *, share):
    cell = rng.integers(200, size=USERS) * 2 + (rng.random(USERS) < share)
    counts = np.bincount(cell, minlength=400).reshape(-1, 2).cumsum(axis=0).tolist()
    evidence = (
        sample_ratio.log_evidence({"a": a, "b": b}, {"a": 0.5, "b": 0.5}) for a, b in counts
    )
    return [max(evidence) >= sample_ratio.ALARM]


@dataclass(frozen=True)
class Scenario:
    name: str
    run: Callable
    reference: tuple[float, ...]  # in percent of runs
    power: bool = False  # whether more is better

    def measure(self, runs):
        rng = np.random.default_rng(zlib.crc32(self.name.encode()))
        return (100 * np.mean([self.run(rng) for _ in range(runs)], axis=0)).tolist()

    def meets(self, measured, runs):
        return all(
            (wanted - got if self.power else got - wanted)
            <= 1 + 4 * math.sqrt(wanted * (100 - wanted) / runs)
            for got, wanted in zip(measured, self.reference, strict=True)
        )


SCENARIOS = [
    Scenario("A/A success 90%, 50/50", partial(rate_differs, rates=(0.9, 0.9), share=0.5), (2.4,)),
    Scenario(
        "A/A complaints 0.5%, 90/10", partial(rate_differs, rates=(0.005, 0.005), share=0.1), (0.0,)
    ),
    Scenario("A/A mean latency, 50/50", partial(mean_latency_differs, share=0.5), (2.1,)),
    Scenario("A/A mean latency, 90/10", partial(mean_latency_differs, share=0.1), (0.7,)),
    Scenario(
        "A/A P50 / P95 / P99, 50/50",
        partial(percentiles_differ, slowdown=1, share=0.5),
        (1.7, 1.8, 1.7),
    ),
    Scenario(
        "A/A P50 / P95 / P99, 90/10",
        partial(percentiles_differ, slowdown=1, share=0.1),
        (1.0, 1.4, 2.1),
    ),
    Scenario(
        "Success 90% to 92%", partial(rate_differs, rates=(0.9, 0.92), share=0.5), (94.4,), True
    ),
    Scenario(
        "Latency x 1.15, P50 / P95 / P99",
        partial(percentiles_differ, slowdown=1.15, share=0.5),
        (100, 99.7, 80.9),
        True,
    ),
    Scenario("Complaints 0.1% to 0.6% wrongly within tolerance", complaints_look_safe, (1.8,)),
    Scenario("Ratio alarm, true 50/50", partial(ratio_alarm, share=0.5), (0.05,)),
    Scenario("Ratio alarm, true 53/47", partial(ratio_alarm, share=0.47), (97.3,), True),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", default="", help="run the scenarios whose name has this text")
    options = parser.parse_args()
    all_met = True
    for scenario in (each for each in SCENARIOS if options.only in each.name):
        measured = scenario.measure(options.runs)
        met = scenario.meets(measured, options.runs)
        all_met &= met
        got, wanted = (
            " / ".join(f"{p:.2f}" for p in row) for row in (measured, scenario.reference)
        )
        print(
            f"{scenario.name}: {got}% (reference {wanted}) {'ok' if met else 'WORSE'}", flush=True
        )
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
