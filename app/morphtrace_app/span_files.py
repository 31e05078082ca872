"""Write span records as JSONL, CSV or Parquet, a piece at a time."""

import csv
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from morphtrace.errors import InputError
from morphtrace_store.records import SpanRecord

Writer = Callable[[Iterable[SpanRecord], BinaryIO], int]

_NAMES = [field.name for field in fields(SpanRecord)]
_ROW_GROUP_BYTES = 16 << 20
_ROWS_AT_ONCE = 200


def writer_for(path: Path) -> Writer:
    writers = {".jsonl": _write_jsonl, ".csv": _write_csv, ".parquet": _write_parquet}
    writer = _write_jsonl if str(path) == "-" else writers.get(path.suffix.lower())
    if writer is None:
        remedy = "End the name in .jsonl, .csv or .parquet, or give - for standard output"
        raise InputError(path, None, cause="no such export format", remedy=remedy)
    return writer


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open `path` so that a failure leaves an older file as it was. `-` is standard output."""
    if str(path) == "-":
        yield sys.stdout.buffer
        return
    if path.is_dir() or not path.parent.is_dir():
        cause = "is a folder" if path.is_dir() else "its folder does not exist"
        raise InputError(path, None, cause=cause, remedy="Name a file in an existing folder")
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _write_jsonl(spans: Iterable[SpanRecord], file: BinaryIO) -> int:
    count = 0
    for span in spans:
        file.write(orjson.dumps(span, option=orjson.OPT_APPEND_NEWLINE))
        count += 1
    return count


def _flat(span: SpanRecord) -> dict[str, Any]:
    values = {name: getattr(span, name) for name in _NAMES}
    return {
        name: orjson.dumps(value).decode() if isinstance(value, list | dict) else value
        for name, value in values.items()
    }


def _write_csv(spans: Iterable[SpanRecord], file: BinaryIO) -> int:
    from morphtrace_evals.tables import safe_cell

    # Without the byte-order mark, Excel misreads Chinese.
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    writer = csv.writer(text)
    writer.writerow(_NAMES)
    count = 0
    for span in spans:
        cells = _flat(span) | {"start": span.start.isoformat()}
        writer.writerow([safe_cell(v) if isinstance(v, str) else v for v in cells.values()])
        count += 1
    text.detach()
    return count


def _write_parquet(spans: Iterable[SpanRecord], file: BinaryIO) -> int:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types = {
        "start": pa.timestamp("us", "UTC"),
        **dict.fromkeys(("duration_ms", "temperature", "top_p", "cost_usd"), pa.float64()),
        **dict.fromkeys(("max_tokens", "input_tokens", "output_tokens"), pa.int64()),
    }
    layout = pa.schema([(name, types.get(name, pa.string())) for name in _NAMES])
    count, rows = 0, map(_flat, spans)
    with ParquetWriter(file, layout, compression="zstd") as writer:
        while True:
            batches, size = [], 0
            while size < _ROW_GROUP_BYTES and (some := list(islice(rows, _ROWS_AT_ONCE))):
                batches.append(pa.RecordBatch.from_pylist(some, layout))
                count, size = count + len(some), size + batches[-1].nbytes
            if not batches:
                break
            writer.write_table(pa.Table.from_batches(batches))
    return count
