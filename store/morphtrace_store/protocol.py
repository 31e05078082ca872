"""The one way to reach stored spans, whether they are in this process or behind a server."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from morphtrace.records import SpanData
from morphtrace_store.records import Filters, LogEvent, RequestRecord, SpanRecord

Answer_co = TypeVar("Answer_co", covariant=True)
Answer = TypeVar("Answer")


class Database(Protocol):
    """What a query runs on. Values reach SQL only as `{name:Type}` parameters."""

    def rows(self, sql: str, parameters: Mapping[str, Any]) -> list[dict[str, Any]]: ...


class Query(Protocol[Answer_co]):
    """A frozen dataclass in `morphtrace_store.queries`.

    Its fields and its answer travel as JSON, so the remote store needs no code for each query.
    """

    def run(self, database: Database, /) -> Answer_co: ...


class Store(Protocol):
    def write(self, spans: Sequence[SpanData], events: Sequence[LogEvent] = ()) -> None:
        """Return once these redacted spans are on disk and can be queried. Safe to repeat."""

    def ask(self, query: Query[Answer]) -> Answer: ...

    def requests(self, filters: Filters) -> Iterator[RequestRecord]:
        """Newest first, fetched a page at a time."""

    def traces(self, filters: Filters) -> Iterator[list[SpanRecord]]:
        """The spans of each of those requests, in order of start."""

    def delete(self, *, users: Sequence[str] = (), trace_ids: Sequence[str] = ()) -> int:
        """Erase these traces and every trace of these users. Return how many there were."""

    def dump(self, after: str | None) -> tuple[bytes, str | None]:
        """A page of stored rows as JSON lines, and the cursor of the next page if there is one."""

    def restore(self, lines: bytes) -> None:
        """Add rows that `dump` gave. Safe to repeat."""
