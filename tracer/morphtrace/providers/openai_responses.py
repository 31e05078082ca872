"""OpenAI's Responses API. Each input item becomes one message."""

from morphtrace import schema
from morphtrace.jsontext import as_text
from morphtrace.providers.api import Api
from morphtrace.providers.media import blob_part, without_media
from morphtrace.providers.openai_chat import image_part
from morphtrace.providers.parts import (
    LISTED,
    Json,
    is_one_text,
    listed_message,
    present,
    reasoning_part,
    reply_attributes,
    text_message,
    text_of,
    text_part,
    tool_call_part,
    tool_result_part,
)

# Set on the message made from an `input` that was a plain string.
_BARE = "input_is_text"
# Set on a message whose one part is an item that the conventions have no name for.
_ITEM = "is_item"
# A delta event -> the item's list that it adds to (None: the item itself), and the key there.
_DELTAS = {
    "response.output_text.delta": ("content", "text"),
    "response.refusal.delta": ("content", "refusal"),
    "response.reasoning_text.delta": ("content", "text"),
    "response.reasoning_summary_text.delta": ("summary", "text"),
    "response.function_call_arguments.delta": (None, "arguments"),
    "response.custom_tool_call_input.delta": (None, "input"),
}


def _to_part(item: Json) -> Json:
    kind = item["type"]
    if kind in ("input_text", "output_text"):
        return text_part(item["text"])
    if kind == "input_image" and item.get("image_url"):
        return image_part(item["image_url"])
    if kind == "input_file" and item.get("file_data"):
        return blob_part("document", item["file_data"])
    if kind == "input_audio":
        return blob_part("audio", item["input_audio"].get("data"))
    return item


def _to_message(item: Json) -> Json:
    kind = item.get("type") or ("message" if "role" in item else "item_reference")
    if kind == "message":
        role, content = item.get("role", "assistant"), item.get("content") or []
        if isinstance(content, str):
            return text_message(role, content)
        return listed_message(role, [_to_part(part) for part in content])
    if kind in ("function_call", "custom_tool_call"):
        arguments = item.get("arguments", item.get("input"))
        part = tool_call_part(item.get("call_id"), item.get("name"), arguments)
    elif kind in ("function_call_output", "custom_tool_call_output"):
        return {"role": "tool", "parts": [tool_result_part(item["call_id"], item["output"])]}
    elif kind == "reasoning":
        pieces = [*(item.get("summary") or ()), *(item.get("content") or ())]
        part = reasoning_part("\n".join([piece.get("text", "") for piece in pieces]))
    else:
        return {"role": "assistant", "parts": [{**item, "type": kind}], _ITEM: True}
    return {"role": "assistant", "parts": [part]}


def _from_part(role: str, part: Json) -> Json:
    if part["type"] == "text":
        kind = "output_text" if role == "assistant" else "input_text"
        return {"type": kind, "text": part["content"]}
    return {"type": "input_image", "image_url": part["uri"]} if part["type"] == "uri" else part


def _from_message(message: Json) -> Json:
    role, parts = message["role"], message["parts"]
    first: Json = parts[0] if parts else {"type": None}
    if _ITEM in message:
        return first
    if first["type"] == "tool_call":
        call = {"call_id": first["id"], "name": first["name"]}
        return {"type": "function_call", **call, "arguments": as_text(first["arguments"])}
    if first["type"] == "tool_call_response":
        return {"type": "function_call_output", "call_id": first["id"], "output": first["response"]}
    if first["type"] == "reasoning":
        return {
            "type": "reasoning",
            "summary": [{"type": "summary_text", "text": first["content"]}],
        }
    if is_one_text(parts) and LISTED not in message:
        return {"role": role, "content": first["content"]}
    return {"role": role, "content": [_from_part(role, part) for part in parts]}


def _to_content(body: Json) -> Json:
    content = {}
    if isinstance(given := body.get("input"), str):
        content[schema.INPUT_MESSAGES] = [{**text_message("user", given), _BARE: True}]
    elif given:
        content[schema.INPUT_MESSAGES] = [_to_message(item) for item in given]
    if isinstance(body.get("instructions"), str):
        content[schema.SYSTEM_INSTRUCTIONS] = [text_part(body["instructions"])]
    if body.get("tools"):
        content[schema.TOOL_DEFINITIONS] = [{"name": t["type"], **t} for t in body["tools"]]
    return content


def _from_content(content: Json) -> Json:
    body: Json = {}
    if messages := content.get(schema.INPUT_MESSAGES):
        bare = _BARE in messages[0]
        body["input"] = (
            text_of(messages[0]["parts"]) if bare else list(map(_from_message, messages))
        )
    if system := content.get(schema.SYSTEM_INSTRUCTIONS):
        body["instructions"] = text_of(system)
    if tools := content.get(schema.TOOL_DEFINITIONS):
        body["tools"] = tools
    return body


def _chat_parameters(body: Json) -> Json:
    shape = dict((body.get("text") or {}).get("format") or {})
    if shape.get("type") == "json_schema":
        shape = {"type": shape.pop("type"), "json_schema": shape}
    choice = body.get("tool_choice")
    if isinstance(choice, dict):
        name = choice.get("name")
        choice = {"type": "function", "function": {"name": name}} if name else None
    effort = (body.get("reasoning") or {}).get("effort")
    return present(
        {"response_format": shape or None, "tool_choice": choice, "reasoning_effort": effort}
    )


def response_attributes(body: Json) -> Json:
    items = without_media(body.get("output") or [])
    parts = [part for item in items for part in _to_message(item)["parts"]]
    reason = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
    if reason == "completed":
        reason = "tool_calls" if any(part["type"] == "tool_call" for part in parts) else "stop"
    elif reason in ("in_progress", "queued"):
        reason = None
    usage = body.get("usage") or {}
    sent = usage.get("input_tokens_details") or {}
    received = usage.get("output_tokens_details") or {}
    tokens = {
        schema.INPUT_TOKENS: usage.get("input_tokens"),
        schema.OUTPUT_TOKENS: usage.get("output_tokens"),
        schema.CACHE_READ_TOKENS: sent.get("cached_tokens"),
        schema.CACHE_WRITE_TOKENS: sent.get("cache_write_tokens"),
        schema.REASONING_TOKENS: received.get("reasoning_tokens"),
    }
    return reply_attributes(body, [(parts, reason)] if parts or reason else [], tokens)


def assemble(events: list[Json]) -> Json:
    """The final response, or as much of it as the events before a break had built."""
    body: Json = next((e["response"] for e in reversed(events) if e.get("response")), {})
    if body.get("output"):
        return body
    items: dict[int, Json] = {}
    pieces: dict[int, dict[tuple[str | None, str], list[str]]] = {}
    for event in events:
        kind, index = event.get("type"), event.get("output_index") or 0
        if kind in ("response.output_item.added", "response.output_item.done"):
            items[index] = dict(event["item"])
            pieces.pop(index, None)
        elif kind in _DELTAS:
            pieces.setdefault(index, {}).setdefault(_DELTAS[kind], []).append(event["delta"])
    for index, places in pieces.items():
        item = items.setdefault(index, {"type": "message"})
        for (holder, key), texts in places.items():
            if holder is None:
                item[key] = "".join(texts)
            else:
                part = {"type": "output_text" if key == "text" else key, key: "".join(texts)}
                item[holder] = [*(item.get(holder) or ()), part]
    return {**body, "output": [items[index] for index in sorted(items)]}


API = Api(
    name="openai.responses",
    operation="chat",
    names={
        "model": schema.REQUEST_MODEL,
        "temperature": schema.TEMPERATURE,
        "top_p": schema.TOP_P,
        "max_output_tokens": schema.MAX_TOKENS,
        "stream": schema.STREAM,
    },
    to_content=_to_content,
    from_content=_from_content,
    response_attributes=response_attributes,
    assemble=assemble,
    chat_parameters=_chat_parameters,
)
request_attributes = API.request_attributes
