"""`morphtrace export`"""

import sys
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from morphtrace_app.options import Selection, takes_selection


@takes_selection
def command(
    selection: Selection,
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", help="A .jsonl, .csv or .parquet file, or - for standard output."
        ),
    ],
    trace: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this trace. May be repeated.")
    ] = None,
) -> None:
    """Write one record for each span of the selected requests, newest request first."""
    from dataclasses import replace

    from morphtrace_app.span_files import replacing, writer_for
    from morphtrace_evals.reports.figures import counted

    write = writer_for(output)
    filters = replace(selection.filters, trace_ids=tuple(trace or ()))
    with replacing(output) as file, selection.open() as store:
        traces = store.traces(filters)
        if filters.run_id and not trace:  # the run's own trace holds its result
            traces = chain(traces, store.traces(replace(filters, trace_ids=(filters.run_id,))))
        count = write(chain.from_iterable(traces), file)
    if str(output) != "-":
        print(f"Wrote {counted(count, 'span')} to {output}.", file=sys.stderr)
