"""Rows from a file, by its extension."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import orjson

from morphtrace.errors import InputError
from morphtrace_evals.tables import rows, sheets
from morphtrace_evals.tables.json_rows import json_rows
from morphtrace_evals.tables.rows import Row


def read_rows(path: Path, *, key_columns: Collection[str]) -> Iterator[Row]:
    """Yield each row that is not empty. A sheet's header is the row that has a key column."""
    suffix = rows.format_of(path)
    if suffix == ".xlsx":
        found = sheets.workbook_rows(path, key_columns)
    elif suffix in (".csv", ".tsv"):
        found = sheets.delimited_rows(path, key_columns)
    elif suffix in (".yaml", ".yml"):
        from morphtrace_evals.tables.yaml_rows import yaml_rows

        found = yaml_rows(path)
    else:
        found = json_rows(path)
    for row in found:
        check_limits(path, row)
        yield row


def check_limits(path: Path | str, row: Row) -> None:
    try:
        encoded = orjson.dumps(row.values)
    except orjson.JSONEncodeError as error:
        if "Recursion" in str(error):
            raise rows.too_deep(path, row.line) from None
        cause = f"the row cannot be kept as JSON ({error})"
        raise InputError(path, row.line, cause=cause, remedy="Correct that value") from None
    if len(encoded) > rows.MAX_ROW_BYTES:
        raise rows.too_large(path, row.line)
    brackets = encoded.count(b"[") + encoded.count(b"{")
    if brackets > rows.MAX_DEPTH and _depth(row.values) > rows.MAX_DEPTH:
        raise rows.too_deep(path, row.line)


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
