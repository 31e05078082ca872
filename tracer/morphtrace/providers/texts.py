"""Content for APIs that take one text, or a list of them, in place of messages."""

from morphtrace import schema
from morphtrace.providers.parts import LISTED, Json, is_one_text, listed_message, text_message


def to_content(key: str, body: Json) -> Json:
    texts = body.get(key)
    if isinstance(texts, str):
        return {schema.INPUT_MESSAGES: [text_message("user", texts)]}
    if isinstance(texts, list):
        parts = [{"type": "text", "content": text} for text in texts if type(text) is str]
        if len(parts) == len(texts):
            return {schema.INPUT_MESSAGES: [listed_message("user", parts)]}
    return {}


def from_content(key: str, content: Json) -> Json:
    if not (messages := content.get(schema.INPUT_MESSAGES)):
        return {}
    parts = messages[0]["parts"]
    if is_one_text(parts) and LISTED not in messages[0]:
        return {key: parts[0]["content"]}
    return {key: [part["content"] for part in parts]}
