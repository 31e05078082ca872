"""How well one text supports the sentences of another, on the scale of a cosine."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from morphtrace_evals.comparators.embedders import Vectors
from morphtrace_evals.comparators.entailment import Claim, EntailmentModel, Reading

# The worth of a unit of log-odds, by logistic regression on the development answers.
_FOR, _AGAINST = 1 / 8, 1 / 16
# Sentences in a premise. The wide one is the better guide, and several times as slow to read.
_NARROW, _WIDE = 2, 8


def mutual_support(model: EntailmentModel, a: str, b: str) -> float:
    return fmean(map(_support, model.read([(a, b), (b, a)])))


def supports(
    model: EntailmentModel, own: list[str], other: list[str], cosines: Vectors
) -> Iterator[float]:
    """Yield the support in `other` for each sentence that only `own` has, the least alike first."""
    for row in np.argsort(cosines.max(axis=1)):
        if (sentence := own[row]) in other:
            continue
        nearest = np.argsort(-cosines[row])
        for count in (_NARROW, _WIDE):
            support = _support(*model.read([_claim(model, sentence, other, nearest[:count])]))
            if support >= 0:
                break
        yield support


def _claim(
    model: EntailmentModel, sentence: str, other: list[str], nearest: NDArray[np.intp]
) -> Claim:
    """Make a premise of as many of the nearest sentences as fit, in their own order."""
    claim = " ".join(other[at] for at in sorted(nearest)), sentence
    if len(nearest) == 1 or model.fits(claim):
        return claim
    return _claim(model, sentence, other, nearest[:-1])


def _support(reading: Reading) -> float:
    return _FOR * reading.entailment - _AGAINST * reading.contradiction
