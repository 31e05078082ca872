"""The chunks that a span ranked or was given, and what became of each."""

from collections.abc import Sequence
from dataclasses import dataclass

from morphtrace.records import Chunk
from morphtrace_evals.offline.citations import citations
from morphtrace_evals.offline.traced import reply_of
from morphtrace_store.records import SpanRecord

_SEARCHES = ("retrieval", "rerank")


@dataclass(frozen=True, slots=True)
class Passage:
    chunk: Chunk
    in_context: bool
    cited: bool


def passages(steps: Sequence[SpanRecord], span: SpanRecord) -> list[Passage] | None:
    """Return None if the span has nothing to do with chunks."""
    if span.kind != "llm" and span.chunks is None:
        return None
    reply = reply_of(_round_of(steps, span))
    context = reply.chunks or ()
    if span.kind in _SEARCHES:
        return marked(span.chunks or (), context, reply.output or "")
    return marked(context, context, reply.output or "") or None


def marked(chunks: Sequence[Chunk], context: Sequence[Chunk], answer: str) -> list[Passage]:
    ids = [chunk.id for chunk in context]
    given, cited = set(ids), {citation.chunk_id for citation in citations(answer, ids)}
    return [Passage(chunk, chunk.id in given, chunk.id in cited) for chunk in chunks]


def _round_of(steps: Sequence[SpanRecord], span: SpanRecord) -> list[SpanRecord]:
    """The searches that feed one answer, and that answer. An agent has many such rounds."""
    at = next((position for position, step in enumerate(steps) if step is span), 0)
    searches = {step.span_id for step in steps if step.kind in _SEARCHES}
    # A model call that a search makes, to rewrite a query or to rerank, is not the answer.
    answers = [
        position
        for position, step in enumerate(steps)
        if step.kind == "llm" and step.parent_id not in searches
    ]
    end = next((position for position in answers if position >= at), len(steps) - 1)
    last_search = max((n for n in range(end + 1) if steps[n].kind in _SEARCHES), default=0)
    start = max((position + 1 for position in answers if position < last_search), default=0)
    # The request's own output belongs to the last round only.
    is_last = end >= max(answers, default=0)
    return [step for step in steps[start : end + 1] if is_last or step.kind != "request"] or [span]
