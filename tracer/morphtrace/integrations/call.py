"""One model call, from its request to the last byte of its reply, for any provider.

The app's thread only keeps references to what was sent and received. It is read later.
"""

import time
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from opentelemetry import context

from morphtrace import schema, streams
from morphtrace.diagnostics import guarded
from morphtrace.jsontext import decoded, dumps, loads
from morphtrace.providers.api import Api
from morphtrace.providers.parts import Json, present, text_of
from morphtrace.runtime import runtime
from morphtrace.scope import scope_of
from morphtrace.span import Span
from morphtrace.starting import is_tracing, start_span

T = TypeVar("T")
Reply = Json | list[Json] | None  # a body, or a stream's events


def should_trace() -> bool:
    current = context.get_current()
    return is_tracing(current) and not current.get(context._SUPPRESS_INSTRUMENTATION_KEY)


class Call:
    span: Span | None = None
    url: Any = None
    body: bytes | str | None = None
    read_reply: Callable[[], Reply] | None = None
    reply_bytes = 0
    first_chunk_ns = 0
    left_ns = 0
    captured: object = None
    streaming = False
    _readers = 0

    def __init__(self, api: Api, provider: str, model: object) -> None:
        self.api, self._provider = api, provider
        self._model = model if isinstance(model, str) else None
        self._start_ns = time.time_ns()

    @guarded
    def begin(self) -> None:
        """Start the span. As late as possible, since an SDK may start one of its own first."""
        if self.span is not None:
            return
        operation, current = self.api.operation, context.get_current()
        attributes = {schema.OPERATION: operation, schema.PROVIDER: self._provider}
        if self._model:
            attributes[schema.REQUEST_MODEL] = self._model
        name = f"{operation} {self._model}" if self._model else operation
        self.span = start_span(name, attributes, current, start_ns=self._start_ns, model_call=True)
        if operation == "embeddings":  # no prompt goes into one
            for key in (*scope_of(current).prompt, *scope_of(current).final_context):
                attributes.pop(key, None)
        elif outer := scope_of(current).span:
            outer.wraps_traced_call = True

    def stay_open(self, holder: object) -> None:
        """The reply is still to be read, for as long as `holder` lives."""
        self.streaming = True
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
        streams.reading.discard(self)
        self.begin()
        span = self.span
        if span is None or span.end_ns:
            return
        if error is not None:
            span.fail_with(error)
        if span.recording:
            span.complete = self._complete
            span.held_bytes = len(self.body or "") + self.reply_bytes
        span.end(self.left_ns if error is None else None)

    def _complete(self, span: Span) -> None:
        self._add_request(span)
        self._add_reply(span)
        self.body = self.read_reply = None

    @guarded
    def _add_request(self, span: Span) -> None:
        if self.url is not None:
            span.attributes[schema.SERVER_ADDRESS] = self.url.host
            span.attributes[schema.SERVER_PORT] = self.url.port or _default_port(self.url)
        if self.body:
            span.attributes = {**self.api.request_attributes(loads(self.body)), **span.attributes}

    @guarded
    def _add_reply(self, span: Span) -> None:
        reply = self.read_reply() if self.read_reply else None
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
