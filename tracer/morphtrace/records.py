"""Plain data that every package shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Chunk:
    """One retrieved passage."""

    id: str
    score: float | None = None
    text: str | None = None


@dataclass(slots=True)
class SpanEvent:
    name: str
    time_ns: int
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class SpanData:
    """A finished span in the one schema. Ids are lower-case hex; content is JSON strings."""

    trace_id: str
    span_id: str
    parent_id: str | None
    name: str
    start_ns: int
    end_ns: int
    attributes: dict[str, Any] = field(default_factory=dict)
    error: str | None = None  # the status message of a failed span, which may be empty
    events: list[SpanEvent] = field(default_factory=list)
    resource: Mapping[str, Any] = field(default_factory=dict)
    scope: str = "morphtrace"
