"""Evidence about a bounded mean that stays valid wherever a run stops.

A gambler bets a fixed share of their wealth on each value being beyond a mean `m`. If `m` is the
true mean the game is fair, so their wealth reaches 1/p with probability at most p. The wealth here
is the average over five such gamblers (Waudby-Smith and Ramdas's betting method).
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import exp, fsum, log, log1p, sqrt
from operator import add

# Each value with the number of cases that have it. Few values recur, so long runs stay cheap.
Counts = Mapping[float, int]

_BETS = (0.1, 0.3, 0.5, 0.7, 0.9)
_BISECTIONS = 60
_TOLERANCE = 1e-12


def exceeds(value: float, limit: float) -> bool:
    return value - limit >= _TOLERANCE


class Wealth:
    """The running evidence that the mean lies beyond `mean`, on the far side from `edge`."""

    __slots__ = ("_edge", "_logs", "_mean")

    def __init__(self, mean: float, edge: float) -> None:
        self._mean, self._edge = mean, edge
        self._logs = [0.0] * len(_BETS)

    def add(self, value: float) -> None:
        self._logs = list(map(add, self._logs, _gains(value, self._mean, self._edge)))

    def log(self) -> float:
        return _log_mean(self._logs)

    def reaches(self, threshold: float) -> bool:
        needed = log(threshold)
        return max(self._logs) >= needed and self.log() >= needed


@lru_cache(maxsize=4096)
def _gains(value: float, mean: float, edge: float) -> tuple[float, ...]:
    return tuple(log1p(bet * (value - mean) / (mean - edge)) for bet in _BETS)


def _log_mean(logs: Sequence[float]) -> float:
    top = max(logs)
    return top + log(sum(exp(each - top) for each in logs) / len(logs))


def mean_of(counts: Counts) -> float:
    return fsum(value * cases for value, cases in counts.items()) / sum(counts.values())


def standard_error(counts: Counts) -> float:
    total, mean = sum(counts.values()), mean_of(counts)
    squares = fsum(cases * (value - mean) ** 2 for value, cases in counts.items())
    return sqrt(squares / (total - 1) / total) if total > 1 else 0.0


def interval(counts: Counts, low: float, high: float, alpha: float = 0.05) -> tuple[float, float]:
    """The means in `[low, high]` that the values do not rule out, however often one has looked."""
    mean, needed = mean_of(counts), log(2 / alpha)
    return _end(counts, mean, low, needed), _end(counts, mean, high, needed)


def _end(counts: Counts, mean: float, edge: float, needed: float) -> float:
    kept, ruled_out = mean, edge
    for _ in range(_BISECTIONS):
        if not exceeds(abs(kept - ruled_out), 0):
            break
        middle = (kept + ruled_out) / 2
        steps = [((value - middle) / (middle - edge), cases) for value, cases in counts.items()]
        logs = [sum(cases * log1p(bet * step) for step, cases in steps) for bet in _BETS]
        if _log_mean(logs) >= needed:
            ruled_out = middle
        else:
            kept = middle
    return kept
