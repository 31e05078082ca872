"""`morphtrace traces`"""

import sys
from dataclasses import replace
from typing import Annotated

import typer

from morphtrace.errors import MorphtraceError
from morphtrace_app.options import JsonFlag, Selection, takes_selection

_DEFAULT_LIMIT = 50


@takes_selection
def command(
    selection: Selection,
    trace_id: Annotated[str | None, typer.Argument(help="Show this trace as a tree.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the newest requests (50 unless --limit says otherwise), or show one as a tree."""
    import orjson

    from morphtrace_app import trace_text
    from morphtrace_store.queries.traces import TraceSpans
    from morphtrace_store.records import Filters

    if trace_id is not None:
        with selection.open() as store:
            spans = store.ask(TraceSpans(trace_id))
        if not spans:
            raise MorphtraceError(f"No trace has the id {trace_id}. List them: morphtrace traces.")
        print(orjson.dumps(spans).decode() if as_json else trace_text.tree(spans))
        return
    limit = selection.filters.limit or _DEFAULT_LIMIT
    with selection.open() as store:
        requests = list(store.requests(replace(selection.filters, limit=limit + 1)))
    if as_json:
        print(orjson.dumps(requests[:limit]).decode())
    elif requests:
        print(trace_text.table(requests[:limit]))
    elif selection.filters == Filters():
        print("The store has no requests. To record some, call morphtrace.init().", file=sys.stderr)
    else:
        print("No requests match. Widen the filters.", file=sys.stderr)
    if len(requests) > limit:
        print(f"These are the newest {limit}. Raise --limit to see more.", file=sys.stderr)
