"""The one reader and writer of row files: JSONL, JSON, CSV, TSV, xlsx and YAML."""

from morphtrace_evals.tables.cells import column_name, safe_cell
from morphtrace_evals.tables.read import read_rows
from morphtrace_evals.tables.rows import Row, read_lines, read_text
from morphtrace_evals.tables.write import check_writable, write_rows

__all__ = [
    "Row",
    "check_writable",
    "column_name",
    "read_lines",
    "read_rows",
    "read_text",
    "safe_cell",
    "write_rows",
]
