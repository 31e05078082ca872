"""One model call, from its request to the last byte of its reply, for any provider.

The app's thread only keeps references to what was sent and received. It is read later.
"""

import time
import weakref
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, TypeVar

from opentelemetry import context
from opentelemetry.context import Context

from morphtrace import schema, streams
from morphtrace.diagnostics import guarded
from morphtrace.export.pipeline import SpanMaker
from morphtrace.integrations.replies import Reply, parse_reply
from morphtrace.jsontext import decoded, dumps, loads
from morphtrace.providers.api import Api
from morphtrace.providers.parts import Json, present, text_of
from morphtrace.runtime import runtime
from morphtrace.scope import scope_of
from morphtrace.span import Span
from morphtrace.starting import can_start_late, start_late, start_span

T = TypeVar("T")

_EVENT_BYTES = 500  # in memory, once parsed
_PROVIDER_BY_CLASS = {
    "Azure": "azure.ai.openai",
    "Bedrock": "aws.bedrock",
    "Vertex": "gcp.vertex_ai",
}
_PROVIDER_BY_HOST = {
    "api.deepseek.com": "deepseek",
    "api.groq.com": "groq",
    "api.mistral.ai": "mistral_ai",
    "api.perplexity.ai": "perplexity",
    "api.x.ai": "x_ai",
    "generativelanguage.googleapis.com": "gcp.gemini",
}


class Call:
    """Without another tracer to agree with, even the span itself is made later."""

    span: Span | None = None
    url: Any = None
    body: bytes | str | None = None
    reply: bytes | Reply = None
    decompress: Callable[[bytes], bytes] | None = None
    first_chunk_ns = 0
    left_ns = 0
    captured: object = None
    streaming = False
    _context: Context | None = None
    _end_ns = 0
    _readers = 0
    _process = 0

    def __init__(self, api: Api, client_class: type, model: object) -> None:
        self.api, self._client_class, self._model = api, client_class, model
        self.pieces: list[bytes] = []  # of a reply that is watched as it arrives
        self._config = runtime.config
        self._start_ns = time.time_ns()

    def begin(self) -> None:
        """The request is being sent. Only now is it known if the SDK has a span of its own."""
        if self._context is not None:
            return
        self._context = current = context.get_current()
        if current and self.api.operation != "embeddings" and (outer := scope_of(current).span):
            outer.wraps_traced_call = True
        if not can_start_late(current):
            self._start()

    def _describe(self) -> tuple[str, Json]:
        operation = self.api.operation
        if not isinstance(self._model, str):
            return operation, {schema.OPERATION: operation}
        attributes = {schema.OPERATION: operation, schema.REQUEST_MODEL: self._model}
        return f"{operation} {self._model}", attributes

    @guarded
    def _start(self) -> None:
        if self.span is None and self._context is not None:
            self.span = start_span(
                *self._describe(), self._context, start_ns=self._start_ns, model_call=True
            )

    def stay_open(self, holder: object) -> None:
        """The reply is still to be read, for as long as `holder` lives."""
        self.streaming, self._process = True, runtime.process
        self.captured = self.span.captured if self.span else None
        streams.reading.add(self)
        weakref.finalize(holder, self._leave).atexit = False
        if self.captured is None:
            runtime.pipeline()  # its thread is what ends a stream that was left

    def watch(self, iterator: T) -> T:
        """Notice when the app drops this iterator over the reply, as `break` does."""
        self._readers += 1
        self.left_ns = 0
        weakref.finalize(iterator, self._reader_dropped).atexit = False
        return iterator

    def _reader_dropped(self) -> None:
        self._readers -= 1
        if not self._readers:
            self._leave()

    def _leave(self) -> None:
        self.left_ns = self.left_ns or time.time_ns()

    def end(self, error: BaseException | None = None) -> None:
        if self._end_ns:
            return
        self._end_ns = (error is None and self.left_ns) or time.time_ns()
        if self.streaming:
            streams.reading.discard(self)
            if self._process != runtime.process:  # it is the parent's to report
                return
        reply = self.reply
        held_bytes = len(self.body or "")
        if self.pieces:
            held_bytes += sum(map(len, self.pieces))
        elif reply:
            held_bytes += len(reply) * (_EVENT_BYTES if type(reply) is list else 1)
        if error is None and self.span is None:
            runtime.submit(self._late_span, held_bytes)
        else:
            self._end_span(error, held_bytes)

    @guarded
    def _end_span(self, error: BaseException | None, held_bytes: int) -> None:
        self.begin()
        self._start()
        span, self.span = self.span, None  # no cycle, so the bodies are freed with the span
        if span is not None:
            if error is not None:
                span.fail_with(error)
            span.complete, span.held_bytes = self._complete, held_bytes
            span.end(self._end_ns)

    def _late_span(self) -> SpanMaker | None:
        if self._context is None or self._config is None:
            return None
        span = start_late(*self._describe(), self._context, self._start_ns, self._config)
        span.end_ns = max(self._end_ns, self._start_ns)
        return partial(self._late_request, span) if span.recording else None

    def _late_request(self, span: Span) -> SpanMaker:
        self._add_request(span)
        span.complete = self._add_reply
        return span.data

    def _complete(self, span: Span) -> None:
        self._add_request(span)
        self._add_reply(span)

    @guarded
    def _add_request(self, span: Span) -> None:
        host = self.url.host if self.url else ""
        span.attributes[schema.PROVIDER] = _provider(self._client_class, host, self.api.name)
        if host:
            span.attributes[schema.SERVER_ADDRESS] = host
            span.attributes[schema.SERVER_PORT] = self.url.port or _default_port(self.url)
        body, self.body = self.body, None  # the app may hold a stream, and so this call, for long
        if body:
            span.attributes = {**self.api.request_attributes(loads(body)), **span.attributes}

    @guarded
    def _add_reply(self, span: Span) -> None:
        reply, self.reply = self.reply, None
        if self.pieces:
            reply, self.pieces = b"".join(self.pieces), []
            reply = self.decompress(reply) if self.decompress else reply
        if isinstance(reply, bytes):
            reply = parse_reply(reply)
        if isinstance(reply, list) and self.api.assemble:
            if self.first_chunk_ns:
                waited = (self.first_chunk_ns - self._start_ns) / 1e9
                span.attributes[schema.TIME_TO_FIRST_CHUNK] = waited
            for event in reply:
                if "error" in event or event.get("type") == "error":
                    _note_error(span, event.get("error", event))
            reply = self.api.assemble(reply)
        if isinstance(reply, dict):
            _note_error(span, reply.get("error"))
            span.attributes.update(self.api.response_attributes(reply))
            if schema.OUTPUT_TYPE in span.attributes and span.error is None:
                _note_parsed(span.attributes)


@lru_cache(maxsize=256)
def _provider(client_class: type, host: str, api_name: str) -> str:
    names = " ".join(kind.__name__ for kind in client_class.__mro__)
    by_class = next((name for word, name in _PROVIDER_BY_CLASS.items() if word in names), None)
    return by_class or _PROVIDER_BY_HOST.get(host) or api_name.partition(".")[0]


def _default_port(url: Any) -> int:
    return 443 if url.scheme == "https" else 80


def _note_error(span: Span, error: Any) -> None:
    """Record an error that the server reported inside a successful response."""
    if not error or span.error is not None:
        return
    details = present(error) if isinstance(error, dict) else {"message": error}
    kind = str(details.get("code") or details.get("type") or "error")
    failure: schema.Failure = "timeout" if "timeout" in kind else "other"
    if kind == "JSONDecodeError":
        failure = "parse"
    span.fail(failure, kind, str(details.get("message", "")))


def _note_parsed(attributes: Json) -> None:
    if replies := decoded(attributes.get(schema.OUTPUT_MESSAGES)):
        value = decoded(text_of(replies[0]["parts"]))
        if isinstance(value, dict | list):
            attributes[schema.PARSED] = dumps(value)
