"""A BERT sentence encoder in numpy, so that comparing free text needs no torch."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from morphtrace.errors import InputError

MODEL_FILES = ("config.json", "tokenizer.json", "model.safetensors")

Matrix = NDArray[np.float32]

_WINDOW = 128  # tokens; sentence encoders are trained on no more
_WORD_TABLE = "embeddings.word_embeddings.weight"
_REMEDY = "Use a sentence-transformers model of type bert, or serve this one at embedding_url"


class SentenceEncoder:
    """Mean-pools the last layer. A text longer than the window is read in several."""

    def __init__(self, folder: Path) -> None:
        for name in MODEL_FILES:
            if not (folder / name).is_file():
                raise InputError(folder, None, cause=f"no {name}", remedy=_REMEDY)
        try:
            self._config = json.loads((folder / "config.json").read_bytes())
            if (kind := self._config.get("model_type")) != "bert":
                raise InputError(folder, None, cause=f"the model's type is {kind}", remedy=_REMEDY)
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
            file: Any = safe_open(folder / "model.safetensors", framework="numpy")
            # The word table is most of the file, and only the rows in use are read.
            self._words = file.get_slice(_WORD_TABLE)
            names = set(file.keys()) - {_WORD_TABLE}
            self._weights: dict[str, Matrix] = {
                name: file.get_tensor(name).astype(np.float32, copy=False) for name in names
            }
        except (SafetensorError, TypeError, ValueError) as error:
            cause = f"the model cannot be read ({error})"
            raise InputError(folder, None, cause=cause, remedy=_REMEDY) from error

    def encode(self, texts: Sequence[str]) -> Matrix:
        return np.stack([self._encode(text) for text in texts])

    def _encode(self, text: str) -> Matrix:
        first, *ids, last = self._tokenizer.encode(text, padding=None, truncation=None).ids
        step = _WINDOW - 2
        windows = ([first, *ids[at : at + step], last] for at in range(0, len(ids) or 1, step))
        total: Matrix = np.sum([self._forward(window).sum(axis=0) for window in windows], axis=0)
        return total

    def _forward(self, ids: list[int]) -> Matrix:
        x = np.concatenate([self._words[token : token + 1] for token in ids], dtype=np.float32)
        x += self._weights["embeddings.position_embeddings.weight"][: len(ids)]
        x += self._weights["embeddings.token_type_embeddings.weight"][0]
        x = self._norm(x, "embeddings")
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._linear(self._attend(x, layer), f"{layer}.attention.output.dense")
            x = self._norm(x + attended, f"{layer}.attention.output")
            hidden = _gelu(self._linear(x, f"{layer}.intermediate.dense"))
            x = self._norm(x + self._linear(hidden, f"{layer}.output.dense"), f"{layer}.output")
        return x

    def _attend(self, x: Matrix, layer: str) -> Matrix:
        heads = self._config["num_attention_heads"]
        query, key, value = (
            self._linear(x, f"{layer}.attention.self.{part}")
            .reshape(len(x), heads, -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[2] ** 0.5
        weights = np.exp(scores - scores.max(axis=2, keepdims=True))
        mixed: Matrix = weights / weights.sum(axis=2, keepdims=True) @ value
        return mixed.swapaxes(0, 1).reshape(len(x), -1)

    def _linear(self, x: Matrix, name: str) -> Matrix:
        return x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _norm(self, x: Matrix, name: str) -> Matrix:
        centred = x - x.mean(axis=1, keepdims=True)
        variance = (centred * centred).mean(axis=1, keepdims=True)
        scaled: Matrix = centred / np.sqrt(variance + self._config["layer_norm_eps"])
        return (
            scaled * self._weights[f"{name}.LayerNorm.weight"]
            + self._weights[f"{name}.LayerNorm.bias"]
        )


def _gelu(x: Matrix) -> Matrix:
    # The tanh form: numpy has no erf.
    gate: Matrix = np.tanh(0.7978845608 * (x + 0.044715 * x * x * x))
    return 0.5 * x * (1 + gate)
