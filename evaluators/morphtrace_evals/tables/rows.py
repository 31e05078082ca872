"""What every format's reader shares."""

import json
import re
from collections.abc import Iterator, Sequence
from io import TextIOWrapper
from pathlib import Path
from typing import Any, NamedTuple

from morphtrace.errors import InputError

MAX_ROW_BYTES = 8 << 20
MAX_DEPTH = 64
SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".yaml", ".yml")
_FENCE = re.compile(r"\s*(```\w*)")


class Row(NamedTuple):
    line: int
    values: Any  # a dict by column, unless a JSON or YAML list holds something else


def format_of(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        remedy = f"Use a name that ends in {', '.join(SUFFIXES)}"
        raise InputError(path, None, cause="the file's format is not known", remedy=remedy)
    return path.suffix.lower()


def read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data)).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise InputError(path, None, cause=str(error.strerror), remedy="Check the path") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        remedy = 'Save it as UTF-8 (in Excel, "CSV UTF-8" or .xlsx)'
        raise InputError(path, line, cause="not UTF-8 text", remedy=remedy) from None


def read_lines(path: Path) -> Iterator[str]:
    """The lines of `read_text`, one at a time, with their ends."""
    try:
        with path.open("rb") as file:
            yield from TextIOWrapper(file, json.detect_encoding(file.peek(4)))
    except (OSError, UnicodeDecodeError):
        read_text(path)  # which says what is wrong, and where
        raise


def read_table(path: Path) -> str:
    """Return a table's text without the code fence that it has when copied from a chat."""
    text = read_text(path)
    if fence := _FENCE.match(text):
        return text[: fence.start(1)] + text[fence.end() :].rstrip().removesuffix("```")
    return text


def too_large(path: Path | str, line: int) -> InputError:
    cause = f"the row is over {MAX_ROW_BYTES >> 20} MiB"
    return InputError(path, line, cause=cause, remedy="Shorten it")


def too_deep(path: Path | str, line: int) -> InputError:
    cause = f"the row is nested over {MAX_DEPTH} levels deep"
    return InputError(path, line, cause=cause, remedy="Flatten it")


def repeated(names: Sequence[str]) -> str | None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            return name
        seen.add(name)
    return None
