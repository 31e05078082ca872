"""A BERT sentence encoder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from morphtrace_evals.comparators.network import Matrix, Network, attend

_WINDOW = 128  # tokens; sentence encoders are trained on no more
_REMEDY = "Use a sentence-transformers model of type bert, or serve this one at embedding_url"


class SentenceEncoder:
    """Mean-pools the last layer. A text longer than the window is read in several."""

    def __init__(self, folder: Path) -> None:
        self._network = Network(folder, kind="bert", remedy=_REMEDY)

    def encode(self, texts: Sequence[str]) -> Matrix:
        return np.stack([self._encode(text) for text in texts])

    def _encode(self, text: str) -> Matrix:
        first, *ids, last = self._network.token_ids(text)
        step = _WINDOW - 2
        windows = ([first, *ids[at : at + step], last] for at in range(0, len(ids) or 1, step))
        total: Matrix = np.sum([self._forward(window).sum(axis=0) for window in windows], axis=0)
        return total

    def _forward(self, ids: list[int]) -> Matrix:
        network = self._network
        x = network.word_vectors(ids)
        x += network.weights["embeddings.position_embeddings.weight"][: len(ids)]
        x += network.weights["embeddings.token_type_embeddings.weight"][0]
        x = network.norm(x, "embeddings")
        for layer in network.layers:
            query, key, value = (
                network.heads(x, f"{layer}.attention.self.{part}")
                for part in ("query", "key", "value")
            )
            scores = query @ key.swapaxes(1, 2) / query.shape[2] ** 0.5
            x = network.finish_layer(x, attend(scores, value), layer)
        return x
