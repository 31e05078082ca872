"""Whether two texts mean the same, by their embeddings and by an entailment model."""

import asyncio
from dataclasses import dataclass

from morphtrace_evals.comparators.download import model_folder
from morphtrace_evals.comparators.entailment import EntailmentModel
from morphtrace_evals.comparators.facts import negation_differs, overlap
from morphtrace_evals.comparators.settings import CompareSettings
from morphtrace_evals.comparators.similarity import Similarity, open_similarity
from morphtrace_evals.comparators.support import mutual_support, supports
from morphtrace_evals.text.sentences import split_sentences

# The support that two sentences need to keep their cosine as it is.
_PAR = 0.3
# What a sentence among several has in place of a cosine. It is generous, since each sentence is
# one more chance of a false flip.
_CREDIT = 0.75
# Shared words raise the cosine whatever the meaning. Where it decides alone they raise the bar
# too: at full overlap, by this share of its distance from 1.
_OVERLAP_WEIGHT = 0.6


@dataclass(frozen=True, slots=True)
class Meaning:
    similarity: Similarity
    entailment: EntailmentModel | None
    least: float

    async def is_same(self, a: str, b: str) -> bool:
        cosine = await self.similarity.between(a, b)
        first, second = _sentences(a), _sentences(b)
        if (model := self.entailment) and first and second and _fit(model, first, second):
            if len(first) == len(second) == 1:
                support = await asyncio.to_thread(mutual_support, model, *first, *second)
                return cosine + support - _PAR >= self.least
            return cosine >= self.least and await self._one_follows(model, first, second)
        if negation_differs(a, b):  # "not open" is far from "closed", however alike the rest
            return cosine >= self.least
        return cosine >= self.least + (1 - self.least) * _OVERLAP_WEIGHT * overlap(a, b)

    async def _one_follows(self, model: EntailmentModel, a: list[str], b: list[str]) -> bool:
        """One answer may say more than the other. A change leaves each with a claim of its own."""
        cosines = await self.similarity.vectors(a) @ (await self.similarity.vectors(b)).T
        sides = supports(model, a, b, cosines), supports(model, b, a, cosines.T)
        follows = (all(_CREDIT + support >= self.least for support in side) for side in sides)
        return await asyncio.to_thread(any, follows)  # lazy, so it reads no more than it must


async def open_meaning(settings: CompareSettings) -> Meaning:
    similarity = await open_similarity(settings)
    model = settings.chosen_entailment_model
    entailment = await asyncio.to_thread(_open_entailment, model) if model else None
    return Meaning(similarity, entailment, settings.similarity)


def _open_entailment(model: str) -> EntailmentModel:
    way_out = 'to "" (which misses more flips)'
    return EntailmentModel(model_folder(model, setting="entailment_model", way_out=way_out))


def _sentences(text: str) -> list[str]:
    """Leave out list markers and rules, which claim nothing."""
    return [part.strip() for part in split_sentences(text) if any(map(str.isalpha, part))]


def _fit(model: EntailmentModel, a: list[str], b: list[str]) -> bool:
    return model.fits((max(a, key=model.length), max(b, key=model.length)))
