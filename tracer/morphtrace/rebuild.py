"""A traced model call, as a request body again."""

from collections.abc import Mapping
from typing import Any

from morphtrace import schema
from morphtrace.jsontext import as_text, decoded
from morphtrace.providers import (
    anthropic_messages,
    ollama_chat,
    ollama_embed,
    ollama_generate,
    openai_chat,
    openai_completions,
    openai_embeddings,
    openai_responses,
)
from morphtrace.providers.api import MALFORMED, Api
from morphtrace.providers.parts import Json

_APIS = {
    api.name: api
    for api in (
        openai_chat.API,
        openai_responses.API,
        openai_completions.API,
        openai_embeddings.API,
        anthropic_messages.API,
        ollama_chat.API,
        ollama_generate.API,
        ollama_embed.API,
        ollama_embed.OLDER_API,
    )
}
# With one of these, part of the conversation was held by the provider and never traced.
_HELD_BY_SERVER = ("previous_response_id", "conversation", "prompt")


def _api_of(attributes: Mapping[str, Any]) -> Api:
    return _APIS.get(str(attributes.get(schema.API)), openai_chat.API)


def rebuild_request(attributes: Mapping[str, Any]) -> Json:
    """Return the JSON body that was sent, in the shape of the API that was traced."""
    return _api_of(attributes).rebuild(attributes)


def chat_request(attributes: Mapping[str, Any]) -> Json | None:
    """Return the call as an unstreamed chat completions body, or None if it cannot be repeated."""
    operation = str(attributes.get(schema.OPERATION, "chat"))
    if attributes.get(schema.TRUNCATED) or schema.KIND_BY_OPERATION.get(operation) != "llm":
        return None
    api = _api_of(attributes)
    try:
        body = api.rebuild(attributes) if api is openai_chat.API else _translated(api, attributes)
        if not body or not body.get("messages") or _lacks_media(body["messages"]):
            return None
    except MALFORMED:  # another tracer's content, in no shape that the conventions know
        return None
    return {key: value for key, value in body.items() if key not in ("stream", "stream_options")}


def _lacks_media(messages: list[Json]) -> bool:
    contents = (message.get("content") for message in messages)
    return any(part.get("type") == "blob" for c in contents if isinstance(c, list) for part in c)


def _translated(api: Api, attributes: Mapping[str, Any]) -> Json | None:
    parameters = decoded(attributes.get(schema.PARAMETERS)) or {}
    if any(parameters.get(key) for key in _HELD_BY_SERVER):
        return None
    own = (schema.PARAMETERS, schema.BODY_PATCH)
    body = openai_chat.API.rebuild({k: v for k, v in attributes.items() if k not in own})
    body["messages"] = _as_chat_turns(body.get("messages", []))
    if tools := [tool for tool in body.pop("tools", ()) if tool["type"] == "function"]:
        body["tools"] = [_function_only(tool["function"]) for tool in tools]
    if body.get("max_tokens", 1) < 1:  # Ollama's way to say "no limit"
        del body["max_tokens"]
    return body | api.chat_parameters(parameters)


def _function_only(function: Json) -> Json:
    known = ("name", "description", "parameters", "strict")
    return {"type": "function", "function": {k: function[k] for k in known if k in function}}


def _as_chat_turns(messages: list[Json]) -> list[Json]:
    """Chat wants parallel tool calls in one turn, ids on them, and tool results as text."""
    turns: list[Json] = []
    unanswered: list[str] = []
    for index, message in enumerate(messages):
        calls = message.get("tool_calls", [])
        for number, call in enumerate(calls):
            if not call["id"]:
                call["id"] = f"call_{index}_{number}"
                unanswered.append(call["id"])
        if message["role"] == "tool":
            message["content"] = as_text(message["content"] or "")
            if not message.get("tool_call_id") and unanswered:
                message["tool_call_id"] = unanswered.pop(0)
        if calls and not message["content"] and turns and turns[-1]["role"] == "assistant":
            turns[-1].setdefault("tool_calls", []).extend(calls)
        elif calls or message["content"] is not None:
            turns.append(message)
    return turns
