"""Ollama's own chat API."""

from morphtrace import schema
from morphtrace.providers.api import Api
from morphtrace.providers.media import blob_part, without_media
from morphtrace.providers.openai_chat import from_tool, to_tool
from morphtrace.providers.parts import (
    Json,
    reasoning_part,
    reply_attributes,
    text_part,
    tool_call_part,
    tool_result_part,
)

NAMES = {"model": schema.REQUEST_MODEL, "stream": schema.STREAM}
OPTIONS: dict[tuple[str, ...], str] = {
    ("options", "temperature"): schema.TEMPERATURE,
    ("options", "top_p"): schema.TOP_P,
    ("options", "top_k"): schema.TOP_K,
    ("options", "num_predict"): schema.MAX_TOKENS,
    ("options", "seed"): schema.SEED,
    ("options", "stop"): schema.STOP_SEQUENCES,
    ("options", "frequency_penalty"): schema.FREQUENCY_PENALTY,
    ("options", "presence_penalty"): schema.PRESENCE_PENALTY,
}


def to_parts(message: Json) -> list[Json]:
    if message.get("role") == "tool":
        return [tool_result_part(message.get("tool_call_id"), message.get("content"))]
    parts = [reasoning_part(message["thinking"])] if message.get("thinking") else []
    if message.get("content"):
        parts.append(text_part(message["content"]))
    parts += [blob_part("image", image) for image in message.get("images") or ()]
    for call in message.get("tool_calls") or ():
        function = call["function"]
        parts.append(tool_call_part(call.get("id"), function["name"], function.get("arguments")))
    return parts


def _from_message(message: Json) -> Json:
    result = {"role": message["role"]}
    for part in message["parts"]:
        if part["type"] == "text":
            result["content"] = part["content"]
        elif part["type"] == "reasoning":
            result["thinking"] = part["content"]
        elif part["type"] == "tool_call_response":
            result["content"] = part["response"]
        elif part["type"] == "tool_call":
            function = {"name": part["name"], "arguments": part["arguments"]}
            result.setdefault("tool_calls", []).append({"function": function})
    return result


def _to_content(body: Json) -> Json:
    messages = [{"role": each["role"], "parts": to_parts(each)} for each in body["messages"]]
    content = {schema.INPUT_MESSAGES: messages}
    if body.get("tools"):
        content[schema.TOOL_DEFINITIONS] = [to_tool(tool) for tool in body["tools"]]
    return content


def _from_content(content: Json) -> Json:
    body = {}
    if schema.INPUT_MESSAGES in content:
        body["messages"] = [_from_message(message) for message in content[schema.INPUT_MESSAGES]]
    if tools := content.get(schema.TOOL_DEFINITIONS):
        body["tools"] = [from_tool(tool) for tool in tools]
    return body


def chat_parameters(body: Json) -> Json:
    if not (shape := body.get("format")):
        return {}
    if shape == "json":
        return {"response_format": {"type": "json_object"}}
    named = {"name": "output", "schema": shape}
    return {"response_format": {"type": "json_schema", "json_schema": named}}


def response_attributes(body: Json) -> Json:
    parts = to_parts(without_media(body.get("message") or {}))
    reason = body.get("done_reason") or ("stop" if body.get("done") else None)
    tokens = {
        schema.INPUT_TOKENS: body.get("prompt_eval_count"),
        schema.OUTPUT_TOKENS: body.get("eval_count"),
    }
    return reply_attributes(body, [(parts, reason)] if parts or reason else [], tokens)


def joined(pieces: list[Json], *keys: str) -> Json:
    return {key: "".join([piece.get(key) or "" for piece in pieces]) for key in keys}


def assemble(events: list[Json]) -> Json:
    pieces = [event["message"] for event in events if event.get("message")]
    calls = [call for piece in pieces for call in piece.get("tool_calls") or ()]
    message = {**joined(pieces, "content", "thinking"), "tool_calls": calls}
    return {**(events[-1] if events else {}), "message": message}


API = Api(
    name="ollama.chat",
    operation="chat",
    names=NAMES,
    aliases=OPTIONS,
    to_content=_to_content,
    from_content=_from_content,
    response_attributes=response_attributes,
    assemble=assemble,
    chat_parameters=chat_parameters,
)
request_attributes = API.request_attributes
