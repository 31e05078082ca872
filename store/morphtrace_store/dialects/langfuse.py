"""Langfuse: JSON in OpenAI's shape, under `langfuse.observation.`."""

from datetime import datetime
from typing import Any

from pydantic import TypeAdapter

from morphtrace import schema
from morphtrace.jsontext import as_text, decoded
from morphtrace.records import SpanData
from morphtrace_store.dialects import common
from morphtrace_store.dialects.common import Attributes, fill, move

_PREFIX = "langfuse.observation."
_TYPE, _INPUT, _OUTPUT = f"{_PREFIX}type", f"{_PREFIX}input", f"{_PREFIX}output"
# On Python 3.10, datetime.fromisoformat reads a second to only three or six places.
_TIME = TypeAdapter(datetime)

MARKERS = frozenset([_TYPE, _INPUT, "langfuse.user.id"])

_OPERATIONS = {
    "generation": "chat",
    "embedding": "embeddings",
    "retriever": "retrieval",
    "tool": "execute_tool",
}
_NAMES = {
    f"{_PREFIX}model.name": schema.RESPONSE_MODEL,
    f"{_PREFIX}prompt.name": schema.PROMPT_NAME,
    f"{_PREFIX}prompt.version": schema.PROMPT_VERSION,
    "langfuse.user.id": schema.USER,
    "langfuse.session.id": schema.CONVERSATION,
    "session.id": schema.CONVERSATION,
}
# Its OpenAI wrapper records these when the call set nothing.
_INVENTED = {
    "temperature": 1,
    "top_p": 1,
    "max_tokens": "Infinity",
    "frequency_penalty": 0,
    "presence_penalty": 0,
}


def translate(span: SpanData) -> None:
    attributes = span.attributes
    kind = attributes.get(_TYPE, "span")
    fill(attributes, {schema.OPERATION: _OPERATIONS.get(kind)})
    move(attributes, _NAMES)
    _usage(attributes, decoded(attributes.get(f"{_PREFIX}usage_details")) or {})
    if span.error is None and attributes.get(f"{_PREFIX}level") == "ERROR":
        span.error = as_text(attributes.get(f"{_PREFIX}status_message", ""))
    if kind == "generation":
        _request(attributes)
        _response(attributes)
        if began := attributes.get(f"{_PREFIX}completion_start_time"):
            moment = _TIME.validate_python(decoded(began))
            common.fill_first_chunk(span, int(moment.timestamp() * 1e9))
    elif kind == "embedding":
        texts = decoded(attributes.pop(_INPUT, []))
        common.fill_embedding_input(attributes, texts if isinstance(texts, list) else [texts])
    else:
        common.move_step_content(span, _INPUT, _OUTPUT)


def _request(attributes: Attributes) -> None:
    body = common.chat_parameters(decoded(attributes.get(f"{_PREFIX}model.parameters")))
    if body.keys() >= _INVENTED.keys() - {"max_tokens"}:
        body = {name: value for name, value in body.items() if _INVENTED.get(name) != value}
    if isinstance(wanted := decoded(attributes.get(f"{_PREFIX}metadata.response_format")), dict):
        body["response_format"] = wanted
    given = decoded(attributes.get(_INPUT))
    if isinstance(given, dict) and common.is_conversation(given.get("messages")):
        body |= common.chat_parameters(given) | {"messages": given["messages"]}
    elif common.is_conversation(given):
        body["messages"] = given
    elif isinstance(given, str):
        body["messages"] = [{"role": "user", "content": given}]
    if "messages" in body:
        del attributes[_INPUT]
    common.fill_request(attributes, body)


def _response(attributes: Attributes) -> None:
    if _OUTPUT not in attributes:
        return
    recorded = attributes.pop(_OUTPUT)
    answer = decoded(recorded)
    messages = answer if isinstance(answer, list) else [answer]
    if not messages or not common.is_conversation(messages):
        # A stream's answer is bare text, even where that text is JSON.
        messages = [{"content": as_text(recorded)}]
    reason = decoded(attributes.get(f"{_PREFIX}metadata.finish_reason"))
    common.fill_answers(attributes, [(message, reason) for message in messages])


def _usage(attributes: Attributes, usage: dict[str, Any]) -> None:
    if "prompt_tokens" in usage:
        common.fill_response(attributes, {"usage": usage})
        return

    def total(word: str) -> int | None:
        # In its own form the kinds do not overlap: "input" leaves out "input_cached_tokens".
        counts = [count for name, count in usage.items() if word in name and type(count) is int]
        return sum(counts) if counts else None

    found = {
        schema.INPUT_TOKENS: total("input"),
        schema.OUTPUT_TOKENS: total("output"),
        schema.CACHE_READ_TOKENS: total("cache_read") or total("input_cached"),
        schema.CACHE_WRITE_TOKENS: total("cache_creation"),
        schema.REASONING_TOKENS: total("reasoning"),
    }
    fill(attributes, found)
