"""Encoded batches of spans."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from morphtrace.diagnostics import drop, fault
from morphtrace.otlp import Batch
from morphtrace.records import SpanData

T = TypeVar("T")
R = TypeVar("R")

_BATCH_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class Parcel:
    body: bytes
    spans: int


def _lose_span(error: Exception) -> None:
    fault(error)
    drop(1, "a span could not be encoded")


def each(step: Callable[[T], R | None], spans: Iterable[T]) -> Iterator[R]:
    """Take each span through a step. One that fails is dropped alone."""
    for span in spans:
        try:
            if (result := step(span)) is not None:
                yield result
        except Exception as error:
            _lose_span(error)


def pack(spans: Iterable[SpanData], most_spans: int) -> Iterator[Parcel]:
    batch = Batch()
    for span in spans:
        try:
            batch.add(span)
        except Exception as error:
            _lose_span(error)
        if batch.count >= most_spans or batch.size >= _BATCH_BYTES:
            yield Parcel(batch.body(), batch.count)
            batch = Batch()
    if batch.count:
        yield Parcel(batch.body(), batch.count)
