"""Recall@k, MRR and NDCG@k, as trec_eval defines them."""

import math
from collections.abc import Iterable, Mapping, Sequence


def rank_scores(
    ranked: Sequence[str], grades: Mapping[str, int], ks: Sequence[int], min_grade: int = 1
) -> dict[str, float]:
    """A chunk that comes twice counts once, and still takes up its second place.

    >>> rank_scores(["a", "a"], {"a": 1, "b": 1}, [2])["recall@2"]
    0.5
    """
    first_ranks: dict[str, int] = {}
    for rank, chunk in enumerate(ranked, 1):
        if grades.get(chunk, 0) > 0:
            first_ranks.setdefault(chunk, rank)
    gains = [(rank, grades[chunk]) for chunk, rank in first_ranks.items()]
    ideal = list(enumerate(sorted((g for g in grades.values() if g > 0), reverse=True), 1))
    hits = [rank for rank, grade in gains if grade >= min_grade]
    relevant = sum(grade >= min_grade for _, grade in ideal)
    scores = {"mrr": 1 / hits[0] if hits else 0.0}
    for k in ks:
        scores[f"recall@{k}"] = sum(rank <= k for rank in hits) / relevant if hits else 0.0
    for k in ks:
        scores[f"ndcg@{k}"] = _gain(gains, k) / _gain(ideal, k) if gains else 0.0
    return scores


def _gain(graded_ranks: Iterable[tuple[int, int]], k: int) -> float:
    return sum(grade / math.log2(rank + 1) for rank, grade in graded_ranks if rank <= k)
