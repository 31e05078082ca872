"""What a decorator can tell from a function's arguments and its result."""

import re
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import is_dataclass
from typing import Any

from morphtrace.diagnostics import guarded

_TEXT_NAMES = ("input", "question", "query", "prompt", "text", "message")
_USER_NAMES = ("user", "user_id")
_PLAIN = (str, int, float, list, tuple, dict)
_FRAME = re.compile(r"(?:data|event|id|retry):.*\n\r?\n|\{.*\}\r?\n", re.DOTALL)


def _is_record(value: object) -> bool:
    return hasattr(type(value), "model_dump") or is_dataclass(type(value))


def data_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out what a framework injects: connections, sessions and the HTTP request itself."""
    return {k: v for k, v in arguments.items() if isinstance(v, _PLAIN) or _is_record(v)}


def _named(arguments: Mapping[str, Any], names: tuple[str, ...]) -> Iterator[Any]:
    """Arguments with these names, then such fields of an argument, as in a request's body."""
    yield from map(arguments.get, names)
    for value in arguments.values():
        if isinstance(value, dict):
            yield from map(value.get, names)
        elif _is_record(value):
            yield from (getattr(value, name, None) for name in names)


def text_among(arguments: Mapping[str, Any]) -> str | None:
    """The user's words: a text with one of the usual names, or else the first that is no id."""
    others = (v for name, v in arguments.items() if name != "user" and not name.endswith("_id"))
    return next((v for v in (*_named(arguments, _TEXT_NAMES), *others) if isinstance(v, str)), None)


def user_among(arguments: Mapping[str, Any]) -> str | None:
    for user in _named(arguments, _USER_NAMES):
        user = getattr(user, "id", user)
        if isinstance(user, str | int) or type(user).__name__ == "UUID":
            return str(user)
    return None


@guarded
def readable(result: Any) -> Any:
    """A result, or an HTTP response's body. None for a stream, which only the app may read."""
    if hasattr(result, "raw_headers"):
        body = getattr(result, "body", None)
        return body.decode(errors="replace") if isinstance(body, bytes) else None
    return None if isinstance(result, Iterator | AsyncIterator) else result


def joined(pieces: list[Any]) -> str | None:
    """A streamed text as a whole.

    None if the pieces are objects, server-sent events or JSON lines: a card number that is split
    over two of those would get past redaction.
    """
    is_text = all(isinstance(piece, str) and not _FRAME.fullmatch(piece) for piece in pieces)
    return "".join(pieces) if pieces and is_text else None
