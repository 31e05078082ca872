"""Whether two texts mean the same, by their embeddings and by an entailment model."""

import asyncio
from dataclasses import dataclass
from statistics import fmean

from morphtrace_evals.comparators.download import model_folder
from morphtrace_evals.comparators.entailment import EntailmentModel, Reading
from morphtrace_evals.comparators.facts import negation_differs, overlap
from morphtrace_evals.comparators.settings import CompareSettings
from morphtrace_evals.comparators.similarity import Similarity, open_similarity
from morphtrace_evals.text.sentences import split_sentences

# The entailment that leaves the cosine as it is: more adds to it, less takes from it.
_PAR_FOR_A_SENTENCE = 0.6
_PAR_FOR_SEVERAL = 0.3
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
        if self.entailment and (reading := await asyncio.to_thread(self.entailment.read, a, b)):
            return cosine + _support(reading, a, b) >= self.least
        if negation_differs(a, b):  # "not open" is far from "closed", however alike the rest
            return cosine >= self.least
        return cosine >= self.least + (1 - self.least) * _OVERLAP_WEIGHT * overlap(a, b)


async def open_meaning(settings: CompareSettings) -> Meaning:
    similarity = await open_similarity(settings)
    model = settings.chosen_entailment_model
    entailment = await asyncio.to_thread(_open_entailment, model) if model else None
    return Meaning(similarity, entailment, settings.similarity)


def _open_entailment(model: str) -> EntailmentModel:
    way_out = 'to "" (which misses more flips)'
    return EntailmentModel(model_folder(model, setting="entailment_model", way_out=way_out))


def _support(reading: Reading, a: str, b: str) -> float:
    against = max(reading.contradiction)
    if len(split_sentences(a)) == len(split_sentences(b)) == 1:
        return fmean(reading.entailment) - against - _PAR_FOR_A_SENTENCE
    # A longer answer has small talk of its own, which does not follow from the other.
    return max(reading.entailment) - against - _PAR_FOR_SEVERAL
