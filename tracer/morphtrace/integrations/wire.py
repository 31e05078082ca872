"""Watching an HTTP response as the app reads it, however it reads it."""

import re
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Any

import orjson
from wrapt import ObjectProxy

from morphtrace.integrations.call import Call, Reply
from morphtrace.jsontext import loads
from morphtrace.providers.parts import Json

_EVENT_END = re.compile(rb"\r\n\r\n|\n\n|\r\r")
_BROKEN: Json = {"error": {"type": "JSONDecodeError", "message": "an event was not JSON"}}


def _data_lines(data: bytes) -> list[bytes]:
    return [line[5:] for line in data.splitlines() if line.startswith(b"data:")]


def server_sent_events(data: bytes) -> list[Json]:
    """The JSON objects in a stream, which may stop in the middle of one."""
    lines = _data_lines(data)
    if lines and lines[-1].strip() == b"[DONE]":
        lines.pop()
    try:
        events = orjson.loads(b"[%b]" % b",".join(lines))  # nearly always, a line is an event
    except orjson.JSONDecodeError:
        events = list(_one_at_a_time(data))
    return [event for event in events if type(event) is dict]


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


class _Tap(ObjectProxy):  # type: ignore[type-arg]
    """Stands in for httpx's byte stream, which every way of reading or closing goes through."""

    def __init__(self, stream: Any, call: Call, pieces: list[bytes]) -> None:
        super().__init__(stream)
        self._self_call, self._self_pieces = call, pieces

    def __iter__(self) -> Iterator[bytes]:
        call, pieces = self._self_call, self._self_pieces
        try:
            for piece in self.__wrapped__:
                _arrived(call, pieces, piece)
                yield piece
        except BaseException as error:
            call.end(error)
            raise
        call.end()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        call, pieces = self._self_call, self._self_pieces
        source = self.__wrapped__.__aiter__()
        try:
            async for piece in source:
                _arrived(call, pieces, piece)
                yield piece
        except BaseException as error:
            call.end(error)
            if isinstance(error, GeneratorExit) and hasattr(source, "aclose"):
                await source.aclose()
            raise
        call.end()

    def close(self) -> None:
        self._self_call.end()
        self.__wrapped__.close()

    async def aclose(self) -> None:
        self._self_call.end()
        await self.__wrapped__.aclose()


def _arrived(call: Call, pieces: list[bytes], piece: bytes) -> None:
    # A proxy may send comments to keep the connection open while the model is still silent.
    if not call.first_chunk_ns and (not piece.startswith(b":") or b"data:" in piece):
        call.first_chunk_ns = time.time_ns()
    call.left_ns = 0
    call.reply_bytes += len(piece)
    pieces.append(piece)


def tap(response: Any, call: Call) -> None:
    """Keep the call open until this unread response is read, closed or dropped."""
    pieces: list[bytes] = []
    kind, encoding = type(response), response.headers.get("content-encoding")

    def read_reply() -> Reply:
        data = b"".join(pieces)
        if encoding:
            data = kind(200, headers={"content-encoding": encoding}, content=data).content
        return parse_reply(data)

    call.read_reply = read_reply
    response.stream = _Tap(response.stream, call, pieces)
    call.stay_open(response)
