"""OpenLLMetry (Traceloop): near the conventions now, with numbered names before that."""

from urllib.parse import urlsplit

from morphtrace import schema
from morphtrace.jsontext import decoded
from morphtrace.records import SpanData
from morphtrace_store.dialects import common
from morphtrace_store.dialects.common import Attributes, fill, move, take_list

_USER = "traceloop.association.properties.user_id"
_API_BASE = "gen_ai.openai.api_base"
_OUTPUT_SCHEMA = "gen_ai.request.structured_output_schema"

MARKERS = frozenset(
    [
        "gen_ai.is_streaming",
        "gen_ai.prompt.0.content",
        "gen_ai.prompt.0.role",
        "llm.request.type",
        "traceloop.span.kind",
        _API_BASE,
        _USER,
    ]
)

_OPERATIONS = {
    "chat": "chat",
    "completion": "text_completion",
    "embedding": "embeddings",
    "rerank": "rerank",
    "tool": "execute_tool",
}
_NAMES = {
    "gen_ai.is_streaming": schema.STREAM,
    "llm.is_streaming": schema.STREAM,
    "llm.top_k": schema.TOP_K,
    "llm.frequency_penalty": schema.FREQUENCY_PENALTY,
    "llm.presence_penalty": schema.PRESENCE_PENALTY,
    "llm.chat.stop_sequences": schema.STOP_SEQUENCES,
    "llm.usage.reasoning_tokens": schema.REASONING_TOKENS,
    "gen_ai.usage.reasoning_tokens": schema.REASONING_TOKENS,
    "traceloop.prompt.key": schema.PROMPT_NAME,
    "traceloop.prompt.version": schema.PROMPT_VERSION,
    "traceloop.association.properties.session_id": schema.CONVERSATION,
    _USER: schema.USER,
}
_CHUNK_EVENTS = ("gen_ai.content.completion.chunk", "llm.content.completion.chunk")


def translate(span: SpanData) -> None:
    attributes = span.attributes
    kind = attributes.get("llm.request.type") or attributes.get("traceloop.span.kind", "")
    fill(attributes, {schema.OPERATION: _OPERATIONS.get(kind)})
    move(attributes, _NAMES)
    if _API_BASE in attributes:
        base = urlsplit(attributes[_API_BASE])
        fill(attributes, {schema.SERVER_ADDRESS: base.hostname, schema.SERVER_PORT: base.port})
    _numbered_content(attributes)
    common.flatten_tools(attributes)
    if isinstance(shape := decoded(attributes.get(_OUTPUT_SCHEMA)), dict):
        wanted = {"type": "json_schema", "json_schema": {"name": "output", "schema": shape}}
        common.fill_request(attributes, {"response_format": wanted})
    common.move_step_content(span, "traceloop.entity.input", "traceloop.entity.output")
    common.fill_first_chunk(span, common.first_event_ns(span, *_CHUNK_EVENTS))
    # There is an empty event for each chunk of a stream; only the first one's time says anything.
    span.events = [e for e in span.events if e.attributes or e.name not in _CHUNK_EVENTS]


def _numbered_content(attributes: Attributes) -> None:
    messages = [_message(item, "user") for item in take_list(attributes, "gen_ai.prompt")]
    tools = [
        {"type": "function"} | item | {"parameters": decoded(item.get("parameters", {}))}
        for item in take_list(attributes, "llm.request.functions")
    ]
    fill(attributes, {schema.TOOL_DEFINITIONS: tools or None})
    if messages:
        common.fill_request(attributes, {"messages": messages})
    answers = [_message(item, "assistant") for item in take_list(attributes, "gen_ai.completion")]
    common.fill_answers(attributes, [(item, item.pop("finish_reason", None)) for item in answers])


def _message(item: Attributes, role: str) -> Attributes:
    calls = [
        common.tool_call(call.get("id"), call.get("name"), call.get("arguments"))
        for call in take_list(item, "tool_calls")
    ]
    parts = decoded(item.get("content"))
    if isinstance(parts, list) and parts and all(_is_part(part) for part in parts):
        item["content"] = parts
    fill(item, {"role": role, "tool_calls": calls or None})
    return item


def _is_part(value: object) -> bool:
    return isinstance(value, dict) and value.get("type") in ("text", "image_url")
