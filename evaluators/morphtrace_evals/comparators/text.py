"""Free text: the same facts, and a similar meaning."""

import asyncio
from typing import TYPE_CHECKING, Any

from morphtrace_evals.comparators.base import alternatives, answer_of
from morphtrace_evals.comparators.settings import CompareSettings
from morphtrace_evals.outputs import normalise_label
from morphtrace_evals.targets.model import Reply
from morphtrace_evals.text.negation import negations_in
from morphtrace_evals.text.numbers import numbers_in

if TYPE_CHECKING:
    from morphtrace_evals.comparators.similarity import Similarity


class TextComparator:
    def __init__(self, settings: CompareSettings) -> None:
        self._settings = settings
        self._similarity: Similarity | None = None
        self._loading = asyncio.Lock()

    async def load(self) -> "Similarity":
        """Get the embeddings ready, or raise an error that says why they cannot be had."""
        async with self._loading:
            if self._similarity is None:
                from morphtrace_evals.comparators.similarity import open_similarity

                self._similarity = await open_similarity(self._settings)
        return self._similarity

    async def same(self, a: Reply, b: Reply) -> bool | None:
        first, second = answer_of(a), answer_of(b)
        return await self.same_meaning(first, second) if first and second else None

    async def correct(self, reply: Reply, expected: Any) -> bool:
        if answer := answer_of(reply):
            for wanted in alternatives(expected):
                if await self.same_meaning(answer, wanted):
                    return True
        return False

    async def same_meaning(self, a: str, b: str) -> bool:
        if normalise_label(a) == normalise_label(b):
            return True
        if set(numbers_in(a)) != set(numbers_in(b)):
            return False
        if bool(negations_in(a)) != bool(negations_in(b)):
            return False
        similarity = await self.load()
        return await similarity.between(a, b) >= self._settings.similarity
