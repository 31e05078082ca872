"""The cosine between two texts, with recent vectors remembered."""

import asyncio

import numpy as np

from morphtrace_evals.comparators.embedders import Embedder, Vectors, open_embedder
from morphtrace_evals.comparators.settings import CompareSettings

_REMEMBERED = 4096


class Similarity:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._vectors: dict[str, Vectors] = {}
        # A clean reply is compared with each variant's at once, and should be embedded once.
        self._turn = asyncio.Lock()

    async def between(self, a: str, b: str) -> float:
        first, second = await self.vectors([a, b])
        return float(first @ second)

    async def vectors(self, texts: list[str]) -> Vectors:
        """Return a row of length one for each text."""
        async with self._turn:
            if len(self._vectors) > _REMEMBERED:
                self._vectors.clear()
            if new := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
                rows = await self._embedder.embed(new)
                rows /= np.linalg.norm(rows, axis=1, keepdims=True)
                self._vectors.update(zip(new, rows, strict=True))
            return np.stack([self._vectors[text] for text in texts])


async def open_similarity(settings: CompareSettings) -> Similarity:
    similarity = Similarity(await asyncio.to_thread(open_embedder, settings))
    await similarity.vectors(["ready"])  # so that a dead endpoint stops the run at its start
    return similarity
