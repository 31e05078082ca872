"""`morphtrace import`"""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from morphtrace.errors import MorphtraceError
from morphtrace_app import options


def command(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="OTLP protobuf, JSON or JSON lines; may be gzipped."),
    ],
    endpoint: options.Endpoint = None,
    store: options.StoreUrl = None,
    as_json: options.JsonFlag = False,
) -> None:
    """Store the spans and GenAI log events in OTLP files. Importing a file again is harmless."""
    from dataclasses import asdict

    from morphtrace_evals.reports.figures import counted
    from morphtrace_store.connect import open_store
    from morphtrace_store.importing import import_files

    redactor = options.configured_redactor()
    with open_store(options.store_settings(endpoint, store), redactor) as opened:
        imported = import_files(files, opened, redactor)
    spans, events = counted(imported.spans, "span"), counted(imported.events, "log event")
    summary = f"Imported {spans} and {events}."
    print(json.dumps(asdict(imported), ensure_ascii=False) if as_json else summary)
    for note in imported.notes:
        print(f"note: {note}", file=sys.stderr)
    if imported.errors:
        raise MorphtraceError("\nerror: ".join(imported.errors))
