"""The answers to review: stored traces, or the cases of an eval run."""

import hashlib
import heapq
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any

from morphtrace.errors import MorphtraceError
from morphtrace_evals.cases.texts import as_text
from morphtrace_evals.offline.traced import Exchange, exchange_of
from morphtrace_store.protocol import Store
from morphtrace_store.queries.runs import RunItems
from morphtrace_store.records import Filters

_ITEMS_A_PAGE = 5000


def stored_exchanges(store: Store, filters: Filters) -> Iterator[Exchange]:
    """The answers of an eval run come with what was expected of them."""
    expected: dict[str | None, Any] = {}
    if filters.run_id:
        for offset in count(0, _ITEMS_A_PAGE):
            page = store.ask(RunItems(filters.run_id, offset=offset, limit=_ITEMS_A_PAGE)).items
            expected |= {each.item.get("trace_id"): each.item.get("expected") for each in page}
            if len(page) < _ITEMS_A_PAGE:
                break
    for exchange in filter(None, map(exchange_of, store.traces(filters))):
        wanted = expected.get(exchange.trace_id)
        yield exchange if wanted is None else replace(exchange, expected=as_text(wanted))


def sample(
    exchanges: Iterable[Exchange], size: int, seed: int, first: Collection[str] = ()
) -> list[Exchange]:
    """Pick by seed, so that people and a judge get the same answers, in an order that hides arms.

    The traces in `first` are taken before any other.
    """

    def rank(exchange: Exchange) -> tuple[bool, bytes]:
        digest = hashlib.sha256(f"review:{seed}:{exchange.trace_id}".encode()).digest()
        return exchange.trace_id not in first, digest

    picked = heapq.nsmallest(size, exchanges, key=rank)
    if not picked:
        raise MorphtraceError(
            "There is no answer to review. Check the filters with `morphtrace traces`."
        )
    return picked


def context_text(exchange: Exchange) -> str:
    return "\n\n".join(
        f"[C{rank}] ({chunk.id}) {chunk.text or ''}".rstrip()
        for rank, chunk in enumerate(exchange.context, 1)
    )
