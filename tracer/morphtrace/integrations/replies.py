"""The bytes of a response, as its JSON body or its server-sent events."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from morphtrace.jsontext import loads
from morphtrace.providers.parts import Json

Reply = Json | list[Json] | None  # a body, or a stream's events

_EVENT_END = re.compile(rb"\r\n\r\n|\n\n|\r\r")
_DONE = b"\n\ndata: [DONE]\n\n"
_BROKEN: Json = {"error": {"type": "JSONDecodeError", "message": "an event was not JSON"}}


def _data_lines(data: bytes) -> list[bytes]:
    return [line[5:] for line in data.splitlines() if line.startswith(b"data:")]


def server_sent_events(data: bytes) -> list[Json]:
    """The JSON objects in a stream, which may stop in the middle of one."""
    try:
        events = orjson.loads(b"[%b]" % _joined_data(data))  # nearly always, a line is an event
    except orjson.JSONDecodeError:
        events = list(_one_at_a_time(data))
    return [event for event in events if type(event) is dict]


def _joined_data(data: bytes) -> bytes:
    if data.startswith(b"data:") and data.endswith(_DONE):
        # A replacement of the same length is made in one pass.
        joined = data[5 : -len(_DONE)].replace(b"\n\ndata:", b",      ")
        if b"\n" not in joined:  # no line of another kind
            return joined
    lines = _data_lines(data)
    return b",".join(lines[:-1] if lines and lines[-1].strip() == b"[DONE]" else lines)


def _one_at_a_time(data: bytes) -> Iterator[Any]:
    blocks = _EVENT_END.split(data)
    for index, block in enumerate(blocks, 1):
        text = b"\n".join(_data_lines(block)).strip()
        if text.startswith(b"[DONE]"):
            return
        try:
            yield loads(text) if text else None
        except ValueError:
            if index < len(blocks):
                yield _BROKEN
                return


def parse_reply(data: bytes) -> Reply:
    if not data.lstrip().startswith(b"{"):
        return server_sent_events(data) or None
    with suppress(ValueError):  # the app stopped reading part of the way
        body: Json = loads(data)
        return body
    return None
