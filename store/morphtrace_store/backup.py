"""A backup: gzipped JSON lines, a header and then every stored row. Any store can restore it."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import orjson

from morphtrace.errors import InputError
from morphtrace_store.protocol import Store
from morphtrace_store.tables import VERSION, refuse_newer

_FORMAT = "morphtrace-backup"
_BYTES_AT_ONCE = 8 << 20


def write_backup(store: Store, output: BinaryIO) -> int:
    """Return the number of rows. All that was stored when it began is in it."""
    rows, after = 0, None
    with gzip.GzipFile(filename="", fileobj=output, mode="wb", compresslevel=1) as packed:
        packed.write(orjson.dumps({"format": _FORMAT, "version": VERSION}) + b"\n")
        while True:
            lines, after = store.dump(after)
            packed.write(lines)
            rows += lines.count(b"\n")
            if after is None:
                return rows


def check_backup(path: Path) -> int:
    """Read it all, so that a damaged file is refused before any of it is restored."""
    return sum(lines.count(b"\n") for lines in read_backup(path))


def read_backup(path: Path) -> Iterator[bytes]:
    """Yield its rows in pieces for `Store.restore`."""
    try:
        with gzip.open(path, "rb") as packed:
            refuse_newer(str(path), _version(path, packed.readline(1000)))
            while lines := packed.readlines(_BYTES_AT_ONCE):
                yield b"".join(lines)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        cause = f"not a whole backup ({error})"
        raise InputError(path, None, cause=cause, remedy="Copy or make it again") from None


def _version(path: Path, header: bytes) -> int:
    try:
        fields = orjson.loads(header)
        if fields["format"] == _FORMAT:
            return int(fields["version"])
    except (ValueError, KeyError, TypeError):
        pass
    remedy = "Give a file from `morphtrace backup`, or use `morphtrace import` for OTLP files"
    raise InputError(path, 1, cause="not a morphtrace backup", remedy=remedy)
