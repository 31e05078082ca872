"""A DeBERTa-v3 model that reads two texts together, and says if one follows from the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from morphtrace.errors import InputError
from morphtrace_evals.comparators.network import Matrix, Network, attend, gelu, softmax

Claim = tuple[str, str]  # a premise, and what may follow from it

_WINDOW = 512  # tokens in both texts
_BUCKETS = 256  # for the distances in each direction
_REMEMBERED = 4096
_SUREST = 1e-4  # nearer to 0 or 1, a probability says nothing more
_LABELS = ("entailment", "contradiction")
_DESIGN = {
    "max_position_embeddings": _WINDOW,
    "position_buckets": _BUCKETS,
    "share_att_key": True,
    "position_biased_input": False,
}
_REMEDY = "Set entailment_model to a DeBERTa-v3 model that was trained on entailment (NLI)"


@dataclass(frozen=True, slots=True)
class Reading:
    """Log-odds, which tell "unlikely" from "out of the question" as probabilities do not."""

    entailment: float
    contradiction: float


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
        distances = network.norm(network.weights["encoder.rel_embeddings.weight"], "encoder")
        self._distances = {
            layer: [self._heads(distances, layer, part) for part in ("query", "key")]
            for layer in network.layers
        }
        self._readings: dict[Claim, Reading] = {}
        self._turn = Lock()  # so that a claim asked for twice at once is read once

    def length(self, text: str) -> int:
        return len(self._network.token_ids(text))

    def fits(self, claim: Claim) -> bool:
        return len(self._token_ids(claim)) <= _WINDOW

    def read(self, claims: Sequence[Claim]) -> list[Reading]:
        """Read claims that each fit the window."""
        with self._turn:
            if len(self._readings) > _REMEMBERED:
                self._readings.clear()
            if new := [claim for claim in dict.fromkeys(claims) if claim not in self._readings]:
                self._readings.update(zip(new, self._forward(new), strict=True))
            return [self._readings[claim] for claim in claims]

    def _token_ids(self, claim: Claim) -> list[int]:
        premise, (_, *statement) = map(self._network.token_ids, claim)
        return premise + statement

    def _forward(self, claims: list[Claim]) -> list[Reading]:
        network = self._network
        ids = [self._token_ids(claim) for claim in claims]
        starts = np.cumsum([len(tokens) for tokens in ids[:-1]], dtype=int)
        # All claims go through each layer as one matrix, so its weights are fetched once.
        x = network.word_vectors([token for tokens in ids for token in tokens])
        x = network.norm(x, "embeddings")
        for layer in network.layers:
            parts = (self._heads(x, layer, part) for part in ("query", "key", "value"))
            each = zip(*(np.split(part, starts, axis=1) for part in parts), strict=True)
            attended = [attend(self._scores(q, k, layer), value) for q, k, value in each]
            x = network.finish_layer(x, np.concatenate(attended), layer)
        pooled = gelu(network.linear(x[[0, *starts]], "pooler.dense"))
        shares = softmax(network.linear(pooled, "classifier"))[:, self._columns]
        shares = shares.clip(_SUREST, 1 - _SUREST)
        return [Reading(*row) for row in np.log(shares / (1 - shares)).tolist()]

    def _scores(self, query: Matrix, key: Matrix, layer: str) -> Matrix:
        """A token attends to another by both their words, and by each word with their distance."""
        _, length, width = query.shape
        row, column = np.ogrid[:length, :length]
        bucket = _bucket(row - column)
        reach = bucket[-1, 0]
        distance_query, distance_key = (
            part[:, _BUCKETS - reach : _BUCKETS + reach + 1].swapaxes(1, 2)
            for part in self._distances[layer]
        )
        scores: Matrix = query @ key.swapaxes(1, 2)
        scores += (query @ distance_key)[:, row, bucket + reach]
        scores += (key @ distance_query)[:, column, bucket + reach]
        scores /= (3 * width) ** 0.5
        return scores

    def _heads(self, x: Matrix, layer: str, part: str) -> Matrix:
        return self._network.heads(x, f"{layer}.attention.self.{part}_proj")


def _bucket(distance: NDArray[np.int_]) -> NDArray[np.int_]:
    """Near distances have a bucket each. Far ones share, on a logarithmic scale."""
    near = _BUCKETS // 2
    far = np.log(np.maximum(abs(distance), near) / near) / np.log((_WINDOW - 1) / near)
    beyond = np.sign(distance) * np.ceil(far * (near - 1)).astype(int)
    bucket: NDArray[np.int_] = distance.clip(-near, near) + beyond
    return bucket
