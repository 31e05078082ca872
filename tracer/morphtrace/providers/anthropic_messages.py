"""Anthropic's Messages API."""

from typing import Any

from morphtrace import schema
from morphtrace.jsontext import decoded
from morphtrace.providers.api import Api
from morphtrace.providers.media import blob_part, without_media
from morphtrace.providers.parts import (
    LISTED,
    Json,
    is_one_text,
    listed_message,
    present,
    reasoning_part,
    reply_attributes,
    text_message,
    text_part,
    tool_call_part,
    tool_result_part,
    uri_part,
)

_TOOL_CHOICES = {"auto": "auto", "any": "required", "none": "none"}


def _to_part(block: Json) -> Json:
    kind = block["type"]
    if kind == "text":
        return text_part(block["text"])
    if kind == "thinking":
        return reasoning_part(block["thinking"])
    if kind == "tool_use":
        return tool_call_part(block.get("id"), block.get("name"), block.get("input"))
    if kind == "tool_result":
        return tool_result_part(block.get("tool_use_id"), block.get("content"))
    if kind in ("image", "document"):
        source = block["source"]
        if source["type"] == "base64":
            return blob_part(kind, source["data"], source.get("media_type"))
        if source["type"] == "url":
            return uri_part(kind, source["url"])
    return block


def _from_part(part: Json) -> Json:
    kind = part["type"]
    if kind == "text":
        return {"type": "text", "text": part["content"]}
    if kind == "reasoning":
        return {"type": "thinking", "thinking": part["content"]}
    if kind == "tool_call":
        return {
            "type": "tool_use",
            "id": part["id"],
            "name": part["name"],
            "input": part["arguments"],
        }
    if kind == "tool_call_response":
        return {"type": "tool_result", "tool_use_id": part["id"], "content": part["response"]}
    if kind == "uri":
        return {"type": part["modality"], "source": {"type": "url", "url": part["uri"]}}
    return part


def _to_message(role: str, content: Any) -> Json:
    if isinstance(content, str):
        return text_message(role, content)
    return listed_message(role, [_to_part(block) for block in content])


def _from_parts(parts: list[Json], listed: bool) -> Any:
    return (
        parts[0]["content"] if is_one_text(parts) and not listed else list(map(_from_part, parts))
    )


def _renamed(tool: Json, old: str, new: str) -> Json:
    return {new if key == old else key: value for key, value in tool.items()}


def _to_tool(tool: Json) -> Json:
    kind = "function" if "input_schema" in tool else tool["type"]
    return {"name": kind, **_renamed(tool, "input_schema", "parameters"), "type": kind}


def _from_tool(tool: Json) -> Json:
    definition = _renamed(tool, "parameters", "input_schema")
    if definition["type"] == "function":
        del definition["type"]
    return definition


def _to_content(body: Json) -> Json:
    messages = [_to_message(message["role"], message["content"]) for message in body["messages"]]
    content = {schema.INPUT_MESSAGES: messages}
    if body.get("system"):
        system = _to_message("system", body["system"])
        if LISTED in system:  # the instructions have no message to carry the mark
            system["parts"][0][LISTED] = True
        content[schema.SYSTEM_INSTRUCTIONS] = system["parts"]
    if body.get("tools"):
        content[schema.TOOL_DEFINITIONS] = [_to_tool(tool) for tool in body["tools"]]
    return content


def _from_content(content: Json) -> Json:
    body: Json = {}
    if schema.INPUT_MESSAGES in content:
        body["messages"] = [
            {"role": message["role"], "content": _from_parts(message["parts"], LISTED in message)}
            for message in content[schema.INPUT_MESSAGES]
        ]
    if system := content.get(schema.SYSTEM_INSTRUCTIONS):
        body["system"] = _from_parts(system, LISTED in system[0])
    if tools := content.get(schema.TOOL_DEFINITIONS):
        body["tools"] = [_from_tool(tool) for tool in tools]
    return body


def _chat_parameters(body: Json) -> Json:
    parameters: Json = {}
    if shape := (body.get("output_config") or {}).get("format") or body.get("output_format"):
        named = {"name": "output", "schema": shape.get("schema")}
        parameters["response_format"] = {"type": "json_schema", "json_schema": named}
    if choice := body.get("tool_choice"):
        forced = {"type": "function", "function": {"name": choice.get("name")}}
        parameters["tool_choice"] = _TOOL_CHOICES.get(choice.get("type"), forced)
    return parameters


def response_attributes(body: Json) -> Json:
    parts = [_to_part(block) for block in without_media(body.get("content") or [])]
    reason = body.get("stop_reason")
    usage = body.get("usage") or {}
    uncached = usage.get("input_tokens")
    read, written = usage.get("cache_read_input_tokens"), usage.get("cache_creation_input_tokens")
    tokens = {
        schema.INPUT_TOKENS: None if uncached is None else uncached + (read or 0) + (written or 0),
        schema.OUTPUT_TOKENS: usage.get("output_tokens"),
        schema.CACHE_READ_TOKENS: read,
        schema.CACHE_WRITE_TOKENS: written,
        schema.REASONING_TOKENS: (usage.get("output_tokens_details") or {}).get("thinking_tokens"),
    }
    return reply_attributes(body, [(parts, reason)] if parts or reason else [], tokens)


def assemble(events: list[Json]) -> Json:
    body: Json = {}
    usage: Json = {}
    blocks: dict[int, Json] = {}
    pieces: dict[tuple[int, str], list[str]] = {}
    for event in events:
        kind = event.get("type")
        if kind == "content_block_delta":
            for key in ("text", "thinking", "partial_json"):
                if piece := event["delta"].get(key):
                    pieces.setdefault((event["index"], key), []).append(piece)
        elif kind == "content_block_start":
            blocks[event["index"]] = dict(event["content_block"])
        elif kind == "message_start":
            body = dict(event["message"])
            # Its output count is a placeholder, which only a finished stream replaces.
            usage = {**(body.get("usage") or {}), "output_tokens": None}
        elif kind == "message_delta":
            body.update(event.get("delta") or {})
            usage.update(present(event.get("usage") or {}))
    for (index, key), texts in pieces.items():
        block = blocks.setdefault(index, {"type": "text", "text": ""})
        if key == "partial_json":
            block["input"] = decoded("".join(texts))
        else:
            block[key] = block.get(key, "") + "".join(texts)
    return {**body, "content": [blocks[index] for index in sorted(blocks)], "usage": usage}


API = Api(
    name="anthropic.messages",
    operation="chat",
    names={
        "model": schema.REQUEST_MODEL,
        "temperature": schema.TEMPERATURE,
        "top_p": schema.TOP_P,
        "top_k": schema.TOP_K,
        "max_tokens": schema.MAX_TOKENS,
        "stop_sequences": schema.STOP_SEQUENCES,
        "stream": schema.STREAM,
    },
    to_content=_to_content,
    from_content=_from_content,
    response_attributes=response_attributes,
    assemble=assemble,
    chat_parameters=_chat_parameters,
)
request_attributes = API.request_attributes
