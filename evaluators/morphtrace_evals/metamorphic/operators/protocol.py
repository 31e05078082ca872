"""What an operator is. The built-in ones and a user's own are made the same way."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from random import Random
from typing import Protocol

from morphtrace.errors import MorphtraceError
from morphtrace_evals.cases.model import Tier
from morphtrace_evals.metamorphic.operators.text import Text

TIERS: tuple[Tier, ...] = ("character", "syntactic", "distractor")
LANGUAGES = ("en", "zh", "other")


class Edit(Protocol):
    def __call__(self, text: Text, rng: Random, /) -> str | None:
        """Return the changed text, or None to abstain. All chance comes from `rng`."""


@dataclass(frozen=True, slots=True)
class Operator:
    name: str
    tier: Tier
    edit: Edit
    languages: Collection[str] = LANGUAGES
    mild: bool = False  # gets only one slot in five where another operator of its tier applies

    def __post_init__(self) -> None:
        if self.tier not in TIERS:
            raise MorphtraceError(
                f'The operator "{self.name}" has the tier "{self.tier}". '
                f"Use one of: {', '.join(TIERS)}."
            )
        if not self.languages or not set(self.languages) <= set(LANGUAGES):
            raise MorphtraceError(
                f'The operator "{self.name}" has the languages {self.languages!r}. '
                f"Give a list from: {', '.join(LANGUAGES)}."
            )


def operator(
    tier: Tier, *, languages: Collection[str] = LANGUAGES, mild: bool = False
) -> Callable[[Edit], Operator]:
    """Turn a function of `(text, rng)` into an operator that bears the function's name."""

    def decorate(edit: Edit) -> Operator:
        return Operator(getattr(edit, "__name__", type(edit).__name__), tier, edit, languages, mild)

    return decorate
