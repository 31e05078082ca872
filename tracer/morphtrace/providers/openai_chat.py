"""OpenAI's chat completions, which most other servers also speak."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from morphtrace import schema
from morphtrace.jsontext import as_text
from morphtrace.providers.api import Api
from morphtrace.providers.media import blob_part, is_omitted, without_media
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

SAMPLING = {
    "model": schema.REQUEST_MODEL,
    "temperature": schema.TEMPERATURE,
    "top_p": schema.TOP_P,
    "top_k": schema.TOP_K,
    "max_tokens": schema.MAX_TOKENS,
    "seed": schema.SEED,
    "stop": schema.STOP_SEQUENCES,
    "frequency_penalty": schema.FREQUENCY_PENALTY,
    "presence_penalty": schema.PRESENCE_PENALTY,
    "n": schema.CHOICE_COUNT,
    "stream": schema.STREAM,
}
_STREAMED_TEXT = ("content", "refusal", "reasoning_content", "reasoning")


def image_part(url: Any) -> Json:
    return blob_part("image", url) if is_omitted(url) else uri_part("image", url)


def _to_part(item: Json) -> Json:
    kind = item["type"]
    if kind == "text":
        return text_part(item["text"])
    if kind == "image_url":
        image = item["image_url"]
        return image_part(image.get("url", image) if isinstance(image, dict) else image)
    if kind == "input_audio":
        audio = item["input_audio"]
        return blob_part("audio", audio.get("data"), f"audio/{audio.get('format')}")
    if kind == "file" and "file_data" in item["file"]:
        return blob_part("document", item["file"]["file_data"])
    return item


def _to_tool_call(call: Json) -> Json:
    function = call.get("function") or call.get("custom") or {}
    arguments = function.get("arguments", function.get("input"))
    return tool_call_part(call.get("id"), function.get("name"), arguments)


def to_message(message: Json) -> Json:
    role, content = message.get("role") or "assistant", message.get("content")
    if role == "tool":
        return {"role": role, "parts": [tool_result_part(message.get("tool_call_id"), content)]}
    if isinstance(content, str):
        result = text_message(role, content)
        if len(message) == 2 and "role" in message:
            return result
    else:
        result = listed_message(role, [_to_part(item) for item in content or ()])
    parts = result["parts"]
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    if isinstance(reasoning, str):
        parts.insert(0, reasoning_part(reasoning))
    if message.get("refusal"):
        parts.append({"type": "refusal", "refusal": message["refusal"]})
    if (audio := message.get("audio")) and "data" in audio:
        parts.append(blob_part("audio", audio["data"]))
        if audio.get("transcript"):
            parts.append(text_part(audio["transcript"]))
    parts += map(_to_tool_call, message.get("tool_calls") or ())
    if message.get("function_call"):
        parts.append(_to_tool_call({"function": message["function_call"]}))
    if isinstance(message.get("name"), str):
        result["name"] = message["name"]
    return result


def _from_part(part: Json) -> Json:
    if part["type"] == "text":
        return {"type": "text", "text": part["content"]}
    if part["type"] == "uri":
        return {"type": "image_url", "image_url": {"url": part["uri"]}}
    return part


def _from_message(message: Json) -> Iterator[Json]:
    """One message, or several if it answers tool calls, as other APIs allow."""
    parts = message["parts"]
    if len(message) == 2 and is_one_text(parts):
        yield {"role": message["role"], "content": parts[0]["content"]}
        return
    said, calls, answered = [], [], False
    for part in parts:
        if part["type"] == "tool_call":
            function = {"name": part["name"], "arguments": as_text(part.get("arguments", {}))}
            calls.append({"id": part.get("id"), "type": "function", "function": function})
        elif part["type"] == "tool_call_response":
            answered = True
            yield {"role": "tool", "tool_call_id": part.get("id"), "content": part.get("response")}
        elif part["type"] != "reasoning":
            said.append(part)
    if answered and not said and not calls:
        return
    plain = is_one_text(said) and LISTED not in message
    content = said[0]["content"] if plain else [_from_part(part) for part in said] or None
    optional = present({"name": message.get("name"), "tool_calls": calls or None})
    yield {"role": message["role"], "content": content, **optional}


def to_tool(tool: Json) -> Json:
    kind = tool.get("type", "function")
    return {"type": kind, "name": kind, **tool.get(kind, tool)}


def from_tool(tool: Json) -> Json:
    definition = dict(tool)
    kind = definition.pop("type", "function")
    return {"type": kind, kind: definition}


def _to_content(body: Json) -> Json:
    content = {schema.INPUT_MESSAGES: [to_message(message) for message in body["messages"]]}
    if body.get("tools"):
        content[schema.TOOL_DEFINITIONS] = [to_tool(tool) for tool in body["tools"]]
    return content


def _from_content(content: Json) -> Json:
    messages = content.get(schema.INPUT_MESSAGES)
    if messages is None:
        return {}
    if system := content.get(schema.SYSTEM_INSTRUCTIONS):
        parts = [text_part(system)] if isinstance(system, str) else system
        messages = [{"role": "system", "parts": parts}, *messages]
    body = {"messages": [each for message in messages for each in _from_message(message)]}
    if tools := content.get(schema.TOOL_DEFINITIONS):
        body["tools"] = [from_tool(tool) for tool in tools]
    return body


def usage_attributes(body: Json) -> Json:
    usage = body.get("usage") or {}
    sent = usage.get("prompt_tokens_details") or {}
    received = usage.get("completion_tokens_details") or {}
    return {
        schema.INPUT_TOKENS: usage.get("prompt_tokens"),
        schema.OUTPUT_TOKENS: usage.get("completion_tokens"),
        schema.CACHE_READ_TOKENS: sent.get("cached_tokens"),
        schema.CACHE_WRITE_TOKENS: sent.get("cache_write_tokens"),
        schema.REASONING_TOKENS: received.get("reasoning_tokens"),
    }


def response_attributes(body: Json) -> Json:
    replies = [
        (
            to_message(without_media(choice.get("message") or {}))["parts"],
            choice.get("finish_reason"),
        )
        for choice in body.get("choices") or ()
    ]
    return reply_attributes(body, replies, usage_attributes(body))


class _StreamedChoice:
    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self.texts: defaultdict[str, list[str]] = defaultdict(list)
        self.audio: list[Json] = []
        self.calls: list[Json] = []
        self.call_at: dict[int, Json] = {}

    def add(self, delta: Json) -> None:
        for key, value in delta.items():
            if not value:
                continue
            if key in _STREAMED_TEXT and isinstance(value, str):
                self.texts[key].append(value)
            elif key == "tool_calls":
                for piece in value:
                    self._add_call(piece)
            elif key == "function_call":
                self._add_call({"function": value})
            elif key == "audio":
                self.audio.append(value)

    def _add_call(self, piece: Json) -> None:
        # Some servers send no index, or the same index for every call: a new id starts a new call.
        index, call_id = piece.get("index"), piece.get("id")
        call = self.call_at.get(index) if index is not None else next(reversed(self.calls), None)
        if call_id and call and call["id"] not in (None, call_id):
            call = next((known for known in self.calls if known["id"] == call_id), None)
        if call is None:
            call = {"id": None, "name": None, "arguments": []}
            self.calls.append(call)
        if index is not None:
            self.call_at[index] = call
        function = piece.get("function") or piece.get("custom") or {}
        call["id"] = call_id or call["id"]
        call["name"] = function.get("name") or call["name"]
        call["arguments"].append(as_text(function.get("arguments") or function.get("input") or ""))

    def choice(self) -> Json:
        message: Json = {key: "".join(pieces) for key, pieces in self.texts.items()}
        message["tool_calls"] = [
            {"id": c["id"], "function": {"name": c["name"], "arguments": "".join(c["arguments"])}}
            for c in self.calls
        ]
        if self.audio:
            message["audio"] = {
                key: "".join([piece.get(key) or "" for piece in self.audio])
                for key in ("data", "transcript")
            }
        return {"message": message, "finish_reason": self.finish_reason}


def stream_head(events: list[Json]) -> Json:
    """The last id, model and usage that a stream's chunks gave."""
    return {
        key: next((event[key] for event in reversed(events) if event.get(key)), None)
        for key in ("id", "model", "usage")
    }


def assemble(events: list[Json]) -> Json:
    choices: defaultdict[int, _StreamedChoice] = defaultdict(_StreamedChoice)
    for event in events:
        for piece in event.get("choices") or ():
            choice, delta = choices[piece.get("index") or 0], piece.get("delta") or {}
            if len(delta) == 1 and (text := delta.get("content")) and type(text) is str:
                choice.texts["content"].append(text)  # nearly every chunk
            else:
                choice.add(delta)
            if reason := piece.get("finish_reason"):
                choice.finish_reason = reason
    return {**stream_head(events), "choices": [choices[i].choice() for i in sorted(choices)]}


API = Api(
    name="openai.chat",
    operation="chat",
    names=SAMPLING,
    aliases={("max_completion_tokens",): schema.MAX_TOKENS},
    to_content=_to_content,
    from_content=_from_content,
    response_attributes=response_attributes,
    assemble=assemble,
    chat_parameters=lambda body: present({"response_format": body.get("response_format")}),
)
request_attributes = API.request_attributes
