"""Reading retrieved passages in the forms that apps and frameworks hold them."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from morphtrace.jsontext import dumps
from morphtrace.providers.parts import present
from morphtrace.records import Chunk

_TEXT_KEYS = ("text", "content", "page_content", "document")


def make_chunk(chunk_id: object, score: Any, text: object) -> Chunk:
    """A passage with no id of its own gets a hash of its text, which is the same next time."""
    content = text if isinstance(text, str) else None
    if chunk_id is None:
        chunk_id = hashlib.sha256((content or "").encode(errors="replace")).hexdigest()[:12]
    return Chunk(str(chunk_id), None if score is None else float(score), content)


def text_in(fields: Mapping[str, Any]) -> str | None:
    return next((fields[key] for key in _TEXT_KEYS if isinstance(fields.get(key), str)), None)


def as_chunk(item: Any) -> Chunk:
    if isinstance(item, str):
        return make_chunk(None, None, item)
    if isinstance(item, Mapping):
        return make_chunk(item.get("id"), item.get("score"), text_in(item))
    if isinstance(item, tuple) and not hasattr(item, "id"):  # (id or document, score)
        first = Chunk(str(item[0])) if isinstance(item[0], str | int) else as_chunk(item[0])
        return make_chunk(first.id, item[1], first.text)
    if hasattr(item, "page_content"):  # LangChain
        metadata = item.metadata
        chunk_id = getattr(item, "id", None) or metadata.get("id", metadata.get("_id"))
        score = metadata.get("relevance_score", metadata.get("score"))
        return make_chunk(chunk_id, None if isinstance(score, str) else score, item.page_content)
    if hasattr(item, "node"):  # LlamaIndex
        return make_chunk(item.node.node_id, item.score, item.node.get_content())
    fields = getattr(item, "payload", None) or {k: getattr(item, k, None) for k in _TEXT_KEYS}
    return make_chunk(getattr(item, "id", None), getattr(item, "score", None), text_in(fields))


def documents_json(chunks: Iterable[Chunk]) -> str:
    return dumps([present({"id": c.id, "score": c.score, "content": c.text}) for c in chunks])
