"""Chroma queries. A chunk's score is Chroma's distance, so lower is closer."""

from collections.abc import Iterator
from types import ModuleType
from typing import Any

from morphtrace.chunks import chroma_chunks
from morphtrace.integrations.search import Search, count, trace_searches
from morphtrace.records import Chunk


def _queries(arguments: dict[str, Any]) -> list[str | None]:
    texts, vectors = arguments["query_texts"], arguments["query_embeddings"]
    if texts is not None:
        return [texts] if isinstance(texts, str) else list(texts)
    is_batch = vectors is not None and len(vectors) and hasattr(vectors[0], "__len__")
    return [None] * (len(vectors) if is_batch else 1)


def _searches(arguments: dict[str, Any]) -> list[Search]:
    top_k, source = count(arguments["n_results"]), arguments["self"].name
    return [Search(query, top_k=top_k, source=source) for query in _queries(arguments)]


def _found(result: Any) -> Iterator[list[Chunk]]:
    return (chroma_chunks(result, query) for query in range(len(result["ids"])))


def patch(module: ModuleType) -> None:
    collection = getattr(module, module.__name__.rpartition(".")[2])
    trace_searches(collection, "query", _searches, _found)
