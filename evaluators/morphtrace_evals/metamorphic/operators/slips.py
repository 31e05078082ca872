"""Spread spelling slips over a text."""

from collections.abc import Callable, Sequence
from random import Random
from typing import TypeVar

from morphtrace_evals.metamorphic.operators.text import Replacement, Text

Word = TypeVar("Word")

_CHARACTERS_A_SLIP = {"en": 180, "zh": 60}  # about thirty words in either language
_MOST_SLIPS = 4


def with_slips(
    text: Text,
    words: Sequence[Word],
    slips_of: Callable[[Word], Sequence[Replacement]],
    rng: Random,
) -> str | None:
    """Misspell one of `words`, or a few in a long text, where a single slip would be lost."""
    wanted = min(_MOST_SLIPS, 1 + len(text) // _CHARACTERS_A_SLIP[text.language])
    remaining = list(words)
    chosen: list[Replacement] = []
    while remaining and len(chosen) < wanted:
        at = rng.randrange(len(remaining))
        remaining[at], remaining[-1] = remaining[-1], remaining[at]
        if slips := slips_of(remaining.pop()):
            chosen.append(rng.choice(slips))
    return text.replaced(*chosen) if chosen else None
