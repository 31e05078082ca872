"""The rubric as a spreadsheet: written empty, and read back filled in."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from morphtrace.errors import InputError
from morphtrace_evals.offline.review.answers import context_text
from morphtrace_evals.offline.review.rubric import CRITERIA, OPTIONAL, RATINGS, Review, meanings
from morphtrace_evals.offline.traced import Exchange
from morphtrace_evals.outputs import parse_number
from morphtrace_evals.tables import column_name, read_rows, write_rows

_KEY = "trace_id"
# Without it, a spreadsheet would read an id such as 1234e567... as a number.
_ID_PREFIX = "trace-"
_TRACE_ID = re.compile(rf"(?:{_ID_PREFIX})?([0-9a-f]{{32}})")
_NOT_RATED = ("", "n/a", "na", "-")
_FLAGS = dict.fromkeys(("yes", "y", "true", "1", "x", "✓", "是", "有"), True)
_FLAGS |= dict.fromkeys((*_NOT_RATED, "no", "n", "false", "0", "否", "无"), False)
_CELL_CHARACTERS = 16_000  # Excel holds 32,767 UTF-16 units


@dataclass(frozen=True, slots=True)
class FilledSheet:
    reviews: dict[int, Review]  # by line
    unrated: int


def write_sheet(path: Path, exchanges: Iterable[Exchange]) -> None:
    criteria = (f"{name} ({meanings(name)})" for name in CRITERIA)
    empty = dict.fromkeys((*criteria, "risk (yes if it could do harm)", "comment", "reviewer"))
    rows = [
        {
            _KEY: _ID_PREFIX + each.trace_id,
            "question": _fitted(each.question),
            "answer": _fitted(each.answer),
            "context": _fitted(context_text(each)),
            "expected": _fitted(each.expected or ""),
            **empty,
        }
        for each in exchanges
    ]
    write_rows(path, rows)


def _fitted(text: str) -> str:
    cut = len(text) - _CELL_CHARACTERS
    return text if cut <= 0 else f"{text[:_CELL_CHARACTERS]}… ({cut:,} more characters)"


def read_sheet(path: Path, reviewer: str | None) -> FilledSheet:
    """`reviewer` stands in where a row names none."""
    reviews: dict[int, Review] = {}
    lines: dict[tuple[str, str], int] = {}
    unrated = 0
    for line, values in read_rows(path, key_columns=(_KEY,)):
        try:
            review = _review(values, reviewer)
        except _Fault as fault:
            raise InputError(path, line, cause=fault.args[0], remedy=fault.args[1]) from None
        if review is None:
            unrated += _TRACE_ID.search(str(values).lower()) is not None
            continue
        earlier = lines.setdefault((review.trace_id, review.reviewer.casefold()), line)
        if earlier != line and reviews[earlier] != review:
            cause = f"{review.reviewer} rated this answer otherwise on line {earlier}"
            raise InputError(path, line, cause=cause, remedy="Keep one of the two rows")
        reviews[earlier] = review
    if not reviews:
        remedy = f"Fill in {', '.join(CRITERIA)} with 0, 1 or 2"
        raise InputError(path, None, cause="no row is rated", remedy=remedy)
    return FilledSheet(reviews, unrated)


class _Fault(Exception):
    """A cause and its remedy."""


def _review(values: Any, reviewer: str | None) -> Review | None:
    if not isinstance(values, Mapping):
        raise _Fault("the row is not an object", "Use a file that `review sheet` wrote")
    cells = {
        column_name(re.split("[(（]", name)[0]): "" if value is None else str(value).strip()
        for name, value in values.items()
    }
    words = {name: unicodedata.normalize("NFKC", cell).lower() for name, cell in cells.items()}
    ratings = {}
    for name in CRITERIA:
        rating = parse_number(words.get(name, "").replace(",", "."))
        if rating and not rating.unit and rating.value in RATINGS:
            ratings[name] = int(rating.value)
        elif words.get(name, "") not in _NOT_RATED:
            raise _Fault(f'{name} is "{cells[name][:40]}"', "Write 0, 1 or 2")
    if "risk" not in words and ratings:
        raise _Fault("there is no risk column", "Add it, even if it stays empty")
    if (risk := _FLAGS.get(words.get("risk", ""))) is None:
        raise _Fault(f'risk is "{cells["risk"][:40]}"', "Write yes or no")
    if not (ratings or risk or cells.get("comment")):
        return None
    if missing := [name for name in CRITERIA if name not in ratings and name != OPTIONAL]:
        raise _Fault(f"{missing[0]} has no rating", "Write 0, 1 or 2, or clear the row's review")
    if not (trace := _TRACE_ID.fullmatch(words.get(_KEY, ""))):
        raise _Fault(f"the {_KEY} is missing or was changed", "Copy it from the sheet as written")
    if not (name := cells.get("reviewer") or (reviewer or "").strip()):
        raise _Fault("the row has no reviewer", "Fill that column, or add --reviewer NAME")
    # Or one person, typed in two ways, would be found to agree with themselves.
    name = unicodedata.normalize("NFKC", name)
    return Review(trace[1], name, ratings, risk, cells.get("comment", ""))
