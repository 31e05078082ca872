"""A DeBERTa-v3 model that reads two texts together, and says if one follows from the other."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np

from morphtrace.errors import InputError
from morphtrace_evals.comparators.network import Matrix, Network, attend, gelu, softmax

# Tokens in both texts. The model learnt from short pairs, and merges distances greater than this.
_WINDOW = 128
_REMEMBERED = 4096
_LABELS = ("entailment", "contradiction")
_DESIGN = {"position_buckets": 2 * _WINDOW, "share_att_key": True, "position_biased_input": False}
_REMEDY = "Set entailment_model to a DeBERTa-v3 model that was trained on entailment (NLI)"


@dataclass(frozen=True, slots=True)
class Reading:
    """Probabilities, with each text in turn as the premise."""

    entailment: list[float]
    contradiction: list[float]


class EntailmentModel:
    def __init__(self, folder: Path) -> None:
        network = Network(folder, kind="deberta-v2", prefix="deberta.", remedy=_REMEDY)
        config = network.config
        labels = {name.lower(): int(at) for at, name in config.get("id2label", {}).items()}
        if not labels.keys() >= set(_LABELS):
            raise InputError(folder, None, cause="it has no entailment labels", remedy=_REMEDY)
        if any(config.get(key) != value for key, value in _DESIGN.items()):
            raise InputError(folder, None, cause="it is not a DeBERTa-v3", remedy=_REMEDY)
        self._network = network
        self._columns = [labels[name] for name in _LABELS]
        table = network.weights["encoder.rel_embeddings.weight"]
        distances = network.norm(table[_WINDOW : 3 * _WINDOW], "encoder")
        self._distances = {
            layer: [self._heads(distances, layer, part) for part in ("query", "key")]
            for layer in network.layers
        }
        self._remembered = lru_cache(_REMEMBERED)(self._read)
        self._turn = Lock()  # one pair at a time, so that a pair asked for twice is read once

    def read(self, a: str, b: str) -> Reading | None:
        """Return None if the texts are too long to be read together."""
        with self._turn:
            return self._remembered(a, b)

    def _read(self, a: str, b: str) -> Reading | None:
        network = self._network
        (start, *first), (_, *second) = network.token_ids(a), network.token_ids(b)
        length = 1 + len(first) + len(second)
        if length > _WINDOW:
            return None
        # Both orders go through each layer as one matrix, so its weights are fetched once.
        x = network.word_vectors([start, *first, *second, start, *second, *first])
        x = network.norm(x, "embeddings")
        for layer in network.layers:
            parts = (self._heads(x, layer, part) for part in ("query", "key", "value"))
            orders = zip(*(np.split(part, 2, axis=1) for part in parts), strict=True)
            attended = [attend(self._scores(q, k, layer), value) for q, k, value in orders]
            x = network.finish_layer(x, np.concatenate(attended), layer)
        pooled = gelu(network.linear(x[::length], "pooler.dense"))
        shares = softmax(network.linear(pooled, "classifier"))
        return Reading(*shares.T[self._columns].tolist())

    def _scores(self, query: Matrix, key: Matrix, layer: str) -> Matrix:
        """A token attends to another by both their words, and by each word with their distance."""
        _, length, width = query.shape
        distance_query, distance_key = (
            part[:, _WINDOW - length : _WINDOW + length].swapaxes(1, 2)
            for part in self._distances[layer]
        )
        row, column = np.ogrid[:length, :length]
        distance = row - column + length
        scores: Matrix = query @ key.swapaxes(1, 2)
        scores += (query @ distance_key)[:, row, distance]
        scores += (key @ distance_query)[:, column, distance]
        scores /= (3 * width) ** 0.5
        return scores

    def _heads(self, x: Matrix, layer: str, part: str) -> Matrix:
        return self._network.heads(x, f"{layer}.attention.self.{part}_proj")
