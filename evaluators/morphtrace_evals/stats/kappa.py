"""Agreement between two raters, beyond what chance gives."""

from collections import Counter
from collections.abc import Sequence


def weighted_kappa(pairs: Sequence[tuple[int, int]]) -> float | None:
    """Return Cohen's kappa with quadratic weights; None if both gave one rating throughout."""
    first, second = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    by_chance = sum((a - b) ** 2 * first[a] * second[b] for a in first for b in second)
    observed = sum((a - b) ** 2 for a, b in pairs)
    return 1 - observed * len(pairs) / by_chance if by_chance else None
