"""One call to a target, and what came back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from morphtrace.records import Chunk, SpanData
from morphtrace.schema import Failure
from morphtrace_evals.cases.model import Case, Variant

if TYPE_CHECKING:
    from pydantic import BaseModel

    from morphtrace_evals.targets.http import Http


@dataclass(frozen=True, slots=True)
class Call:
    case: Case
    slot: str  # tells a case's calls apart, so that no repeat is answered by another's reply
    variant: Variant | None = None

    @property
    def text(self) -> str:
        return self.case.input if self.variant is None else self.variant.text

    @property
    def chunks(self) -> tuple[Chunk, ...]:
        return (self.variant and self.variant.chunks) or self.case.chunks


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


@dataclass(slots=True)
class Attempt:
    """What the runner lends a target for one try at a call."""

    http: "Http"
    timeout: float
    run_id: str
    trace_id: str
    spans: list[SpanData] = field(default_factory=list)  # the target's own, if it traces itself


class CallFailed(Exception):
    """One try gave no answer."""

    too_fast = False

    def __init__(self, message: str, failure: Failure = "other", *, retry: bool = False) -> None:
        super().__init__(message)
        self.failure = failure
        self.retry = retry


class Refused(CallFailed):
    """The server did no work for this try, and may for a later one."""

    def __init__(self, message: str, *, wait: float | None = None, too_fast: bool = False) -> None:
        super().__init__(message, retry=True)
        self.wait = wait
        self.too_fast = too_fast


class OutOfQuota(Exception):
    """The account has run out, so waiting will not help."""


class Target(Protocol):
    name: str
    is_app: bool  # a whole app, which takes only the input text and may have side effects
    config: dict[str, Any]  # all that decides its answers, without keys
    secrets: tuple[str, ...]
    output_schema: "Mapping[str, Any] | type[BaseModel] | None"

    def request(self, call: Call, /) -> dict[str, Any]:
        """Return all that is sent for this call, as JSON data."""

    async def send(self, request: dict[str, Any], attempt: Attempt, /) -> Reply:
        """Try once, within `attempt.timeout`, or raise CallFailed."""


def root_span_id(trace_id: str) -> str:
    """A call's and a run's first span take their id from the trace, so a resend is a repeat."""
    return trace_id[16:]
