"""What a spreadsheet makes of an expected value when it saves the file."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from morphtrace_evals.outputs import parse_number

# As in much of Europe. With three digits after it, a lone comma would mark a thousand.
_DECIMAL_COMMA = re.compile(r"-?(?:\d+,(?:\d{1,2}|\d{4,})|\d{1,3}(?:[.\s]\d{3})+,\d+)")
_ERROR = re.compile(r"#(?:N/A|NAME\?|(?:DIV/0|NULL|NUM|REF|SPILL|VALUE)!)")
_DATE_FORMS = ("%d %m %Y", "%m %d %Y", "%Y %m %d", "%d %m %y", "%m %d %y", "%d %b %Y", "%d %b %y")
_SERIAL_ZERO = date(1899, 12, 30)


def with_decimal_point(cell: Any) -> str | None:
    """Return a number that has a decimal comma in the usual form, and None for all else.

    >>> with_decimal_point("1.234,5"), with_decimal_point("1,234")
    ('1234.5', None)
    """
    if not (isinstance(cell, str) and _DECIMAL_COMMA.fullmatch(cell.strip())):
        return None
    return re.sub(r"[.\s]", "", cell).replace(",", ".")


def damage(expected: Any, given: Any) -> str | None:
    """Say how a label that the answer missed was spoilt, if it was.

    Such a date is never scored as right: 01/02 has two readings, and a model may swap them.
    """
    text = str(expected).strip()
    if _ERROR.fullmatch(text):
        return f'the expected "{text}" is a spreadsheet\'s error'
    number, given_number = with_decimal_point(text), parse_number(str(given))
    if (number and parse_number(number) == given_number) or _may_be_date(text, str(given)):
        return f'the expected "{text}" may be {given} as a spreadsheet saves it: store it as text'
    return None


def _may_be_date(text: str, given: str) -> bool:
    try:
        day = datetime.strptime(given, "%Y-%m-%d").date()
    except ValueError:
        return False
    for form in _DATE_FORMS:
        with suppress(ValueError):
            if datetime.strptime(re.sub("[-/.]", " ", text), form).date() == day:
                return True
    return text == str((day - _SERIAL_ZERO).days)
