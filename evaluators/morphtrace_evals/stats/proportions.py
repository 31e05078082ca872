"""Rates from a fixed sample, looked at once."""

import math

Z_95 = 1.959963984540054


def wilson(successes: float, trials: int) -> tuple[float, float]:
    """Return the 95% Wilson interval. For a sum of scores from 0 to 1 it errs on the wide side."""
    if trials == 0:
        return 0.0, 1.0
    middle = successes + Z_95**2 / 2
    width = Z_95 * math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4)
    low, high = ((middle + side) / (trials + Z_95**2) for side in (-width, width))
    return 0.0 if successes == 0 else low, 1.0 if successes == trials else high


def mcnemar(better: int, worse: int) -> float:
    """Return the exact two-sided p-value for paired cases that changed one way or the other.

    >>> mcnemar(10, 2)
    0.03857421875
    """
    changed = better + worse
    ways = tail = 1
    for taken in range(min(better, worse)):
        ways = ways * (changed - taken) // (taken + 1)
        tail += ways
    return min(1.0, 2 * tail / (1 << changed))
