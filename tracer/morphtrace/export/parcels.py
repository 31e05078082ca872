"""Encoded batches of spans."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from morphtrace.diagnostics import drop, fault
from morphtrace.otlp import Batch
from morphtrace.records import SpanData

SpanMaker = Callable[[], SpanData | None]  # None: sampling left it out

_BATCH_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class Parcel:
    body: bytes
    spans: int


def pack(makers: Iterable[SpanMaker], most_spans: int) -> Iterator[Parcel]:
    """Make each span and batch them. A span that fails is dropped alone."""
    batch = Batch()
    for make in makers:
        try:
            if span := make():
                batch.add(span)
        except Exception as error:
            fault(error)
            drop(1, "a span could not be encoded")
        if batch.count >= most_spans or batch.size >= _BATCH_BYTES:
            yield Parcel(batch.body(), batch.count)
            batch = Batch()
    if batch.count:
        yield Parcel(batch.body(), batch.count)
