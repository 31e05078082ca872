"""Watching an HTTP response as the app reads it, however it reads it."""

import time
from collections.abc import AsyncIterator, Iterator
from typing import Any

from wrapt import ObjectProxy

from morphtrace.integrations.call import Call


class _Tap(ObjectProxy):  # type: ignore[type-arg]
    """Stands in for httpx's byte stream, which every way of reading or closing goes through."""

    def __init__(self, stream: Any, call: Call) -> None:
        super().__init__(stream)
        self._self_call = call

    def __iter__(self) -> Iterator[bytes]:
        call = self._self_call
        try:
            for piece in self.__wrapped__:
                call.first_chunk_ns, call.left_ns = call.first_chunk_ns or _arrival(piece), 0
                call.pieces.append(piece)
                yield piece
        except BaseException as error:
            call.end(error)
            raise
        call.end()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        call = self._self_call
        source = self.__wrapped__.__aiter__()
        try:
            async for piece in source:
                call.first_chunk_ns, call.left_ns = call.first_chunk_ns or _arrival(piece), 0
                call.pieces.append(piece)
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


def _arrival(piece: bytes) -> int:
    # A proxy may send comments to keep the connection open while the model is still silent.
    return 0 if piece.startswith(b":") and b"data:" not in piece else time.time_ns()


def tap(response: Any, call: Call) -> None:
    """Keep the call open until this unread response is read, closed or dropped."""
    if encoding := response.headers.get("content-encoding"):
        kind, headers = type(response), {"content-encoding": encoding}
        call.decompress = lambda data: kind(200, headers=headers, content=data).content
    response.stream = _Tap(response.stream, call)
    call.stay_open(response)
