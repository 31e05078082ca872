"""A server's own work, read at the moment of the scrape."""

from collections.abc import Iterator, Mapping
from typing import Protocol

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

_PREFIX = "morphtrace_server_"
_KNOWN_CODES = (200, 400, 413, 415, 503)


class Health(Protocol):
    stored_spans: int
    stored_events: int
    rejected_records: int
    writes: int
    write_seconds: float
    failed_writes: int
    queued_bytes: int

    @property
    def exports(self) -> Mapping[int, int]: ...


def health_families(health: Health) -> Iterator[Metric]:
    for name, text, value in (
        ("stored_spans", "Spans written to the store, resent ones too.", health.stored_spans),
        ("stored_events", "Log events written to the store.", health.stored_events),
        ("rejected_records", "Spans and log records left out of a batch.", health.rejected_records),
        ("writes", "Writes to the store.", health.writes),
        ("write_seconds", "Time spent writing to the store.", health.write_seconds),
        ("failed_writes", "Writes that the store did not take.", health.failed_writes),
    ):
        yield CounterMetricFamily(_PREFIX + name, text, value)
    text = "Received data that waits to be written."
    yield GaugeMetricFamily(f"{_PREFIX}queued_bytes", text, health.queued_bytes)
    text = "OTLP exports, by the HTTP status of the answer."
    exports = CounterMetricFamily(f"{_PREFIX}exports", text, labels=["code"])
    for code in sorted({*_KNOWN_CODES, *health.exports}):
        exports.add_metric([str(code)], health.exports.get(code, 0))
    yield exports
