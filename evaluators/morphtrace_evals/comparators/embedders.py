"""Turn texts into vectors, with a local model or at the user's endpoint."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from morphtrace.errors import MorphtraceError, UnavailableError
from morphtrace_evals.comparators.settings import CompareSettings

Vectors = NDArray[np.float32]

_WAYS_OUT = (
    "In [compare], set embedding_model to a folder or embedding_url to your endpoint, "
    "set HF_ENDPOINT to a mirror, or choose another comparator"
)
_RETRY_DELAYS = (0.5, 2.0, None)


class Embedder(Protocol):
    async def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a row for each text."""


def open_embedder(settings: CompareSettings) -> Embedder:
    if settings.embedding_url:
        return EndpointEmbedder(
            settings.embedding_url, settings.embedding_model, settings.embedding_key_env
        )
    return LocalEmbedder(_model_folder(settings.embedding_model))


class LocalEmbedder:
    def __init__(self, folder: Path) -> None:
        from morphtrace_evals.comparators.encoder import SentenceEncoder

        self._encoder = SentenceEncoder(folder)

    async def embed(self, texts: Sequence[str]) -> Vectors:
        # On a thread, so that the calls in flight are not held up and timed wrongly.
        return await asyncio.to_thread(self._encoder.encode, texts)


class EndpointEmbedder:
    def __init__(self, base_url: str, model: str, key_variable: str | None) -> None:
        if key_variable and not os.environ.get(key_variable):
            raise MorphtraceError(
                f"[compare] embedding_key_env names {key_variable}, which is not set. Set it."
            )
        self._url = base_url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        self._model = model
        self._headers = (
            {"Authorization": f"Bearer {os.environ[key_variable]}"} if key_variable else {}
        )

    async def embed(self, texts: Sequence[str]) -> Vectors:
        import aiohttp

        for delay in _RETRY_DELAYS:
            try:
                return await self._post(texts)
            except aiohttp.ClientResponseError as error:
                cause = f"it answered HTTP {error.status}"
                if error.status < 500 and error.status != 429:
                    break
            except (aiohttp.ClientError, asyncio.TimeoutError) as error:
                cause = f"it did not answer ({type(error).__name__})"
            except (KeyError, TypeError, ValueError):
                cause = "its answer is not one embedding for each text"
                break
            await asyncio.sleep(delay or 0)
        raise UnavailableError(
            f"No embeddings from [compare] embedding_url: {cause}. "
            "Check the URL, embedding_model and embedding_key_env."
        )

    async def _post(self, texts: Sequence[str]) -> Vectors:
        import aiohttp

        body = {"model": self._model, "input": list(texts)}
        timeout = aiohttp.ClientTimeout(total=60)
        async with (
            aiohttp.ClientSession(timeout=timeout, trust_env=True) as session,
            session.post(self._url, json=body, headers=self._headers) as response,
        ):
            response.raise_for_status()
            data = (await response.json(content_type=None))["data"]
        rows = [item["embedding"] for item in sorted(data, key=lambda item: item["index"])]
        vectors = np.array(rows, dtype=np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.any(axis=1).all():
            raise ValueError
        return vectors


def _model_folder(model: str) -> Path:
    folder = Path(model).expanduser()
    if folder.is_dir():
        return folder
    if model.startswith((".", "/", "~")):
        raise MorphtraceError(f"[compare] embedding_model: no folder {model}. Check the path.")

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    from morphtrace_evals.comparators.encoder import MODEL_FILES

    try:
        for name in MODEL_FILES:
            cached = try_to_load_from_cache(model, name)
            path = cached if isinstance(cached, str) else hf_hub_download(model, name)
    except Exception as error:  # the hub's client raises those of its HTTP library too
        raise UnavailableError(
            f"Free text is compared with the embedding model {model}, which could not be "
            f"downloaded ({type(error).__name__}). {_WAYS_OUT}."
        ) from error
    return Path(path).parent
