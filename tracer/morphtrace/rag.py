"""The blocks that describe retrieval: `retrieval`, `rerank` and `context`."""

from collections.abc import Iterable
from typing import Any

from opentelemetry.context import Context

from morphtrace import schema
from morphtrace.blocks import SpanBlock
from morphtrace.chunks import as_chunks, documents_json
from morphtrace.decorated import joined, text_among
from morphtrace.diagnostics import guarded
from morphtrace.providers.parts import present
from morphtrace.records import Chunk
from morphtrace.scope import Scope

_TOP_K_ARGUMENTS = ("top_k", "k", "top_n", "limit")


class Retrieval(SpanBlock):
    """One search. `record` takes what it found, best first."""

    _operation = "retrieval"
    _model: str | None = None

    def __init__(
        self, query: str | None = None, *, top_k: int | None = None, source: str | None = None
    ) -> None:
        self._query, self._top_k, self._source = query, top_k, source
        self._chunks: list[Chunk] | None = None
        self._from_stores: tuple[Chunk, ...] = ()

    def _called(self, name: str, arguments: dict[str, Any]) -> None:
        self._query = self._query or text_among(arguments)
        counts = (arguments.get(key) for key in _TOP_K_ARGUMENTS)
        self._top_k = self._top_k or next((k for k in counts if isinstance(k, int)), None)

    def _describe(self) -> tuple[str, dict[str, Any]]:
        attributes = {
            schema.OPERATION: self._operation,
            schema.QUERY: None if self._query is None else str(self._query),
            schema.RETRIEVAL_TOP_K: guarded(int)(self._top_k) if self._top_k is not None else None,
            schema.DATA_SOURCE: self._source,
            schema.REQUEST_MODEL: self._model,
        }
        name = f"{self._operation} {self._source or self._model or ''}".strip()
        return name, present(attributes)

    @guarded
    def record(self, chunks: Iterable[Any]) -> None:
        """Record `Chunk`s, dicts with the same keys, or LangChain or LlamaIndex results."""
        self._chunks = as_chunks(chunks)

    def _returned(self, result: Any) -> None:
        if isinstance(result, list | tuple) and self._chunks is None:
            self.record(result)

    def _yielded(self, items: list[Any]) -> None:
        self._returned(items)

    def take_details(self, inner: "Retrieval") -> None:
        """Learn from a traced search made inside this one, which gets no span of its own."""
        self._from_stores += tuple(inner._found() or ())
        self._query = self._query or inner._query
        self._top_k = self._top_k or inner._top_k
        self._source = self._source or inner._source
        self._set(self._describe()[1])

    def _found(self) -> list[Chunk] | None:
        if not self._from_stores:
            return self._chunks
        if self._chunks is None:
            return list(self._from_stores)
        # Frameworks often drop the store's scores on the way up.
        by_id = {chunk.id: chunk.score for chunk in self._from_stores}
        by_text = {chunk.text: chunk.score for chunk in self._from_stores if chunk.text}
        return [
            chunk
            if chunk.score is not None
            else Chunk(chunk.id, by_id.get(chunk.id, by_text.get(chunk.text or "")), chunk.text)
            for chunk in self._chunks
        ]

    def _close(self, error: BaseException | None) -> None:
        if (found := self._found()) is not None:
            self._set({schema.DOCUMENTS: documents_json(found)})
        super()._close(error)


class Rerank(Retrieval):
    """One reordering of passages. `record` takes the new order."""

    _operation = "rerank"

    def __init__(
        self, query: str | None = None, *, top_k: int | None = None, model: str | None = None
    ) -> None:
        super().__init__(query, top_k=top_k)
        self._model = model


def estimate_tokens(text: str) -> int:
    """About four ASCII characters to a token, and one token for any other character."""
    ascii_characters = len(text.encode("ascii", "ignore"))
    return -(-ascii_characters // 4) + len(text) - ascii_characters


class FinalContext(SpanBlock):
    """The passages that go into the prompt. Model calls made inside carry them too.

    Without `tokens`, the count is an estimate and is marked as one.
    """

    def __init__(
        self,
        chunks: Iterable[Any] | str | None = None,
        *,
        text: str | None = None,
        tokens: int | None = None,
    ) -> None:
        self._chunks, self._text, self._tokens = chunks, text, tokens

    def _describe(self) -> tuple[str, dict[str, Any]]:
        return "context", {}

    def _open(self, scope: Scope, current: Context) -> Context:
        inside = super()._open(scope, current)
        self._for_calls: dict[str, Any] = {}
        scope.final_context = self._for_calls
        self.record(self._chunks, text=self._text, tokens=self._tokens)
        return inside

    @guarded
    def record(
        self,
        chunks: Iterable[Any] | str | None = None,
        *,
        text: str | None = None,
        tokens: int | None = None,
    ) -> None:
        """Record the passages, or the text made from them, or both."""
        attributes = self._for_calls
        if isinstance(chunks, str):
            text = chunks
        elif chunks is not None:
            found = as_chunks(chunks)
            attributes[schema.CONTEXT_CHUNK_IDS] = [chunk.id for chunk in found]
            text = text or "\n\n".join([chunk.text for chunk in found if chunk.text]) or None
        if text is not None:
            attributes[schema.CONTEXT_TEXT] = text
        if (tokens := self._tokens if tokens is None else tokens) is not None:
            attributes[schema.CONTEXT_TOKENS] = int(tokens)
            attributes.pop(schema.CONTEXT_TOKENS_ESTIMATED, None)
        elif text is not None:
            attributes[schema.CONTEXT_TOKENS] = estimate_tokens(text)
            attributes[schema.CONTEXT_TOKENS_ESTIMATED] = True

    def _returned(self, result: Any) -> None:
        if self._chunks is None and self._text is None and isinstance(result, str | list | tuple):
            self.record(result)

    def _yielded(self, items: list[Any]) -> None:
        self._returned(joined(items) or items)

    def _close(self, error: BaseException | None) -> None:
        if self._span:
            self._set(self._for_calls)
        super()._close(error)
