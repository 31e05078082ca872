import sys
from itertools import islice
from typing import Annotated, Literal

import typer

from morphtrace_app.options import (
    Endpoint,
    JsonFlag,
    StoreUrl,
    open_configured,
    option,
    store_settings,
)
from morphtrace_store.times import parse_time


def command(
    kind: Annotated[Literal["gate", "eval"] | None, typer.Option(help="Only these runs.")] = None,
    suite: Annotated[str | None, option("NAME", "Runs of this suite.")] = None,
    target: Annotated[str | None, option("NAME", "Runs of this target.")] = None,
    since: Annotated[str | None, option("WHEN", "From this time on: 7d, or a date.")] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="At most this many.")] = 20,
    endpoint: Endpoint = None,
    store: StoreUrl = None,
    as_json: JsonFlag = False,
) -> None:
    """List gate and eval runs: this folder's, or with an endpoint or a store URL, everyone's."""
    import orjson

    from morphtrace_evals.offline.history import history_report, listed, local_runs
    from morphtrace_evals.reports.render import print_json, print_report
    from morphtrace_store.queries.runs import Runs

    query = Runs(kind, suite, target, since=parse_time(since) if since else None, limit=limit)
    settings = store_settings(endpoint, store)
    if settings.endpoint or settings.url:
        with open_configured(settings) as opened:
            runs = [listed(run) for run in opened.ask(query)]
    else:
        runs = [listed(run) for run in islice(local_runs(query), limit)]
    if as_json:
        print_json(orjson.dumps(runs))
    elif runs:
        print_report(history_report(runs))
    else:
        print("No runs match. To make one, use `morphtrace eval` or `gate`.", file=sys.stderr)
