"""Rows into a file, by its extension. A failed write leaves the old file as it was."""

import csv
import io
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from morphtrace.errors import InputError
from morphtrace_evals.tables.cells import safe_cell
from morphtrace_evals.tables.rows import format_of

Rows = Iterable[Mapping[str, Any]]


def check_writable(path: Path) -> None:
    """Refuse, before any work, a name that `write_rows` would refuse."""
    format_of(path)
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(path, None, cause="it cannot be written", remedy="Choose another path")


def write_rows(path: Path, rows: Rows) -> None:
    check_writable(path)
    suffix = format_of(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            if suffix in (".csv", ".tsv"):
                _write_delimited(file, list(rows), "," if suffix == ".csv" else "\t")
            elif suffix == ".xlsx":
                _write_workbook(path, file, list(rows))
            elif suffix in (".yaml", ".yml"):
                _write_yaml(file, rows)
            elif suffix == ".json":
                file.write(orjson.dumps(list(rows), option=orjson.OPT_INDENT_2) + b"\n")
            else:
                file.writelines(orjson.dumps(row) + b"\n" for row in rows)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _columns(rows: Rows) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _write_delimited(file: BinaryIO, rows: list[Mapping[str, Any]], delimiter: str) -> None:
    columns = _columns(rows)
    # Without a BOM, Excel reads Chinese as mojibake.
    with io.TextIOWrapper(file, encoding="utf-8-sig", newline="") as text:
        writer = csv.writer(text, delimiter=delimiter)
        writer.writerow(map(safe_cell, columns))
        writer.writerows([safe_cell(row.get(name)) for name in columns] for row in rows)


def _write_workbook(path: Path, file: BinaryIO, rows: list[Mapping[str, Any]]) -> None:
    import xlsxwriter

    columns = _columns(rows)
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(columns), 24)
        table: list[list[Any]] = [columns, *([row.get(name) for name in columns] for row in rows)]
        for line, cells in enumerate(table):
            for column, cell in enumerate(cells):
                if isinstance(cell, str):
                    refused = sheet.write_string(line, column, cell)
                elif cell is None or isinstance(cell, int | float):
                    refused = sheet.write(line, column, cell)
                else:
                    refused = sheet.write_string(line, column, safe_cell(cell))
                if refused:
                    cause = f'"{columns[column]}" does not fit in an Excel sheet'
                    raise InputError(path, line + 1, cause=cause, remedy="Write a .jsonl file")


def _write_yaml(file: BinaryIO, rows: Rows) -> None:
    import yaml

    plain = orjson.loads(orjson.dumps(list(rows)))
    yaml.safe_dump(plain, file, encoding="utf-8", allow_unicode=True, sort_keys=False, width=100)
