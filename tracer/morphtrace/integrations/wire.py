"""Watching an HTTP response as the app reads it, however it reads it."""

import time
from collections.abc import AsyncIterator, Iterator
from typing import Any

from wrapt import ObjectProxy

from morphtrace.integrations.call import Call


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

    def received() -> bytes:
        data = b"".join(pieces)
        if encoding:
            data = kind(200, headers={"content-encoding": encoding}, content=data).content
        return data

    call.reply = received
    response.stream = _Tap(response.stream, call, pieces)
    call.stay_open(response)
