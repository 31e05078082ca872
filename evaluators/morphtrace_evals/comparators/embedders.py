"""Turn texts into vectors, with a local model or at the user's endpoint."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import numpy as np
import orjson
from numpy.typing import NDArray

from morphtrace.errors import UnavailableError
from morphtrace_evals.comparators.download import model_folder
from morphtrace_evals.comparators.settings import CompareSettings
from morphtrace_evals.targets.endpoint import openai_endpoint
from morphtrace_evals.targets.http import Http
from morphtrace_evals.targets.model import CallFailed, OutOfQuota
from morphtrace_evals.targets.secrets import Secrets

Vectors = NDArray[np.float32]

_TIMEOUT_SECONDS = 60
_RETRY_DELAYS = (0.5, 2.0, None)


class Embedder(Protocol):
    async def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a row for each text."""


def open_embedder(settings: CompareSettings) -> Embedder:
    if settings.embedding_url:
        return EndpointEmbedder(
            settings.embedding_url, settings.embedding_model, settings.embedding_key_env
        )
    way_out = "embedding_url to your endpoint"
    folder = model_folder(settings.embedding_model, setting="embedding_model", way_out=way_out)
    return LocalEmbedder(folder)


class LocalEmbedder:
    def __init__(self, folder: Path) -> None:
        from morphtrace_evals.comparators.encoder import SentenceEncoder

        self._encoder = SentenceEncoder(folder)

    async def embed(self, texts: Sequence[str]) -> Vectors:
        # On a thread, so that the calls in flight are not held up and timed wrongly.
        return await asyncio.to_thread(self._encoder.encode, texts)


class EndpointEmbedder:
    def __init__(self, base_url: str, model: str, key_variable: str | None) -> None:
        self._endpoint = openai_endpoint("/embeddings", base_url, key_variable)
        self._model = model

    async def embed(self, texts: Sequence[str]) -> Vectors:
        for delay in _RETRY_DELAYS:
            try:
                return _read_vectors(await self._post(texts), len(texts))
            except (CallFailed, OutOfQuota) as error:
                cause = Secrets(self._endpoint.secrets).hide(str(error))[:300]
                if delay is None or not (isinstance(error, CallFailed) and error.retry):
                    break
                await asyncio.sleep(getattr(error, "wait", None) or delay)
        raise UnavailableError(
            f"No embeddings from {self._endpoint.shown}: {cause}. "
            "Check embedding_url, embedding_model and embedding_key_env in [compare]."
        )

    async def _post(self, texts: Sequence[str]) -> bytes:
        # A comparator has no end at which to close a connection, so each call has its own.
        http = Http()
        try:
            body = {"model": self._model, "input": list(texts)}
            return await http.post(self._endpoint, body, {}, _TIMEOUT_SECONDS)
        finally:
            await http.close()


def _read_vectors(content: bytes, count: int) -> Vectors:
    with suppress(KeyError, TypeError, ValueError):
        data = sorted(orjson.loads(content)["data"], key=lambda item: item["index"])
        vectors = np.array([item["embedding"] for item in data], dtype=np.float32)
        if vectors.ndim == 2 and len(vectors) == count and vectors.any(axis=1).all():
            return vectors
    raise CallFailed("the reply is not one embedding for each text")
