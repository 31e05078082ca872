"""One call to a target, and what came back."""

from dataclasses import dataclass
from typing import Any

from morphtrace.records import Chunk
from morphtrace.schema import Failure
from morphtrace_evals.cases.model import Case, Variant


@dataclass(frozen=True, slots=True)
class Call:
    case: Case
    slot: str  # tells a case's calls apart, so that no repeat is answered by another's reply
    variant: Variant | None = None


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: Any  # parsed, or the raw text if it is not JSON


@dataclass(frozen=True, slots=True)
class Reply:
    output: str | None = None  # a structured result is kept as JSON text
    tool_calls: tuple[ToolCall, ...] = ()
    retrieved: tuple[Chunk, ...] | None = None  # before any rerank
    chunks: tuple[Chunk, ...] | None = None  # the final context, in order
    error: str | None = None  # set if, and only if, the call failed after its retries
    failure: Failure | None = None
    finish_reason: str | None = None
    model: str | None = None
    start_ns: int = 0
    latency_ms: float = 0.0
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    trace_id: str | None = None
