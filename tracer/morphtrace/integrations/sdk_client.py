"""The OpenAI and Anthropic SDKs, which share a design.

Every resource method, `parse` and `stream` helper and raw-response form ends in the client's
`request`. So that is what is patched, and the span is made from the bytes on the wire.
"""

import time
from contextvars import ContextVar
from importlib import import_module
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from morphtrace.diagnostics import fault, guarded
from morphtrace.integrations.call import Call
from morphtrace.integrations.patching import Method, wrap
from morphtrace.integrations.wire import tap
from morphtrace.jsontext import dumps
from morphtrace.providers import (
    anthropic_messages,
    openai_chat,
    openai_completions,
    openai_embeddings,
    openai_responses,
)
from morphtrace.starting import should_trace

_ROUTES = {
    "/chat/completions": openai_chat.API,
    "/completions": openai_completions.API,
    "/embeddings": openai_embeddings.API,
    "/responses": openai_responses.API,
    "/v1/messages": anthropic_messages.API,
}

_active: ContextVar[Call | None] = ContextVar("morphtrace.call", default=None)
_call_of: WeakKeyDictionary[Any, Call] = WeakKeyDictionary()  # by HTTP response


# The functions that every call runs catch their own faults, without `guarded`. They run with cold
# CPU caches, between long stretches of SDK code, where each extra frame costs microseconds.


def _new_call(client: Any, options: Any) -> Call | None:
    try:
        api = _ROUTES.get(options.url) or _ROUTES.get(options.url.partition("?")[0])
        if api and options.method in ("post", "POST") and should_trace():
            body = options.json_data
            return Call(api, type(client), body.get("model") if type(body) is dict else None)
    except Exception as error:
        fault(error)
    return None


def _returned(call: Call, result: Any) -> None:
    if call.streaming:
        return
    try:
        if call.api is openai_embeddings.API and (usage := getattr(result, "usage", None)):
            # Parsing the vectors a second time would cost more than all the rest.
            call.reply = {"model": result.model, "usage": {"prompt_tokens": usage.prompt_tokens}}
    except AttributeError:  # a compatible server's own shape, which is read from the bytes
        pass
    call.end()


@guarded
def _raised(call: Call, options: Any, error: BaseException) -> None:
    if call.body is None:  # it failed before it was sent
        call.body = guarded(dumps)(options.json_data)
    call.end(error)


def _around_request(request: Method) -> Method:
    def wrapper(client: Any, cast_to: Any, options: Any, *args: Any, **kwargs: Any) -> Any:
        call = _new_call(client, options)
        token = _active.set(call)
        try:
            result = request(client, cast_to, options, *args, **kwargs)
        except BaseException as error:
            if call:
                _raised(call, options, error)
            raise
        finally:
            _active.reset(token)
        if call:
            _returned(call, result)
        return result

    return wrapper


def _around_async_request(request: Method) -> Method:
    async def wrapper(client: Any, cast_to: Any, options: Any, *args: Any, **kwargs: Any) -> Any:
        call = _new_call(client, options)
        outer = _active.get()
        _active.set(call)
        try:
            result = await request(client, cast_to, options, *args, **kwargs)
        except BaseException as error:
            if call:
                _raised(call, options, error)
            raise
        finally:
            _active.set(outer)  # `reset` raises when a dropped task is collected elsewhere
        if call:
            _returned(call, result)
        return result

    return wrapper


def _around_build_request(build: Method) -> Method:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        request = build(*args, **kwargs)
        if call := _active.get():
            try:
                call.begin()
                call.url, call.body = request.url, request.content
            except Exception as error:
                fault(error)
        return request

    return wrapper


def _around_process_response(process: Method) -> Method:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if call := _active.get():
            try:
                response = kwargs["response"]
                if response.is_closed:
                    call.reply = response.content
                    call.first_chunk_ns = time.time_ns() if kwargs["stream"] else 0
                elif response not in _call_of:
                    _call_of[response] = call
                    tap(response, call)
            except Exception as error:
                fault(error)
        return process(*args, **kwargs)

    return wrapper


@guarded
def _watch(stream: Any, iterator: Any) -> None:
    if call := _call_of.get(stream.response):
        call.watch(iterator)


def _around_iteration(iterate: Method) -> Method:
    def wrapper(stream: Any) -> Any:
        iterator = iterate(stream)
        _watch(stream, iterator)
        return iterator

    return wrapper


def patch(base_client: ModuleType) -> None:
    wrap(base_client.BaseClient, "_build_request", _around_build_request)
    wrap(base_client.SyncAPIClient, "request", _around_request)
    wrap(base_client.AsyncAPIClient, "request", _around_async_request)
    for client in (base_client.SyncAPIClient, base_client.AsyncAPIClient):
        wrap(client, "_process_response", _around_process_response)
    streaming = import_module(f"{base_client.__package__}._streaming")
    wrap(streaming.Stream, "__iter__", _around_iteration)
    wrap(streaming.AsyncStream, "__aiter__", _around_iteration)
