"""The pieces that GenAI messages are made of."""

import hashlib
from collections.abc import Iterable
from typing import Any

from morphtrace import schema
from morphtrace.jsontext import decoded, dumps

Json = dict[str, Any]

# Set on a message whose content was a list, though a string would have done.
LISTED = "content_is_list"

_FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "completed": "stop",
    "max_tokens": "length",
    "max_output_tokens": "length",
    "model_context_window_exceeded": "length",
    "tool_calls": "tool_call",
    "tool_use": "tool_call",
    "function_call": "tool_call",
    "refusal": "content_filter",
    "failed": "error",
}


def finish_reason(reported: str | None) -> str:
    """The conventions' name for why a reply ended. A reply that was cut off reports none."""
    return _FINISH_REASONS.get(reported, reported) if reported else "incomplete"


def present(values: Json) -> Json:
    return {key: value for key, value in values.items() if value is not None}


def text_part(text: str) -> Json:
    return {"type": "text", "content": text}


def reasoning_part(text: str) -> Json:
    return {"type": "reasoning", "content": text}


def tool_call_part(call_id: str | None, name: str | None, arguments: Any) -> Json:
    structured = decoded(arguments)
    if isinstance(structured, dict):
        arguments = structured
    return {"type": "tool_call", "id": call_id, "name": name or "", "arguments": arguments}


def tool_result_part(call_id: str | None, response: Any) -> Json:
    return {"type": "tool_call_response", "id": call_id, "response": response}


def uri_part(modality: str, uri: str) -> Json:
    return {"type": "uri", "modality": modality, "uri": uri}


def text_message(role: str, text: str) -> Json:
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def is_one_text(parts: list[Json]) -> bool:
    return len(parts) == 1 and parts[0].get("type") == "text"


def listed_message(role: str, parts: list[Json]) -> Json:
    message = {"role": role, "parts": parts}
    return {**message, LISTED: True} if is_one_text(parts) else message


def text_of(parts: Iterable[Json]) -> str:
    return "\n".join([part["content"] for part in parts if part.get("type") == "text"])


def prompt_hash(system_prompt: str) -> str:
    digest = hashlib.sha256(system_prompt.encode(errors="replace")).hexdigest()
    return schema.HASHED_VERSION_PREFIX + digest[:8]


def hashed_version(content: Json) -> str | None:
    """A prompt version from the system prompt among structured content attributes."""
    parts = list(content.get(schema.SYSTEM_INSTRUCTIONS, ()))
    for message in content.get(schema.INPUT_MESSAGES, ()):
        if message["role"] not in ("system", "developer"):
            break
        parts += message["parts"]
    return prompt_hash(text_of(parts)) if parts else None


def reply_attributes(body: Json, replies: list[tuple[list[Json], str | None]], usage: Json) -> Json:
    """The attributes of a response, given each reply's parts and reported finish reason."""
    attributes = {
        schema.RESPONSE_ID: body.get("id") or None,
        schema.RESPONSE_MODEL: body.get("model") or None,
    }
    if replies:
        attributes[schema.FINISH_REASONS] = [reason for _, reason in replies if reason] or None
        attributes[schema.OUTPUT_MESSAGES] = dumps(
            [
                {"role": "assistant", "parts": parts, "finish_reason": finish_reason(reason)}
                for parts, reason in replies
            ]
        )
    return present(attributes | usage)
