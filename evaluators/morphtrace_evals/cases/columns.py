"""One row of a case file, as a case."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, get_args

import orjson

from morphtrace_evals.cases.chunks import parse_chunks
from morphtrace_evals.cases.messages import find_input, last_user_text, text_parts
from morphtrace_evals.cases.model import Case, Tier, Variant
from morphtrace_evals.cases.texts import as_text
from morphtrace_evals.tables import column_name

TEXT_COLUMNS = ("input", "prompt", "text", "question")
INPUT_COLUMNS = (*TEXT_COLUMNS, "messages", "request")
# What public data sets call their label, best first. Used only by a file with no `expected`.
LABEL_COLUMNS = ("expected_output", "label_text", "label", "intent", "category")
OWN_COLUMNS = frozenset(
    (
        *INPUT_COLUMNS,
        *("id", "expected", "chunks", "trace_id", "arms", "variants"),
        *("must_cite", "relevant_chunks", "answerable"),
    )
)
_TRUTH = dict.fromkeys(("true", "yes", "y", "1", "是"), True)
_TRUTH |= dict.fromkeys(("false", "no", "n", "0", "否"), False)


class RowFault(Exception):
    def __init__(self, cause: str, remedy: str) -> None:
        self.cause = cause
        self.remedy = remedy


def named_values(values: Any) -> dict[str, Any]:
    """Return a row with the known columns under their usual names."""
    if isinstance(values, str):
        return {"input": values}
    if not isinstance(values, Mapping):
        raise RowFault("the row is not an object", 'Write it as {"input": "..."}')
    named: dict[str, Any] = {}
    for name, value in values.items():
        usual = column_name(name)
        key = usual if usual in OWN_COLUMNS or usual in LABEL_COLUMNS else name
        if key in named:
            raise RowFault(f'two columns are called "{key}"', "Rename one")
        named[key] = value
    if parts := [name for name in named if name[:9].lower() == "expected."]:
        fields = {_field_name(name): _structured(named.pop(name)) for name in parts}
        if named.get("expected") is None:
            named["expected"] = {k: v for k, v in fields.items() if v is not None} or None
    return named


def _field_name(column: str) -> str:
    """A header all in capitals says nothing of how the JSON spells the field."""
    return column[9:].lower() if column.isupper() else column[9:]


def label_column(names: set[str]) -> str:
    """Choose, once for a whole file, the column that holds the expected answer."""
    # Beside any input but `text`, a category is more often a group than an answer.
    unlikely = () if "text" in names else ("category",)
    known = ("expected", *LABEL_COLUMNS)
    return next((name for name in known if name in names and name not in unlikely), "expected")


def parse_case(row: dict[str, Any], label: str) -> Case:
    """Return the row's case; its id is empty if the row has none."""
    try:
        chunks = parse_chunks(_structured(row.get("chunks")) or ())
        variants = tuple(map(_variant, _listed(row, "variants")))
    except ValueError as error:
        raise RowFault(str(error), "Correct it") from None
    if any(v.chunks is not None and len(v.chunks) != len(chunks) for v in variants):
        raise RowFault("a variant has more or fewer chunks than its case", "Make the two agree")
    column = _text_column(row)
    request = _request(row, column)
    if request is None:
        text = _text(row[column], column)
    elif column in TEXT_COLUMNS and not isinstance(row[column], list):
        spellings = _line_endings(_text(row[column], column), request["messages"])
        held = next((s for s in spellings if find_input(request["messages"], s, chunks)), None)
        if held is None:
            raise RowFault(f'the messages do not hold the "{column}"', "Make the two agree")
        text = held
    else:
        text = last_user_text(request["messages"]) or ""
        if not text.strip():
            raise RowFault("no message has the user's text", 'Add one with "role": "user"')
    expected = _structured(row.get(label))
    if request and expected is None and row.get("request") is None:
        *earlier, last = request["messages"]
        if last["role"] == "assistant" and isinstance(last.get("content"), str):
            request, expected = {"messages": earlier}, _structured(last["content"])  # training data
    return Case(
        id=_optional_text(row, "id") or "",
        input=text,
        expected=expected.strip() if isinstance(expected, str) else expected,
        request=request,
        chunks=chunks,
        trace_id=_optional_text(row, "trace_id"),
        arms=_arms(row.get("arms")),
        variants=variants,
        must_cite=tuple(_texts(row, "must_cite", r"[|;；\n]")),
        relevant_chunks=_grades(row),
        answerable=_truth(row.get("answerable")),
        fields={
            name: value
            for name, value in row.items()
            if value is not None
            and (name not in OWN_COLUMNS or (name in TEXT_COLUMNS and name != column))
        },
    )


def _line_endings(text: str, messages: list[Any]) -> Iterator[str]:
    """`text`, then what it may have been: a CSV cell loses its CRs, and the JSON beside it not."""
    yield text
    yield text.replace("\n", "\r\n")
    pattern = re.compile(r"(?:\r\n?|\n)".join(map(re.escape, text.split("\n"))))
    for message in reversed(messages):
        for part in text_parts(message).values():
            yield from pattern.findall(part)


def _text_column(row: dict[str, Any]) -> str:
    given = [name for name in INPUT_COLUMNS if row.get(name) is not None]
    if not given:
        raise RowFault("the row has no input", f"Fill one of: {', '.join(INPUT_COLUMNS[:-1])}")
    if given[0] != "input" and len(given) > 1 and given[1] in TEXT_COLUMNS:
        cause = f'either "{given[0]}" or "{given[1]}" could be the input'
        raise RowFault(cause, 'Rename the one with the user\'s words to "input"')
    return given[0]


def _request(row: dict[str, Any], column: str) -> dict[str, Any] | None:
    request = _structured(row.get("request"))
    messages = row[column] if isinstance(row[column], list) else _structured(row.get("messages"))
    if request is None and messages is None:
        return None
    if not isinstance(request, Mapping | None):
        raise RowFault('"request" is not a chat completions body', "Rename the column")
    request = {**(request or {}), **({} if messages is None else {"messages": messages})}
    messages = request.get("messages")
    if not isinstance(messages, list) or not all(
        isinstance(message, dict) and isinstance(message.get("role"), str) for message in messages
    ):
        raise RowFault("the messages cannot be read", 'Write a list of {"role", "content"}')
    return request


def _structured(value: Any) -> Any:
    """A sheet's cell holds a list or an object as JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(value)
    return value


def _text(value: Any, column: str) -> str:
    if not isinstance(value, str | int | float):
        raise RowFault(f'"{column}" is not text', "Write it as a string")
    return as_text(value)


def _optional_text(row: dict[str, Any], column: str) -> str | None:
    return None if row.get(column) is None else _text(row[column], column).strip() or None


def _listed(row: dict[str, Any], column: str) -> list[Any]:
    values = _structured(row.get(column)) or []
    if not isinstance(values, list | tuple):
        raise RowFault(f'"{column}" is not a list', "Write it as a JSON list")
    return list(values)


def _texts(row: dict[str, Any], column: str, separators: str) -> list[str]:
    value = _structured(row.get(column))
    if value is None:
        return []
    if isinstance(value, str) and value.lstrip().startswith(("['", '["', "{")):
        raise RowFault(f'"{column}" is not valid JSON', 'Write ["a", "b"] or a|b')
    if isinstance(value, list | tuple):
        texts = [_text(item, column) for item in value]
    else:
        texts = re.split(separators, _text(value, column))
    return [text.strip() for text in texts if text.strip()]


def _grades(row: dict[str, Any]) -> dict[str, int]:
    value = _structured(row.get("relevant_chunks"))
    if not isinstance(value, dict):
        return dict.fromkeys(_texts(row, "relevant_chunks", r"[|;；,，\n]"), 1)
    if not all(isinstance(grade, int | float) and grade == int(grade) for grade in value.values()):
        raise RowFault('a grade in "relevant_chunks" is not a whole number', "Correct it")
    return {chunk: int(grade) for chunk, grade in value.items()}


def _arms(value: Any) -> dict[str, str]:
    arms = _structured(value) or {}
    if not isinstance(arms, dict):
        raise RowFault('"arms" is not an object', 'Write it as {"experiment": "arm"}')
    return {experiment: _text(arm, "arms") for experiment, arm in arms.items()}


def _truth(value: Any) -> bool | None:
    word = "" if value is None else str(value).strip().lower()
    if word and word not in _TRUTH:
        raise RowFault(f'"answerable" is "{word[:40]}"', "Write true or false")
    return _TRUTH.get(word)


def _variant(value: Any) -> Variant:
    if not (
        isinstance(value, dict)
        and isinstance(value.get("text"), str)
        and isinstance(value.get("operator"), str)
        and value.get("tier") in get_args(Tier)
    ):
        raise ValueError(f"a variant needs an operator, a text and a tier in {get_args(Tier)}")
    chunks = None if value.get("chunks") is None else parse_chunks(value["chunks"])
    return Variant(value["operator"], value["tier"], value["text"], chunks)
