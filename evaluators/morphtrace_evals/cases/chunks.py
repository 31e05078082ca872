"""Chunks as case files, apps and spans write them."""

from collections.abc import Iterable, Mapping
from typing import Any

import orjson

from morphtrace import schema
from morphtrace.records import Chunk

Chunks = tuple[Chunk, ...]


def parse_chunks(values: Any) -> Chunks:
    """Read a list of ids or of `{"id", "score", "text"}`. Raises ValueError for all else."""
    if not isinstance(values, list | tuple):
        raise ValueError("chunks must be a list")
    return tuple(map(_chunk, values))


def _chunk(value: Any) -> Chunk:
    if isinstance(value, str | int):
        return Chunk(str(value))
    if not isinstance(value, Mapping) or value.get("id") is None:
        raise ValueError('each chunk must be an id, or an object with an "id"')
    score, text = value.get("score"), value.get("text", value.get("content"))
    if not isinstance(score, int | float | None) or not isinstance(text, str | None):
        raise ValueError("a chunk's score must be a number, and its text a string")
    return Chunk(str(value["id"]), score, text)


def traced_chunks(spans: Iterable[Mapping[str, Any]]) -> tuple[Chunks | None, Chunks | None]:
    """Return what was retrieved, and the final context, from spans' attributes in order of start.

    The context is the one recorded as such, else the last rerank's, else all that was retrieved.
    """
    retrieved: Chunks | None = None
    reranked: Chunks | None = None
    context_ids = None
    known: dict[str, Chunk] = {}
    for attributes in spans:
        context_ids = attributes.get(schema.CONTEXT_CHUNK_IDS, context_ids)
        documents = attributes.get(schema.DOCUMENTS)
        try:
            found = parse_chunks(
                orjson.loads(documents) if isinstance(documents, str) else documents
            )
        except ValueError:  # none, cut short, or in another tracer's shape
            continue
        for chunk in found:
            earlier = known.get(chunk.id, chunk)
            known[chunk.id] = Chunk(chunk.id, chunk.score, chunk.text or earlier.text)
        if attributes.get(schema.OPERATION) == "rerank":
            reranked = tuple(known[chunk.id] for chunk in found)
        else:
            retrieved = (*(retrieved or ()), *found)
    if isinstance(context_ids, list | tuple):
        return retrieved, tuple(known.get(str(id), Chunk(str(id))) for id in context_ids)
    return retrieved, retrieved if reranked is None else reranked
