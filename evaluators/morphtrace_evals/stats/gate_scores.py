"""From "do these two outputs differ?" to the per-case values that the gate tests."""

from collections.abc import Sequence
from dataclasses import dataclass

NET_RANGE = (-0.5, 1.0)


@dataclass(frozen=True, slots=True)
class Score:
    """One repeat of a case, or the mean of several."""

    raw: float
    noise: float
    net: float
    correct: float | None = None  # None without a label


@dataclass(frozen=True, slots=True)
class CaseScore:
    candidate: Score
    repeats: int
    delta: float | None = None  # None if no repeat has a baseline
    accuracy_drop: float | None = None


def repeats_for(suite_cases: int) -> int:
    """A small suite is repeated with fresh variants, up to 200 repeats in all."""
    return max(1, min(10, 200 // suite_cases))


def score_repeat(
    unlike_first: Sequence[bool],
    unlike_second: Sequence[bool],
    *,
    noisy: bool,
    correct: bool | None = None,
) -> Score:
    """Score the variants against each clean output. `noisy`: the two clean outputs differ."""
    first, second = sum(unlike_first), sum(unlike_second)
    net = max(NET_RANGE[0], (first + second) / (2 * len(unlike_first)) - noisy)
    return Score(first / len(unlike_first), float(noisy), net, correct)


def average(scores: Sequence[Score]) -> Score:
    if len(scores) == 1:
        return scores[0]
    return Score(
        raw=sum(score.raw for score in scores) / len(scores),
        noise=sum(score.noise for score in scores) / len(scores),
        net=sum(score.net for score in scores) / len(scores),
        correct=_mean([score.correct for score in scores if score.correct is not None]),
    )


def score_case(candidate: Sequence[Score], baseline: Sequence[Score | None]) -> CaseScore:
    """`baseline` has, for each of the candidate's repeats, the matching one or None."""
    pairs = [(new, old) for new, old in zip(candidate, baseline, strict=True) if old is not None]
    drops = [
        old.correct - new.correct
        for new, old in pairs
        if new.correct is not None and old.correct is not None
    ]
    deltas = [new.net - old.net for new, old in pairs]
    return CaseScore(average(candidate), len(candidate), _mean(deltas), _mean(drops))


def _mean(values: Sequence[float]) -> float | None:
    return sum(values) / len(values) if values else None
