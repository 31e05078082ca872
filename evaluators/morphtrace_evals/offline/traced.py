"""A stored trace, as the question that was asked and the reply that it got."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from morphtrace import schema
from morphtrace.records import Chunk
from morphtrace_evals.cases.chunks import traced_chunks
from morphtrace_evals.cases.texts import as_text
from morphtrace_evals.targets.model import Reply
from morphtrace_store.records import SpanRecord


@dataclass(frozen=True, slots=True)
class Exchange:
    """All that a reviewer is shown: no model, prompt version or arm."""

    trace_id: str
    question: str
    answer: str
    context: tuple[Chunk, ...] = ()
    expected: str | None = None


def exchange_of(spans: Sequence[SpanRecord]) -> Exchange | None:
    """Return None if the trace holds no question or no answer."""
    question, reply = question_of(spans), reply_of(spans)
    if not question or not reply.output:
        return None
    context = reply.chunks or ()
    whole = _last(spans, schema.CONTEXT_TEXT)
    if whole and not any(chunk.text for chunk in context):
        context = (Chunk("context", text=as_text(whole)),)
    return Exchange(spans[0].trace_id, question, reply.output, context)


def question_of(spans: Sequence[SpanRecord]) -> str | None:
    for name in (schema.REQUEST_INPUT, schema.QUERY):
        if asked := _last(spans[::-1], name):
            return as_text(asked)
    calls = [span for span in spans if span.kind == "llm"]
    return _last_text(calls[0].input_messages, "user") if calls else None


def reply_of(spans: Sequence[SpanRecord]) -> Reply:
    steps = [s for s in spans if s.attributes.keys().isdisjoint((schema.FEEDBACK, schema.REVIEW))]
    steps = steps or list(spans)
    head = next((span for span in steps if span.kind == "request"), steps[0])
    calls = [span for span in steps if span.kind == "llm"]
    output = head.attributes.get(schema.REQUEST_OUTPUT)
    if output is None and calls:
        output = _last_text(calls[-1].output_messages, "assistant")
    retrieved, chunks = traced_chunks(span.attributes for span in steps)
    # A request that the app itself marked as failed, a refusal for one, still has its answer.
    raised = head.error is not None and output is None and head.failure != "no_context"
    return Reply(
        output=None if output is None else as_text(output),
        retrieved=retrieved,
        chunks=chunks,
        error=(head.error or "the traced request failed") if raised else None,
        failure=("timeout" if head.failure == "timeout" else "other") if raised else None,
        model=calls[-1].model if calls else None,
        start_ns=int(head.start.timestamp() * 1e9),
        latency_ms=head.duration_ms,
        input_tokens=_total([call.input_tokens for call in calls]),
        cached_tokens=_total([call.attributes.get(schema.CACHE_READ_TOKENS) for call in calls]),
        output_tokens=_total([call.output_tokens for call in calls]),
        trace_id=head.trace_id,
    )


def _total(counts: Sequence[int | None]) -> int | None:
    known = [count for count in counts if isinstance(count, int)]
    return sum(known) if known else None


def _last(spans: Sequence[SpanRecord], name: str) -> Any:
    return next((s.attributes[name] for s in reversed(spans) if name in s.attributes), None)


def _last_text(messages: list[dict[str, Any]] | None, role: str) -> str | None:
    for message in reversed(messages or ()):
        if message.get("role") == role and isinstance(parts := message.get("parts"), list):
            texts = (
                p.get("content") for p in parts if isinstance(p, dict) and p.get("type") == "text"
            )
            return "".join(text for text in texts if isinstance(text, str)) or None
    return None
