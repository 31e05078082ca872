"""What an app returned, as a reply."""

from contextlib import suppress
from typing import Any

from morphtrace_evals.cases.chunks import Chunks, parse_chunks
from morphtrace_evals.cases.texts import as_text
from morphtrace_evals.targets.model import CallFailed, Reply


def app_reply(value: Any) -> Reply:
    """Read JSON data: text, a structured result, or `chunks` with or without an `answer`."""
    chunks = retrieved = None
    if isinstance(value, dict) and "answer" in value and "chunks" in value:
        try:
            chunks, retrieved = _chunks_in(value)
        except ValueError as error:
            raise CallFailed(f"the app's reply cannot be read: {error}", "parse") from None
        value = value["answer"]
    elif isinstance(value, dict) and "chunks" in value:
        with suppress(ValueError):  # then it is a record that happens to have this key
            chunks, retrieved = _chunks_in(value)
            if value.keys() <= {"chunks", "retrieved"}:
                value = _ranking(chunks)
    if value is None:
        raise CallFailed("the app returned no answer", "parse")
    return Reply(output=as_text(value), chunks=chunks, retrieved=retrieved)


def is_ranking(reply: Reply) -> bool:
    """Whether it holds chunks and nothing else, as a retriever's reply does."""
    if reply.chunks is None or reply.tool_calls:
        return False
    return reply.output in (None, as_text(_ranking(reply.chunks)))


def _chunks_in(value: dict[str, Any]) -> tuple[Chunks, Chunks | None]:
    retrieved = parse_chunks(value["retrieved"]) if "retrieved" in value else None
    return parse_chunks(value["chunks"] or ()), retrieved


def _ranking(chunks: Chunks) -> dict[str, list[str]]:
    """Without the scores, which any typo moves, so that the gate sees only what was found."""
    return {"chunks": [chunk.id for chunk in chunks]}
