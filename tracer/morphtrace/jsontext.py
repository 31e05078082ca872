"""JSON as spans hold it: compact, readable as typed, and made from any value."""

import json
import re
from collections.abc import Mapping
from typing import Any

import orjson

_OPTIONS = orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY
_SURROGATE = re.compile("[\ud800-\udfff]")


def without_surrogates(text: str) -> str:
    """Replace what UTF-8 cannot hold, such as half of an emoji."""
    return _SURROGATE.sub("\ufffd", text)


def _plain(value: object) -> object:
    if isinstance(value, bytes | bytearray | memoryview):
        return f"<{len(value)} bytes>"
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset | tuple):
        return list(value)
    if hasattr(type(value), "model_dump"):
        return value.model_dump(mode="json")  # type: ignore[attr-defined]
    return str(value)


def dumps(value: object) -> str:
    try:
        return orjson.dumps(value).decode()  # the options make it half as slow again
    except orjson.JSONEncodeError:
        pass
    try:
        return orjson.dumps(value, _plain, _OPTIONS).decode()
    except orjson.JSONEncodeError:  # a lone surrogate, or an integer over 64 bits
        text = json.dumps(value, default=_plain, ensure_ascii=False, separators=(",", ":"))
        return without_surrogates(text)


def loads(text: str | bytes) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:  # the SDKs accept lone surrogates, so they must pass here too
        return json.loads(text)


def decoded(value: Any) -> Any:
    """Read a value that may be structured already, a JSON string, or plain text."""
    if not isinstance(value, str):
        return value
    try:
        return orjson.loads(value)
    except orjson.JSONDecodeError:
        return value


def as_text(value: object) -> str:
    return value if isinstance(value, str) else dumps(value)
