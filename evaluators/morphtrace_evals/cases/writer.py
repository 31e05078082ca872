"""Cases as rows that the reader takes back."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import orjson

from morphtrace_evals.cases.columns import LABEL_COLUMNS
from morphtrace_evals.cases.model import Case
from morphtrace_evals.tables import write_rows


def case_row(case: Case) -> dict[str, Any]:
    row: dict[str, Any] = {"id": case.id, "input": case.input}
    # An empty `expected` keeps the reader from taking another column for the label.
    if case.expected is not None or not case.fields.keys().isdisjoint(LABEL_COLUMNS):
        row["expected"] = case.expected
    row |= {name: value for name, value in case.fields.items() if name not in row}
    if case.answerable is not None:
        row["answerable"] = case.answerable
    optional = {
        "must_cite": case.must_cite,
        "relevant_chunks": case.relevant_chunks,
        "trace_id": case.trace_id,
        "arms": case.arms,
        "variants": case.variants,
        "chunks": case.chunks,
        "request": case.request and dict(case.request),
    }
    return row | {name: value for name, value in optional.items() if value}


def write_cases(path: Path | str, cases: Iterable[Case]) -> None:
    write_rows(Path(path), map(case_row, cases))


def cases_hash(cases: Iterable[Case]) -> str:
    """Return a hash of the cases themselves, however their file was saved."""
    digest = hashlib.sha256()
    for case in cases:
        digest.update(orjson.dumps(case_row(case), option=orjson.OPT_SORT_KEYS))
    return digest.hexdigest()[:16]
