"""`morphtrace delete`"""

import json
import sys
from typing import Annotated

import typer

from morphtrace.errors import MorphtraceError
from morphtrace_app import options


def command(
    user: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Every trace of this id or pseudonym. May be repeated."),
    ] = None,
    trace: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="This trace. May be repeated.")
    ] = None,
    endpoint: options.Endpoint = None,
    store: options.StoreUrl = None,
    as_json: options.JsonFlag = False,
) -> None:
    """Erase whole traces from disk, with their feedback and reviews. This cannot be undone."""
    from morphtrace_evals.reports.figures import counted
    from morphtrace_evals.runs.saved import run_paths

    if not user and not trace:
        raise MorphtraceError("Nothing is named for deletion. Give --user ID or --trace ID.")
    if "" in (user or ()):
        raise MorphtraceError("--user is empty. Give the user's id or pseudonym.")
    options.check_text(*user or ())
    redactor = options.configured_redactor()
    users = [form for given in user or () for form in (given, redactor.user(given))]
    with options.open_configured(options.store_settings(endpoint, store)) as opened:
        deleted = opened.delete(users=users, trace_ids=trace or ())
    if deleted and run_paths():
        print(
            f"Run files in {run_paths()[0].parent} keep the texts that they replayed, "
            "and were left as they are.",
            file=sys.stderr,
        )
    if as_json:
        print(json.dumps({"traces": deleted}))
    elif deleted or not user:
        print(f"Deleted {counted(deleted, 'trace')}.")
    else:
        print("Deleted 0 traces. A raw id is found only under the redaction key that the app uses.")
