"""Schema names get their schema types, whoever sent them."""

from collections.abc import Callable
from typing import Any

from morphtrace import schema
from morphtrace.jsontext import as_text, decoded
from morphtrace_store.dialects.common import SHAPE_FAULTS, Attributes

_UNREADABLE_PREFIX = "morphtrace.unreadable."
_NUMBER_LIMIT = 2**32


def _count(value: Any) -> int:
    if type(value) is int and 0 <= value < _NUMBER_LIMIT:
        return value
    number = _number(value)
    if number != int(number) or number < 0:
        raise ValueError(value)
    return int(number)


def _number(value: Any) -> float:
    number = value if type(value) is int else float(value)
    if isinstance(value, bool) or not abs(number) < _NUMBER_LIMIT:
        raise ValueError(value)
    return number


def _texts(value: Any) -> list[str]:
    listed = decoded(value)
    return [as_text(item) for item in listed] if isinstance(listed, list) else [as_text(value)]


def _finish_reasons(value: Any) -> list[str]:
    return ["tool_calls" if reason == "tool_call" else reason for reason in _texts(value)]


_TEXT_NAMES = (
    schema.USER,
    schema.CONVERSATION,
    schema.OPERATION,
    schema.PROVIDER,
    schema.REQUEST_MODEL,
    schema.RESPONSE_MODEL,
    schema.PROMPT_NAME,
    schema.PROMPT_VERSION,
    schema.INPUT_MESSAGES,
    schema.OUTPUT_MESSAGES,
    schema.SYSTEM_INSTRUCTIONS,
    schema.TOOL_DEFINITIONS,
    schema.QUERY,
    schema.DOCUMENTS,
    schema.EXPERIMENT,
    schema.ARM,
    schema.ERROR_TYPE,
)
_NUMBER_NAMES = (
    schema.TEMPERATURE,
    schema.TOP_P,
    schema.TOP_K,
    schema.FREQUENCY_PENALTY,
    schema.PRESENCE_PENALTY,
    schema.TIME_TO_FIRST_CHUNK,
)
_COUNT_NAMES = (
    schema.MAX_TOKENS,
    schema.RETRIEVAL_TOP_K,
    schema.INPUT_TOKENS,
    schema.OUTPUT_TOKENS,
    schema.CACHE_READ_TOKENS,
    schema.CACHE_WRITE_TOKENS,
    schema.REASONING_TOKENS,
)
_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(_TEXT_NAMES, as_text),
    **dict.fromkeys(_NUMBER_NAMES, _number),
    **dict.fromkeys(_COUNT_NAMES, _count),
    schema.FINISH_REASONS: _finish_reasons,
    schema.STOP_SEQUENCES: _texts,
    schema.TRUNCATED: _texts,
}
_MAY_NOT_BE_TEXT = _CONVERTERS.keys() - _TEXT_NAMES


def conform(attributes: Attributes) -> None:
    """A value that cannot be read as its type is kept under another name, and never counted."""
    unchecked = [
        name
        for name, value in attributes.items()
        if type(value) is not str or name in _MAY_NOT_BE_TEXT
    ]
    for name in unchecked:
        value = attributes[name]
        if value is None:
            del attributes[name]
        elif convert := _CONVERTERS.get(name):
            try:
                attributes[name] = convert(value)
            except SHAPE_FAULTS:
                attributes[_UNREADABLE_PREFIX + name] = attributes.pop(name)
