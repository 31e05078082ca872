"""What an app returned, as a reply."""

from typing import Any

from morphtrace_evals.cases.chunks import parse_chunks
from morphtrace_evals.cases.texts import as_text
from morphtrace_evals.targets.model import CallFailed, Reply


def app_reply(value: Any) -> Reply:
    """Read JSON data: text, a structured result, or `{"answer", "chunks"}` from a RAG app."""
    chunks = retrieved = None
    if isinstance(value, dict) and "answer" in value and "chunks" in value:
        try:
            chunks = parse_chunks(value["chunks"] or ())
            retrieved = parse_chunks(value["retrieved"]) if "retrieved" in value else None
        except ValueError as error:
            raise CallFailed(f"the app's reply cannot be read: {error}", "parse") from None
        value = value["answer"]
    if value is None:
        raise CallFailed("the app returned no answer", "parse")
    return Reply(output=as_text(value), chunks=chunks, retrieved=retrieved)
