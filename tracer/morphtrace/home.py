"""The folder that holds local spans, the embedded store and run files."""

import os
from pathlib import Path

SPOOL = "spool"
# A spool file is one OTLP ExportTraceServiceRequest, given this suffix only once it is whole.
SPOOL_SUFFIX = ".otlp"


def home() -> Path:
    return Path(os.environ.get("MORPHTRACE_HOME") or ".morphtrace").expanduser().absolute()


def make_folder(root: Path, name: str) -> Path:
    """Create `name` in a home folder that only its owner reads and that git ignores."""
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    ignore = root / ".gitignore"
    if not ignore.exists():
        ignore.write_text("*\n")
    folder = root / name
    folder.mkdir(exist_ok=True)
    return folder
