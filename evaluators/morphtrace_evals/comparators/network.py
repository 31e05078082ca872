"""The layers that BERT and DeBERTa share, in numpy, so that comparing free text needs no torch."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer

from morphtrace.errors import InputError
from morphtrace_evals.comparators.download import MODEL_FILES

Matrix = NDArray[np.float32]


class Network:
    """A model's files, and the steps of a forward pass. A matrix has a row for each token."""

    def __init__(self, folder: Path, *, kind: str, prefix: str = "", remedy: str) -> None:
        for name in MODEL_FILES:
            if not (folder / name).is_file():
                raise InputError(folder, None, cause=f"no {name}", remedy=remedy)
        try:
            self.config = json.loads((folder / "config.json").read_bytes())
            if (found := self.config.get("model_type")) != kind:
                raise InputError(folder, None, cause=f"the model's type is {found}", remedy=remedy)
            self._encode = _encoder(folder / "tokenizer.json")
            file: Any = safe_open(folder / "model.safetensors", framework="numpy")
            # The word table is most of the file, and only the rows in use are read.
            word_table = f"{prefix}embeddings.word_embeddings.weight"
            self._words = file.get_slice(word_table)
            self.weights: dict[str, Matrix] = {
                name.removeprefix(prefix): file.get_tensor(name).astype(np.float32, copy=False)
                for name in set(file.keys()) - {word_table}
            }
        except (SafetensorError, TypeError, ValueError) as error:
            cause = f"the model cannot be read ({error})"
            raise InputError(folder, None, cause=cause, remedy=remedy) from error
        self.layers = [f"encoder.layer.{n}" for n in range(self.config["num_hidden_layers"])]

    def token_ids(self, text: str) -> list[int]:
        """Return the text's tokens, between the marks for its start and its end."""
        return list(self._encode(text).ids)

    def word_vectors(self, ids: Sequence[int]) -> Matrix:
        return np.concatenate([self._words[token : token + 1] for token in ids], dtype=np.float32)

    def heads(self, x: Matrix, name: str) -> Matrix:
        """Project `x`, and return a matrix for each attention head."""
        count = self.config["num_attention_heads"]
        return self.linear(x, name).reshape(len(x), count, -1).swapaxes(0, 1)

    def finish_layer(self, x: Matrix, attended: Matrix, layer: str) -> Matrix:
        x = x + self.linear(attended, f"{layer}.attention.output.dense")
        x = self.norm(x, f"{layer}.attention.output")
        hidden = gelu(self.linear(x, f"{layer}.intermediate.dense"))
        return self.norm(x + self.linear(hidden, f"{layer}.output.dense"), f"{layer}.output")

    def linear(self, x: Matrix, name: str) -> Matrix:
        return x @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def norm(self, x: Matrix, name: str) -> Matrix:
        centred = x - x.mean(axis=1, keepdims=True)
        variance = (centred * centred).mean(axis=1, keepdims=True)
        scaled: Matrix = centred / np.sqrt(variance + self.config["layer_norm_eps"])
        weight, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return scaled * weight + bias


def _encoder(path: Path) -> Callable[[str], Any]:
    """Return what tokenizes a whole text, whatever padding and length limit the file sets."""
    if hasattr(Tokenizer, "compile"):
        compiled = Tokenizer.from_file(str(path)).compile()
        return partial(compiled.encode, padding=None, truncation=None)
    # Python 3.10 cannot install tokenizers 1.0. Before it, only from_buffer raises ValueError.
    tokenizer = Tokenizer.from_buffer(path.read_bytes())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return lambda text: tokenizer.encode(text)


def attend(scores: Matrix, values: Matrix) -> Matrix:
    """Mix each head's values by its scores, and put the heads side by side."""
    mixed = softmax(scores) @ values
    return mixed.swapaxes(0, 1).reshape(mixed.shape[1], -1)


def softmax(x: Matrix) -> Matrix:
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    shares: Matrix = powers / powers.sum(axis=-1, keepdims=True)
    return shares


def gelu(x: Matrix) -> Matrix:
    # The tanh form: numpy has no erf.
    gate: Matrix = np.tanh(0.7978845608 * (x + 0.044715 * x * x * x))
    return 0.5 * x * (1 + gate)
