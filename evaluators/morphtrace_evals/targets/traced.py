"""What the spans of a `py:` target tell about its reply."""

from collections.abc import Sequence
from dataclasses import replace

from morphtrace import schema
from morphtrace.records import SpanData
from morphtrace_evals.cases.chunks import traced_chunks
from morphtrace_evals.targets.model import Reply


def with_traced_facts(reply: Reply, spans: Sequence[SpanData]) -> Reply:
    facts = [span.attributes for span in sorted(spans, key=lambda span: span.start_ns)]
    calls = [a for a in facts if schema.KIND_BY_OPERATION.get(a.get(schema.OPERATION, "")) == "llm"]

    def total(name: str) -> int | None:
        counts = [call[name] for call in calls if name in call]
        return sum(counts) if counts else None

    retrieved, chunks = traced_chunks(facts)
    return replace(
        reply,
        retrieved=retrieved if reply.retrieved is None else reply.retrieved,
        chunks=chunks if reply.chunks is None else reply.chunks,
        model=calls[-1].get(schema.REQUEST_MODEL) if calls else None,
        input_tokens=total(schema.INPUT_TOKENS),
        cached_tokens=total(schema.CACHE_READ_TOKENS),
        output_tokens=total(schema.OUTPUT_TOKENS),
    )
