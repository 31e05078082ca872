"""The answers to review: stored traces, or the cases of an eval run."""

import hashlib
import heapq
from collections.abc import Collection
from dataclasses import replace
from itertools import count

from morphtrace.errors import MorphtraceError
from morphtrace_evals.cases.drawing import growing_draws, traces_of
from morphtrace_evals.cases.texts import as_text
from morphtrace_evals.offline.traced import Exchange, exchange_of
from morphtrace_store.protocol import Store
from morphtrace_store.queries.runs import RunItems
from morphtrace_store.records import Filters

_ITEMS_A_PAGE = 5000


def sample(
    store: Store, filters: Filters, size: int, seed: int, first: Collection[str] = ()
) -> list[Exchange]:
    """Pick by seed, so that people and a judge get the same answers, in an order that hides arms.

    The traces in `first`, which must match all filters but the limit, are taken before any other.
    """
    salt = f"review:{seed}:"
    if first and filters.limit:
        first = {each.trace_id for each in store.requests(filters) if each.trace_id in first}

    def rank(exchange: Exchange) -> tuple[bool, bytes]:  # as the store draws them
        digest = hashlib.sha256(f"{salt}{exchange.trace_id}".encode()).digest()
        return exchange.trace_id not in first, digest

    # A quarter more, as some requests have no answer.
    for drawn in growing_draws(store, filters, salt, size + size // 4):
        traces = traces_of(store, list(dict.fromkeys([*first, *drawn.trace_ids])))
        picked = heapq.nsmallest(size, filter(None, map(exchange_of, traces)), key=rank)
        if len(picked) == size:
            break
    if not picked:
        raise MorphtraceError(
            "There is no answer to review. Check the filters with `morphtrace traces`."
        )
    expected = _expected(store, filters.run_id) if filters.run_id else {}
    return [replace(each, expected=expected.get(each.trace_id, each.expected)) for each in picked]


def _expected(store: Store, run_id: str) -> dict[str | None, str]:
    """What an eval run expected of each call, by its trace."""
    expected = {}
    for offset in count(0, _ITEMS_A_PAGE):
        page = store.ask(RunItems(run_id, offset=offset, limit=_ITEMS_A_PAGE)).items
        for each in page:
            if (wanted := each.item.get("expected")) is not None:
                expected[each.item.get("trace_id")] = as_text(wanted)
        if len(page) < _ITEMS_A_PAGE:
            break
    return expected


def context_text(exchange: Exchange) -> str:
    return "\n\n".join(
        f"[C{rank}] ({chunk.id}) {chunk.text or ''}".rstrip()
        for rank, chunk in enumerate(exchange.context, 1)
    )
