"""A few cells of benchmarks/gate_simulation.py, at fewer runs than the documented table."""

from math import sqrt

import pytest

from benchmarks.gate_simulation import Scenario, simulate

RUNS = 200


@pytest.mark.parametrize(
    ("scenario", "mistake", "percent", "calls"),
    [
        (Scenario(20, 0.035, noise=0.15), "exit 1", 4.9, 1000),
        (Scenario(100, 0.127), "exit 0", 0.7, 1000),
        (Scenario(2000, 0.035), "exit 1", 0.0, 2130),
        (Scenario(2000, 0.127), "exit 0", 0.0, 788),
        (Scenario(2000, 0.288), "exit 0", 0.0, 127),
        (Scenario(2000, 0.035, chinese_avs=0.035), "exit 1", 0.0, 3000),
    ],
)
def test_mistakes_and_calls(scenario, mistake, percent, calls):
    tally = simulate(scenario, RUNS)
    assert tally.percent(mistake) <= percent + 1 + 4 * sqrt(percent * (100 - percent) / RUNS)
    assert tally.calls / RUNS <= calls * 1.1


def test_a_fragile_tenth_in_chinese_is_named():
    scenario = Scenario(2000, 0.0, paired=False, chinese_avs=0.28)
    assert simulate(scenario, RUNS).percent("names zh") == 100
