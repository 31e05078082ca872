"""The chunks that a span ranked or was given, and what became of each."""

from collections.abc import Sequence
from dataclasses import dataclass

from morphtrace_store.records import SpanRecord


@dataclass(frozen=True, slots=True)
class Passage:
    id: str
    score: float | None
    text: str | None
    in_context: bool
    cited: bool


def passages(steps: Sequence[SpanRecord], span: SpanRecord) -> list[Passage] | None:
    return None
