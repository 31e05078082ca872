"""`morphtrace restore`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from morphtrace_app import options


def command(
    file: Annotated[Path, typer.Argument(help="A file from `morphtrace backup`.")],
    endpoint: options.Endpoint = None,
    store: options.StoreUrl = None,
) -> None:
    """Add a backup's spans to the store. What is there stays, and nothing is counted twice."""
    from morphtrace_store.backup import check_backup, read_backup

    settings = options.store_settings(endpoint, store)
    rows = check_backup(file)
    with options.open_configured(settings) as opened:
        for lines in read_backup(file):
            opened.restore(lines)
    print(f"Restored {rows:,} spans and log events from {file}.", file=sys.stderr)
