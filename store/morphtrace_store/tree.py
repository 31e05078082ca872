"""The spans of a trace, each after its parent."""

from collections.abc import Iterator, Sequence

from morphtrace_store.records import SpanRecord


def walk(spans: Sequence[SpanRecord]) -> Iterator[tuple[SpanRecord, int, bool]]:
    """Yield every span once, with its depth and whether it is its parent's last child."""
    ids = {span.span_id for span in spans}
    children: dict[str | None, list[SpanRecord]] = {}
    for span in spans:
        children.setdefault(span.parent_id if span.parent_id in ids else None, []).append(span)
    # After the roots come any spans whose parents form a loop, which no root leads to.
    pending = [(span, 0, True) for span in reversed([*children.get(None, ()), *spans])]
    while pending:
        span, depth, is_last = pending.pop()
        if span.span_id not in ids:
            continue
        ids.remove(span.span_id)
        yield span, depth, is_last
        below = reversed(children.get(span.span_id, ()))
        pending += [(child, depth + 1, position == 0) for position, child in enumerate(below)]
