"""`morphtrace backup`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from morphtrace_app import options


def command(
    file: Annotated[Path, typer.Argument(help="The file to write, such as spans.jsonl.gz.")],
    endpoint: options.Endpoint = None,
    store: options.StoreUrl = None,
) -> None:
    """Copy all that is stored to one file. A running server goes on receiving meanwhile."""
    from morphtrace_app.span_files import replacing
    from morphtrace_store.backup import write_backup

    settings = options.store_settings(endpoint, store)
    with replacing(file) as output, options.open_configured(settings) as opened:
        rows = write_backup(opened, output)
    print(f"Wrote {rows:,} spans and log events to {file}.", file=sys.stderr)
