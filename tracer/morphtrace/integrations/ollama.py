"""The Ollama client, whose every model call goes through `_request`."""

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from wrapt import ObjectProxy

from morphtrace.diagnostics import guarded
from morphtrace.integrations.call import Call
from morphtrace.integrations.patching import Method, wrap
from morphtrace.jsontext import dumps
from morphtrace.providers import ollama_chat, ollama_embed, ollama_generate
from morphtrace.providers.parts import Json
from morphtrace.starting import should_trace

_ROUTES = {
    "/api/chat": ollama_chat.API,
    "/api/generate": ollama_generate.API,
    "/api/embed": ollama_embed.API,
    "/api/embeddings": ollama_embed.OLDER_API,
}
_NOT_RECORDED = {"embeddings", "embedding", "context", "logprobs"}


@guarded
def _new_call(client: Any, args: tuple[Any, ...], body: Any) -> Call | None:
    api = _ROUTES.get(args[-1])
    if api is None or not should_trace():
        return None
    call = Call(api, type(client), body.get("model"))
    call.url, call.body = client._client.base_url, dumps(body)
    call.begin()
    return call


@guarded
def _as_json(reply: Any) -> Json:
    fields: Json = reply.model_dump(exclude_none=True, exclude=_NOT_RECORDED, warnings=False)
    return fields


@contextmanager
def _ending_on_error(call: Call) -> Iterator[None]:
    try:
        yield
    except (StopIteration, StopAsyncIteration):
        call.end()
        raise
    except BaseException as error:
        call.end(error)
        raise


class _Chunks(ObjectProxy):  # type: ignore[type-arg]
    """The client's generator, watched."""

    def __init__(self, generator: Any, call: Call) -> None:
        super().__init__(generator)
        self._self_call = call
        self._self_events: list[Json] = []
        call.reply = self._self_events
        call.stay_open(generator)

    def _arrived(self, chunk: Any) -> Any:
        call = self._self_call
        call.first_chunk_ns = call.first_chunk_ns or time.time_ns()
        call.left_ns = 0
        self._self_events.append(_as_json(chunk) or {})
        return chunk


class _SyncChunks(_Chunks):
    def __next__(self) -> Any:
        with _ending_on_error(self._self_call):
            return self._arrived(next(self.__wrapped__))

    def __iter__(self) -> Iterator[Any]:
        return self._self_call.watch(chunk for chunk in iter(self.__next__, None))

    def close(self) -> None:
        self._self_call.end()
        self.__wrapped__.close()


class _AsyncChunks(_Chunks):
    async def __anext__(self) -> Any:
        with _ending_on_error(self._self_call):
            return self._arrived(await anext(self.__wrapped__))

    def __aiter__(self) -> AsyncIterator[Any]:
        async def chunks() -> AsyncIterator[Any]:
            while (chunk := await anext(self, None)) is not None:
                yield chunk

        return self._self_call.watch(chunks())

    async def aclose(self) -> None:
        self._self_call.end()
        await self.__wrapped__.aclose()


def _returned(call: Call, result: Any, stream: bool, watched: type[_Chunks]) -> Any:
    if stream:
        return watched(result, call)
    call.reply = _as_json(result)
    call.end()
    return result


def _around_request(request: Method) -> Method:
    def wrapper(client: Any, *args: Any, **kwargs: Any) -> Any:
        if not (call := _new_call(client, args, kwargs.get("json"))):
            return request(client, *args, **kwargs)
        with _ending_on_error(call):
            result = request(client, *args, **kwargs)
        return _returned(call, result, kwargs.get("stream", False), _SyncChunks)

    return wrapper


def _around_async_request(request: Method) -> Method:
    async def wrapper(client: Any, *args: Any, **kwargs: Any) -> Any:
        if not (call := _new_call(client, args, kwargs.get("json"))):
            return await request(client, *args, **kwargs)
        with _ending_on_error(call):
            result = await request(client, *args, **kwargs)
        return _returned(call, result, kwargs.get("stream", False), _AsyncChunks)

    return wrapper


def patch(module: ModuleType) -> None:
    wrap(module.Client, "_request", _around_request)
    wrap(module.AsyncClient, "_request", _around_async_request)
