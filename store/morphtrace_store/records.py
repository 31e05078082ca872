"""What goes into the store and what comes out."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from morphtrace.records import Chunk, SpanEvent
from morphtrace.schema import SpanKind

# Marks a span that only opens a call which another span tells in full, perhaps in another trace.
STREAM_OPENING = "morphtrace.stream_opening"


@dataclass(frozen=True, slots=True)
class Filters:
    """Which requests a query covers. Evaluation traffic is left out unless `run_id` names it."""

    since: datetime | None = None
    until: datetime | None = None
    service: str | None = None
    model: str | None = None
    prompt_name: str | None = None
    prompt_version: str | None = None
    failure: str | None = None  # a failure type, or "any"
    feedback: str | None = None
    user: str | None = None
    pseudonym: str | None = None  # what redaction makes of `user`; either matches
    experiment: str | None = None
    arm: str | None = None
    min_duration_ms: float | None = None
    search: str | None = None
    trace_ids: tuple[str, ...] = ()
    run_id: str | None = None
    limit: int | None = None  # of requests, newest first


@dataclass(slots=True)
class LogEvent:
    """An OTLP log record, which may carry messages of a span that arrives earlier or later."""

    trace_id: str
    span_id: str
    time_ns: int
    name: str
    body: Any = None
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class SpanRecord:
    """One stored span: a line of `morphtrace export`."""

    trace_id: str
    span_id: str
    parent_id: str | None
    kind: SpanKind
    name: str
    service: str
    start: datetime
    duration_ms: float
    model: str | None
    prompt_version: str | None
    temperature: float | None
    top_p: float | None
    max_tokens: int | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    input_messages: list[dict[str, Any]] | None
    output_messages: list[dict[str, Any]] | None
    chunks: list[Chunk] | None
    failure: str | None
    error: str | None
    attributes: dict[str, Any]  # all of them, as in SpanData
    events: list[SpanEvent]
    resource: dict[str, Any]


@dataclass(frozen=True, slots=True)
class RequestRecord:
    """One trace, seen as the request that it served."""

    trace_id: str
    name: str
    service: str
    start: datetime
    duration_ms: float
    user: str | None
    input: str | None  # its first characters, for lists
    arms: dict[str, str]  # by experiment
    model: str | None
    prompt_version: str | None
    outcome: Literal["success", "failure"]
    failure: str | None
    feedback: list[str]
    retrieval_ms: float | None
    rerank_ms: float | None
    generation_ms: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    spans: int


@dataclass(frozen=True, slots=True)
class RunRecord:
    """A gate or eval run that reached the store."""

    id: str
    kind: str
    suite: str
    target: str
    source: str
    start: datetime
    duration_ms: float
    result: dict[str, Any]
