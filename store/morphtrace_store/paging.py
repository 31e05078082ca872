"""Walk through pages of requests, the same way for the local and the remote store."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TypeVar

from morphtrace_store.protocol import Answer, Query
from morphtrace_store.queries.requests import MAX_PAGE, RequestPage
from morphtrace_store.queries.traces import TracePage
from morphtrace_store.records import Filters, RequestRecord, SpanRecord

Item = TypeVar("Item")
_FIRST_PAGE = 100


class PagedStore(ABC):
    @abstractmethod
    def ask(self, query: Query[Answer]) -> Answer: ...

    def requests(self, filters: Filters) -> Iterator[RequestRecord]:
        def fetch(after: str | None, size: int) -> tuple[list[RequestRecord], str | None]:
            page = self.ask(RequestPage(filters, after, size))
            return page.requests, page.next

        return _walk(fetch, filters.limit)

    def traces(self, filters: Filters) -> Iterator[list[SpanRecord]]:
        def fetch(after: str | None, size: int) -> tuple[list[list[SpanRecord]], str | None]:
            page = self.ask(TracePage(filters, after, size))
            return page.traces, page.next

        return _walk(fetch, filters.limit)


def _walk(
    fetch: Callable[[str | None, int], tuple[list[Item], str | None]], limit: int | None
) -> Iterator[Item]:
    after, size, left = None, _FIRST_PAGE, limit
    while left is None or left > 0:
        items, after = fetch(after, size if left is None else min(size, left))
        yield from items
        if after is None:
            return
        size = min(size * 4, MAX_PAGE)
        left = None if left is None else left - len(items)
