"""Cases from a file or from Python data."""

import hashlib
from collections import Counter, deque
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson

from morphtrace.errors import InputError
from morphtrace_evals.cases import columns
from morphtrace_evals.cases.model import Case
from morphtrace_evals.cases.sharing import SharedParts
from morphtrace_evals.cases.writer import case_row
from morphtrace_evals.tables import Row, read_rows
from morphtrace_evals.tables.read import check_limits


def read_cases(path: Path | str) -> list[Case]:
    return _cases(path, read_rows(Path(path), key_columns=columns.INPUT_COLUMNS[:-1]))


def cases_from_rows(rows: Iterable[Mapping[str, Any] | str | Case]) -> list[Case]:
    """Read rows as a file's are read. An error gives a row's position in place of its line."""
    numbered = [
        Row(line, case_row(row) if isinstance(row, Case) else row)
        for line, row in enumerate(rows, 1)
    ]
    for row in numbered:
        check_limits("cases", row)
    return _cases("cases", (Row(line, orjson.loads(orjson.dumps(row))) for line, row in numbered))


def hashed_id(text: str, request: Mapping[str, Any] | None = None) -> str:
    context = orjson.dumps(request, option=orjson.OPT_SORT_KEYS) if request else b""
    return hashlib.sha256(text.encode() + context).hexdigest()[:12]


def _cases(path: Path | str, rows: Iterable[Row]) -> list[Case]:
    named: deque[Row] = deque()
    cases: list[Case] = []
    line_by_id: dict[str, int] = {}
    hashed: Counter[str] = Counter()
    shared = SharedParts()
    line = None
    try:
        for line, values in rows:
            values = columns.named_values(values)
            if isinstance(values.get("request"), dict):
                values["request"] = shared.packed(values["request"])
            # Three levels down lie a message's content and a chunk's text.
            named.append(Row(line, shared.of(values, levels=3)))
        label = columns.label_column({name for row in named for name in row.values})
        while named:  # each row is let go as its case is made
            line, values = named.popleft()
            case = columns.parse_case(values, label)
            if not case.id:
                name = hashed_id(case.input, case.request)
                hashed[name] += 1
                case = replace(case, id=name if hashed[name] == 1 else f"{name}-{hashed[name]}")
            if case.request:
                case = replace(case, request=shared.packed(case.request))
            if case.id in line_by_id:
                cause = f'the id "{case.id}" is already used on line {line_by_id[case.id]}'
                raise columns.RowFault(cause, "Give each case its own id")
            line_by_id[case.id] = line
            cases.append(case)
    except columns.RowFault as fault:
        raise InputError(path, line, cause=fault.cause, remedy=fault.remedy) from None
    if not cases:
        raise InputError(path, None, cause="it is empty, with no cases", remedy="Add at least one")
    return cases
