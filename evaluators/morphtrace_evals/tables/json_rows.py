"""Rows from JSON: one value a line, a list, or a list under "cases", whatever the extension."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from morphtrace.errors import InputError
from morphtrace_evals.tables.rows import Row, read_table, repeated, too_deep

_SPACE = re.compile(r"\s*(?:(?://|#).*\s*)*")  # with comment lines between rows
_CASES = re.compile(r'"cases"\s*:\s*(?=\[)')


def json_rows(path: Path) -> Iterator[Row]:
    """Plain JSONL is read a line at a time, so a large file is never in memory whole."""
    streamed = 0
    decoder = _decoder()
    # Any other layout, and any fault, is left to the reader of whole files, which can explain it.
    with suppress(OSError, ValueError, RecursionError), path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            values = decoder.decode(line.decode().removeprefix("\ufeff" * (number == 1)))
            if not isinstance(values, dict) or "cases" in values:
                break
            yield Row(number, values)
            streamed += 1
        else:
            return
    yield from islice(_rows_in_any_layout(path), streamed, None)


def _rows_in_any_layout(path: Path) -> Iterator[Row]:
    reader = _Reader(path)
    while reader.peek():
        if reader.peek() == "[":
            yield from reader.items()
            continue
        start = reader.position
        row = reader.value()
        if not (isinstance(row.values, dict) and isinstance(row.values.get("cases"), list)):
            yield row
            continue
        # Read again, an item at a time, to learn each one's line.
        end, key = reader.position, _CASES.search(reader.text, start)
        reader.position = key.end() if key else end
        lines = [item.line for item in reader.items()] if key else []
        cases = row.values["cases"]
        yield from map(Row, lines if len(lines) == len(cases) else [row.line] * len(cases), cases)
        reader.position = end


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = read_table(path)
        self.position = 0
        self._counted = 0
        self._line = 1
        self._decoder = _decoder()

    def peek(self) -> str:
        if space := _SPACE.match(self.text, self.position):
            self.position = space.end()
        return self.text[self.position : self.position + 1]

    def line(self) -> int:
        self._line += self.text.count("\n", self._counted, self.position)
        self._counted = self.position
        return self._line

    def value(self) -> Row:
        line = self.line()
        try:
            value, self.position = self._decoder.raw_decode(self.text, self.position)
        except json.JSONDecodeError as error:
            # A line that was cut short is only found out at the start of the next one.
            at = line if error.colno == 1 else error.lineno
            raise self._invalid(
                at, error.msg.removesuffix(" at").removesuffix(" starting")
            ) from None
        except ValueError as error:
            raise self._invalid(line, str(error)) from None
        except RecursionError:
            raise too_deep(self.path, line) from None
        return Row(line, value)

    def items(self) -> Iterator[Row]:
        self.position += 1
        while self.peek() != "]":
            yield self.value()
            if self.peek() == ",":
                self.position += 1
            elif self.peek() != "]":
                raise self._invalid(self.line(), "Expecting ',' or ']'")
        self.position += 1

    def _invalid(self, line: int, detail: str) -> InputError:
        remedy = "Look there for a stray or missing comma, quote or bracket"
        return InputError(self.path, line, cause=f"not valid JSON ({detail})", remedy=remedy)


def _decoder() -> json.JSONDecoder:
    # pandas writes a missing value as NaN.
    return json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        raise ValueError(f'the key "{repeated([key for key, _ in pairs])}" is there twice')
    return values
