"""Reading retrieved passages in the forms that apps and frameworks hold them."""

import hashlib
import math
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from numbers import Integral
from typing import Any

from morphtrace.jsontext import dumps
from morphtrace.providers.parts import present
from morphtrace.records import Chunk

_ID_KEYS = ("id", "chunk_id", "_id", "doc_id")
_TEXT_KEYS = ("text", "content", "page_content", "document")


def make_chunk(chunk_id: object, score: Any, text: object) -> Chunk:
    """A passage with no id of its own gets a hash of its text, which is the same next time."""
    content = text if isinstance(text, str) else None
    if chunk_id is None:
        chunk_id = hashlib.sha256((content or "").encode(errors="replace")).hexdigest()[:12]
    return Chunk(str(chunk_id), _number(score), content)


def _number(score: Any) -> float | None:
    try:
        number = float(score)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None


def text_in(fields: Mapping[str, Any]) -> str | None:
    return next((fields[key] for key in _TEXT_KEYS if isinstance(fields.get(key), str)), None)


def as_chunk(item: Any) -> Chunk:
    if isinstance(item, str):
        return make_chunk(None, None, item)
    if isinstance(item, Integral):  # a row of an index
        return Chunk(str(item))
    if isinstance(item, Mapping):
        chunk_id = next((item[key] for key in _ID_KEYS if item.get(key) is not None), None)
        return make_chunk(chunk_id, item.get("score"), text_in(item))
    if isinstance(item, tuple | list) and not hasattr(item, "id"):  # (id or document, score, text)
        first = Chunk(item[0]) if isinstance(item[0], str) else as_chunk(item[0])
        text = next((value for value in item[1:] if isinstance(value, str)), first.text)
        scores = (_number(value) for value in item[1:])
        return make_chunk(first.id, next((s for s in scores if s is not None), None), text)
    if hasattr(item, "page_content"):  # LangChain
        metadata = item.metadata
        chunk_id = getattr(item, "id", None) or metadata.get("id", metadata.get("_id"))
        score = metadata.get("relevance_score", metadata.get("score"))
        return make_chunk(chunk_id, score, item.page_content)
    if hasattr(item, "node"):  # LlamaIndex
        return make_chunk(item.node.node_id, item.score, item.node.get_content())
    fields = getattr(item, "payload", None) or {k: getattr(item, k, None) for k in _TEXT_KEYS}
    return make_chunk(getattr(item, "id", None), getattr(item, "score", None), text_in(fields))


def chroma_chunks(result: Mapping[str, Any], query: int) -> list[Chunk]:
    columns = [(result.get(name) or {query: ()})[query] for name in ("distances", "documents")]
    return [make_chunk(*row) for row in zip_longest(result["ids"][query], *columns)]


def as_chunks(found: Iterable[Any]) -> list[Chunk]:
    found = getattr(found, "points", found)  # Qdrant's reply
    if isinstance(found, Mapping) and "ids" in found:  # Chroma's
        found = chroma_chunks(found, 0)
    elif isinstance(found, Mapping) and not found.keys() & {*_ID_KEYS, *_TEXT_KEYS}:
        found = found.items()  # id -> score, or id -> text
    elif isinstance(found, str | Mapping | Chunk):
        found = [found]
    return [as_chunk(item) for item in found if item is not None]


def documents_json(chunks: Iterable[Chunk]) -> str:
    return dumps([present({"id": c.id, "score": c.score, "content": c.text}) for c in chunks])
