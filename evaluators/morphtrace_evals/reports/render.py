"""Show a report, or write it in the format that a file's extension names."""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from morphtrace.errors import InputError, MorphtraceError
from morphtrace_evals.reports.model import Report

EXTENSIONS = (".json", ".md", ".html", ".xml", ".csv", ".prom")


def check_outputs(paths: Iterable[Path], extensions: tuple[str, ...] = EXTENSIONS) -> None:
    """Refuse a path that could not be written, before any call is paid for."""
    for path in paths:
        if path.suffix.lower() not in extensions:
            remedy = f"End the name with one of {', '.join(extensions)}"
            raise InputError(path, None, cause="no format has this extension", remedy=remedy)
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
            raise InputError(path, None, cause="cannot be written", remedy="Choose another path")


def check_files(cases: Path | None, outputs: Sequence[Path], saved_cases: Path | None) -> None:
    """Also refuse a run that would write over its own cases, or write one file twice."""
    from morphtrace_evals.tables import check_writable

    check_outputs(outputs)
    if saved_cases:
        check_writable(saved_cases)
    taken = {cases.resolve()} if cases else set()
    for path in filter(None, (*dict.fromkeys(outputs), saved_cases)):
        if path.resolve() in taken:
            raise MorphtraceError(f"{path} would be overwritten. Give each file its own name.")
        taken.add(path.resolve())


def print_report(report: Report, *, server: str | None = None) -> None:
    from morphtrace_evals.reports.terminal import terminal

    encoding = sys.stdout.encoding or "utf-8"
    print(terminal(report, server).encode(encoding, "replace").decode(encoding), end="", flush=True)


def print_json(document: bytes) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(document + b"\n")
    sys.stdout.buffer.flush()


def write_report(
    path: Path, report: Report, *, document: bytes | Path, server: str | None = None
) -> None:
    """`document` is what a `.json` file gets: the bytes themselves, or a run file to copy."""
    check_outputs([path])
    path.parent.mkdir(parents=True, exist_ok=True)
    extension = path.suffix.lower()
    if extension == ".csv":
        from morphtrace_evals.tables import write_rows

        write_rows(path, report.records)
        return
    # A textfile collector may read at any moment, so the file appears only when it is whole.
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    if extension != ".json":
        partial.write_bytes(_render(extension, report, server))
    elif isinstance(document, Path):
        shutil.copyfile(document, partial)
    else:
        partial.write_bytes(document)
    partial.replace(path)


def _render(extension: str, report: Report, server: str | None) -> bytes:
    # Each format loads its libraries only when it is asked for.
    if extension == ".md":
        from morphtrace_evals.reports.markdown import markdown

        return markdown(report, server).encode()
    if extension == ".html":
        from morphtrace_evals.reports.html import html

        return html(report, server).encode()
    if extension == ".xml":
        from morphtrace_evals.reports.junit import junit

        return junit(report).encode()
    from morphtrace_evals.reports.prometheus import exposition

    return exposition(report.gauges)
