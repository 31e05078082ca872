"""Read a random part of the traces, so that a sample costs the same however many match."""

from collections.abc import Iterator, Sequence

from morphtrace_store.protocol import Store
from morphtrace_store.queries.draws import Draw, Drawn
from morphtrace_store.records import Filters, SpanRecord

_GROWTH = 4
_IDS_AT_ONCE = 1000


def growing_draws(store: Store, filters: Filters, salt: str, size: int) -> Iterator[Drawn]:
    """Yield a draw of `size` and then ever larger ones, the last with all that match."""
    while True:
        drawn = store.ask(Draw(filters, salt, size))
        yield drawn
        if len(drawn.trace_ids) >= drawn.matching:
            return
        size *= _GROWTH


def traces_of(store: Store, trace_ids: Sequence[str]) -> Iterator[list[SpanRecord]]:
    for first in range(0, len(trace_ids), _IDS_AT_ONCE):
        yield from store.traces(Filters(trace_ids=tuple(trace_ids[first : first + _IDS_AT_ONCE])))
