import math

import numpy as np
import pyarrow as pa
import pytest
import tea_tasting
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, dirichlet_multinomial

from benchmarks import ab_simulation
from morphtrace_evals.stats import percentiles, sample_ratio, sequential
from morphtrace_evals.stats.sequential import Interval
from morphtrace_store.queries.experiments_records import UserSums

A = UserSums(1000, 1900, 2200, 5700, 7000, 6100)
B = UserSums(1000, 2050, 2200, 6350, 7000, 6550)
HALVES = {"a": 0.5, "b": 0.5}
users = st.lists(
    st.lists(st.floats(0, 1e6, allow_subnormal=False), min_size=1, max_size=5),
    min_size=2,
    max_size=20,
)


def sums_of(values_by_user):
    y = np.array([sum(values) for values in values_by_user], dtype=float)
    n = np.array([len(values) for values in values_by_user], dtype=float)
    return UserSums(len(y), y.sum(), n.sum(), y @ y, n @ n, y @ n)


def test_worked_example_of_a_rate():
    z = sequential.multiplier(2000, 0.05, 5000)
    found = sequential.mean_difference(A, B, z, rate=True)
    assert sequential.variance(A) == pytest.approx(7.956526e-5, abs=5e-12)
    assert sequential.variance(B) == pytest.approx(4.574361e-5, abs=5e-12)
    assert sequential.difference_variance(A, B) == pytest.approx(1.282252e-4, abs=5e-11)
    assert (z, found.estimate, found.low, found.high) == pytest.approx(
        (3.123779, 0.068182, 0.032809, 0.103554), abs=5e-7
    )


def test_worked_example_of_a_percentile():
    below = sums_of([[value <= 4750 for value in range(at, at + 5)] for at in range(1, 5001, 5)])
    assert percentiles.rank(0.95, 5000) == 4750
    assert percentiles.bound_ranks(0.95, below, 3.123779) == (4643, 4858)


def test_worked_example_of_the_ratio_test():
    near, far = (sample_ratio.log_evidence({"a": a, "b": 10_000 - a}, HALVES) for a in (5200, 5300))
    assert (near, far) == pytest.approx((5.613613, 15.524012), abs=5e-7)
    assert near < sample_ratio.ALARM < far


@given(st.integers(0, 500), st.integers(1, 500), st.floats(0.2, 0.8))
def test_ratio_evidence_is_scipys_bayes_factor(a, b, share):
    prior = [100 * share, 100 * (1 - share)]
    expected = dirichlet_multinomial.logpmf([a, b], prior, a + b) - binom.logpmf(a, a + b, share)
    found = sample_ratio.log_evidence({"a": a, "b": b}, {"a": share, "b": 1 - share})
    assert found == pytest.approx(expected, abs=1e-8)


def test_a_user_in_an_unplanned_arm_is_certain_evidence():
    assert sample_ratio.log_evidence({"a": 5, "b": 5, "c": 1}, HALVES) == math.inf


def test_estimates_and_variances_agree_with_tea_tasting():
    rng = np.random.default_rng(0)
    arms = [[rng.lognormal(arm / 9, 1, rng.integers(1, 9)) for _ in range(400)] for arm in (0, 1)]
    rows = [{"variant": i, "y": u.sum(), "n": len(u)} for i, arm in enumerate(arms) for u in arm]
    metric = tea_tasting.RatioOfMeans("y", "n", use_t=False)
    oracle = tea_tasting.Experiment(m=metric).analyze(pa.Table.from_pylist(rows))["m"]

    control, treatment = map(sums_of, arms)
    delta = sequential.mean_difference(control, treatment, 1, rate=False).estimate
    error = math.sqrt(sequential.variance(control) + sequential.variance(treatment))
    assert (sequential.mean(control), sequential.mean(treatment), delta / error) == pytest.approx(
        (oracle.control, oracle.treatment, oracle.statistic), rel=1e-9
    )


@given(users, users, st.booleans())
def test_swapping_the_arms_mirrors_the_interval(one, other, rate):
    there = sequential.mean_difference(sums_of(one), sums_of(other), 3, rate=rate)
    back = sequential.mean_difference(sums_of(other), sums_of(one), 3, rate=rate)
    assert there.low <= there.estimate <= there.high
    assert (there.low, there.high) == pytest.approx((-back.high, -back.low))


@given(st.floats(1e-6, 1e6), st.lists(st.integers(1, 9), min_size=2, max_size=30))
def test_equal_values_give_no_difference_and_no_width(value, counts):
    control, treatment = (sums_of([[value] * (n + more) for n in counts]) for more in (0, 3))
    assert sequential.mean_difference(control, treatment, 3, rate=False) == Interval(0, 0, 0)


def test_no_events_do_not_prove_safety():
    quiet = sums_of([[0]] * 100)
    assert sequential.mean_difference(quiet, quiet, 3, rate=True).high == 9 / 109


@given(st.integers(1, 3000), st.sampled_from([0.5, 0.95, 0.99]))
def test_rank_is_numpys_inverted_cdf(size, level):
    expected = np.quantile(np.arange(1, size + 1), level, method="inverted_cdf")
    assert percentiles.rank(level, size) == expected


def test_a_tail_with_too_few_requests_has_no_upper_bound():
    ranks = percentiles.bound_ranks(0.99, sums_of([[1]] * 99 + [[0]]), 3)
    thin = percentiles.percentile_interval(99, ranks, {97: 97, 96: 96})
    found = percentiles.percentile_difference(Interval(90, 87, 94), thin)
    assert (found.estimate, found.high) == (9, math.inf)
    assert math.isfinite(found.low)


def test_the_simulation_builds_the_plain_per_user_sums():
    rng = np.random.default_rng(0)
    traffic = ab_simulation.draw_traffic(rng, 0.5, 4)
    values = ab_simulation.draw_latencies(rng, traffic)
    seen = (traffic.look <= 1) & (traffic.arm == 1)
    plain = sums_of(np.split(values[seen], np.flatnonzero(np.diff(traffic.user[seen])) + 1))
    found = list(ab_simulation.sums_by_look(traffic, values))[1][1]
    assert [found.users, found.y, found.n, found.yy, found.nn, found.yn] == pytest.approx(
        [plain.users, plain.y, plain.n, plain.yy, plain.nn, plain.yn]
    )


@pytest.mark.parametrize("scenario", ab_simulation.SCENARIOS, ids=lambda each: each.name)
def test_error_rates_and_power_under_continuous_looking(scenario):
    runs = 30 if len(scenario.reference) > 1 else 60
    measured = scenario.measure(runs)
    assert scenario.meets(measured, runs), measured
