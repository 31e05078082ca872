"""How often the gate is wrong, and how many calls it takes, on simulated models.

    python benchmarks/gate_simulation.py [--runs 1000] [--sizes 20 50 100 200 2000]
    python benchmarks/gate_simulation.py --scenarios

Only the model is simulated. Scoring, stopping and the verdict are the gate's own code.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product

import numpy as np

from morphtrace_evals.stats.gate_checks import Limits
from morphtrace_evals.stats.gate_decision import Decision
from morphtrace_evals.stats.gate_scores import Score, repeats_for, score_case, score_repeat

LABELS = 10
CALLS_A_REPEAT = 5  # two clean calls and three variants
FAILED = -1
BLOCK_OF_CASES = 100  # drawn at a time, since most runs stop early
# The chance that a call gives a random other label, by the noise floor that results.
SLIP_BY_NOISE = {0.0: 0.0, 0.05: 0.025, 0.15: 0.08, 0.5: 0.3}
BASELINE_AVS = 0.035


@dataclass(frozen=True)
class Scenario:
    cases: int
    avs: float
    noise: float = 0.0
    paired: bool = True
    failures: float = 0.0
    chinese_avs: float | None = None  # if set, a tenth of the cases are Chinese, with this AVS


@dataclass
class Tally:
    runs: int = 0
    calls: int = 0
    events: Counter[str] = field(default_factory=Counter)

    def percent(self, event: str) -> float:
        return 100 * self.events[event] / self.runs


@cache
def score_outputs(first: int, second: int, *variants: int) -> Score:
    def differ(one: int, other: int) -> bool:
        return one != other or FAILED in (one, other)

    return score_repeat(
        [differ(first, output) for output in variants],
        [differ(second, output) for output in variants],
        noisy=differ(first, second),
        correct=first == 0,
    )


def draw_outputs(rng: np.random.Generator, avs: np.ndarray, scenario: Scenario) -> np.ndarray:
    """Labels by case, repeat and call. Label 0 is the right one."""
    shape = (len(avs), repeats_for(scenario.cases), CALLS_A_REPEAT)
    # A case's own flip rate: its variants are correlated by 0.3.
    fragility = rng.beta(np.maximum(7 / 3 * avs, 1e-12), 7 / 3 * (1 - avs))
    outputs = (rng.random(shape) < fragility[:, None, None]) * rng.integers(1, LABELS, shape)
    outputs[:, :, :2] = 0
    slips = (rng.random(shape) < SLIP_BY_NOISE[scenario.noise]) * rng.integers(1, LABELS, shape)
    return np.where(rng.random(shape) < scenario.failures, FAILED, (outputs + slips) % LABELS)


def draw_cases(
    rng: np.random.Generator, scenario: Scenario, chinese: np.ndarray
) -> Iterator[tuple[list[list[int]], list[list[int]], int, bool]]:
    for start in range(0, scenario.cases, BLOCK_OF_CASES):
        block = chinese[start : start + BLOCK_OF_CASES]
        new = draw_outputs(rng, np.where(block, scenario.chinese_avs or 0, scenario.avs), scenario)
        old = draw_outputs(rng, np.full(len(block), BASELINE_AVS), scenario)
        failed = (new == FAILED).sum((1, 2)) + scenario.paired * (old == FAILED).sum((1, 2))
        yield from zip(new.tolist(), old.tolist(), failed.tolist(), block.tolist(), strict=True)


def run_once(rng: np.random.Generator, scenario: Scenario) -> Decision:
    in_chinese = 0 if scenario.chinese_avs is None else scenario.cases // 10
    chinese = rng.permutation(scenario.cases) < in_chinese
    groups = {("language", "zh"): in_chinese, ("language", "en"): scenario.cases - in_chinese}
    decision = Decision(Limits(), usable=scenario.cases, baseline=scenario.paired, groups=groups)
    calls = repeats_for(scenario.cases) * CALLS_A_REPEAT * (1 + scenario.paired)
    for new, old, failed, is_chinese in draw_cases(rng, scenario, chinese):
        score = score_case(
            [score_outputs(*repeat) for repeat in new],
            [score_outputs(*repeat) if scenario.paired else None for repeat in old],
        )
        group = ("language", "zh" if is_chinese else "en")
        if decision.add(score, calls=calls, failed_calls=failed, groups=[group]):
            break
    return decision


def simulate(scenario: Scenario, runs: int, seed: int = 0) -> Tally:
    rng, tally = np.random.default_rng(seed), Tally(runs)
    for _ in range(runs):
        decision = run_once(rng, scenario)
        conclusion = decision.conclude()
        tally.calls += decision.calls // (1 + scenario.paired)
        tally.events[conclusion.verdict] += 1
        tally.events[f"exit {conclusion.exit_code}"] += 1
        chinese = decision.groups.get(("language", "zh"))
        tally.events["names zh"] += chinese is not None and chinese.proven_over()
    return tally


SCENARIOS = {
    "at the limit, no baseline": Scenario(2000, 0.08, paired=False),
    "sound, no baseline": Scenario(2000, 0.035, paired=False),
    "1% of calls fail": Scenario(50, 0.035, failures=0.01),
    "10% of calls fail": Scenario(50, 0.035, failures=0.1),
    "50% noise floor": Scenario(50, 0.035, noise=0.5),
    "Chinese tenth at 28%": Scenario(2000, 0.035, chinese_avs=0.28),
    "the same, no baseline": Scenario(2000, 0.035, paired=False, chinese_avs=0.28),
    "the same, flawless English": Scenario(2000, 0.0, paired=False, chinese_avs=0.28),
    "sound in both languages": Scenario(2000, 0.035, chinese_avs=0.035),
    "the same, 15% noise": Scenario(2000, 0.035, noise=0.15, chinese_avs=0.035),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sizes", type=int, nargs="+", default=[20, 50, 100, 200, 2000])
    parser.add_argument("--scenarios", action="store_true", help="limits, faults and languages")
    options = parser.parse_args()
    grid = product(options.sizes, (0.035, 0.127, 0.288), (0.0, 0.05, 0.15))
    table = {f"N={n} AVS={avs:.1%} noise={z:.0%}": Scenario(n, avs, z) for n, avs, z in grid}
    events = ("exit 0", "exit 1", "exit 3", "pass", "block", "names zh")
    print(f"{'% of runs':30}", *(f"{event:>8}" for event in events), "candidate calls")
    for name, scenario in (SCENARIOS if options.scenarios else table).items():
        tally = simulate(scenario, options.runs, options.seed)
        shares = (f"{tally.percent(event):8.1f}" for event in events)
        print(f"{name:30}", *shares, f"{tally.calls / tally.runs:15,.0f}", flush=True)


if __name__ == "__main__":
    main()
