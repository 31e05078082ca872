"""The soak's two checks, each on what it must catch."""

from random import Random

import pytest

from benchmarks.soak.counts import Count
from benchmarks.soak.memory import trend

MINUTES = [second / 60 for second in range(0, 1200, 3)]


@pytest.mark.parametrize(("mib_a_minute", "flat"), [(0, True), (1, True), (2.5, False)])
def test_a_leak_shows_through_warm_up_and_peaks(mib_a_minute, flat):
    rng = Random(0)
    sizes = [
        400 + 25 * min(minute, 4) + mib_a_minute * minute + rng.choice((0, 2, 5, 9, 150))
        for minute in MINUTES
    ]
    found = trend(MINUTES, sizes)
    assert (found.mib_a_minute, found.flat) == (pytest.approx(mib_a_minute, abs=0.2), flat)


def test_errors_that_cancel_out_or_a_missing_series_do_not_add_up():
    assert not Count("store", "requests", {"a": 1, "b": 2}, {"a": 2, "b": 1}).adds_up
    assert not Count("/metrics", "failed writes", {"all": 0}, {"all": None}).adds_up
