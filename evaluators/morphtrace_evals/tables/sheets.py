"""Rows under a header, from CSV, TSV or xlsx, as people save them."""

import csv
import inspect
import io
import zipfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from morphtrace.errors import InputError
from morphtrace_evals.tables import rows
from morphtrace_evals.tables.cells import column_name, unescaped
from morphtrace_evals.tables.rows import Row

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

Line = tuple[int, list[Any]]

_HEADER_WITHIN_ROWS = 30
MAX_WORKBOOK_BYTES = 512 << 20


def delimited_rows(path: Path, key_columns: Collection[str]) -> Iterator[Row]:
    text = rows.read_table(path)
    csv.field_size_limit(max(csv.field_size_limit(), rows.MAX_ROW_BYTES))
    delimiters = "\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|"
    opening = text[: 1 << 16].split("\n")[:_HEADER_WITHIN_ROWS]
    headers = {
        delimiter: _find_header(_split_each(opening, delimiter), key_columns)
        for delimiter in delimiters
    }
    delimiter = max(delimiters, key=lambda d: _rank(headers[d]))
    if header := headers[delimiter]:
        yield from _under(path, header, _split(path, text, delimiter, after=header[0]))
    elif text.strip(" \n" + delimiters):
        raise _no_header(path, key_columns)


def workbook_rows(path: Path, key_columns: Collection[str]) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    # The last python-calamine for Python 3.10 loads merges unasked, and has no such parameter.
    parameters = inspect.signature(CalamineWorkbook.get_sheet_by_name).parameters
    with_merges = {"load_merged_cells": True} if "load_merged_cells" in parameters else {}
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
                cause = f"the workbook unpacks to over {MAX_WORKBOOK_BYTES >> 20} MiB"
                raise InputError(path, None, cause=cause, remedy="Save it as CSV")
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = {
                sheet.name: _cells(workbook.get_sheet_by_name(sheet.name, **with_merges))
                for sheet in workbook.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            }
    except OSError as error:
        raise InputError(path, None, cause=str(error.strerror), remedy="Check the path") from None
    except (zipfile.BadZipFile, CalamineError):
        remedy = "Save it again as .xlsx, with no password"
        raise InputError(path, None, cause="not an Excel workbook", remedy=remedy) from None
    headers = {
        name: header
        for name, cells in sheets.items()
        if (header := _find_header(enumerate(cells, 1), key_columns))
    }
    if not headers:
        raise _no_header(path, key_columns)
    if len(headers) > 1:
        cause = f"the sheets {' and '.join(headers)} each have rows to read"
        raise InputError(path, None, cause=cause, remedy="Keep one of them, or hide the others")
    [(name, header)] = headers.items()
    lines = islice(enumerate(sheets[name], 1), header[0], None)
    yield from _under(path, header, ((n, list(map(_plain, cells))) for n, cells in lines))


def _cells(sheet: "CalamineSheet") -> list[list[Any]]:
    """A cell that is merged down a column, such as a shared label, counts in each of its rows."""
    cells = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in cells[top + 1 : bottom + 1]:
            row[column : column + 1] = cells[top][column : column + 1]
    return cells


def _split_each(lines: list[str], delimiter: str) -> Iterator[Line]:
    """Each line alone, so that a stray quote in a title cannot swallow the header."""
    for number, line in enumerate(lines, 1):
        with suppress(csv.Error):
            yield number, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _split(path: Path, text: str, delimiter: str, *, after: int) -> Iterator[Line]:
    source = io.StringIO(text)
    *_, header = islice(source, after)
    padded = f"{delimiter} " in header
    reader = csv.reader(source, delimiter=delimiter, strict=True, skipinitialspace=padded)
    line = after + 1
    try:
        for cells in reader:
            yield line, [unescaped(cell) for cell in cells]
            line = after + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise rows.too_large(path, line) from None
        remedy = 'Put the whole cell in quotes, and write each quote inside it as ""'
        raise InputError(path, line, cause=f"a cell is broken ({error})", remedy=remedy) from None


def _find_header(lines: Iterable[Line], key_columns: Collection[str]) -> Line | None:
    found = [
        (number, [str(cell).strip() for cell in cells])
        for number, cells in islice(lines, _HEADER_WITHIN_ROWS)
        if any(column_name(str(cell)[:80]) in key_columns for cell in cells)
    ]
    return max(found, key=_rank, default=None)


def _rank(header: Line | None) -> tuple[int, int]:
    """The first one wins, but a lone word may be a title above the real header."""
    return (0, 0) if header is None else (min(2, sum(map(bool, header[1]))), -header[0])


def _under(path: Path, header: Line, lines: Iterable[Line]) -> Iterator[Row]:
    header_line, names = header
    if twice := rows.repeated([column_name(name) for name in names if name]):
        cause = f'two columns are called "{twice}"'
        raise InputError(path, header_line, cause=cause, remedy="Rename one")
    width = max(index for index, name in enumerate(names, 1) if name)
    for line, cells in lines:
        filled = [None if isinstance(cell, str) and not cell.strip() else cell for cell in cells]
        if any(cell is not None for cell in filled[width:]):
            cause = f"the row has more cells than the {width} that line {header_line} names"
            remedy = "Put quotes round a text that holds the separator, or name the column"
            raise InputError(path, line, cause=cause, remedy=remedy)
        filled += [None] * (width - len(filled))
        values = {name: cell for name, cell in zip(names, filled, strict=False) if name}
        is_header_again = width > 1 and cells[:width] == names[:width]
        if not is_header_again and any(cell is not None for cell in values.values()):
            yield Row(line, values)


def _plain(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return cell if isinstance(cell, str | int | float) else str(cell)


def _no_header(path: Path, key_columns: Collection[str]) -> InputError:
    remedy = f"Add a header row that has one of: {', '.join(key_columns)}"
    return InputError(path, 1, cause="no header names the column to read", remedy=remedy)
