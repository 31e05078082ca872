"""Ollama's generate API."""

from morphtrace import schema
from morphtrace.providers import ollama_chat
from morphtrace.providers.api import Api
from morphtrace.providers.parts import Json, text_of, text_part


def _to_content(body: Json) -> Json:
    parts = ollama_chat.to_parts({"content": body.get("prompt"), "images": body.get("images")})
    content = {schema.INPUT_MESSAGES: [{"role": "user", "parts": parts}]}
    if body.get("system"):
        content[schema.SYSTEM_INSTRUCTIONS] = [text_part(body["system"])]
    return content


def _from_content(content: Json) -> Json:
    body = {}
    if messages := content.get(schema.INPUT_MESSAGES):
        body["prompt"] = text_of(messages[0]["parts"])
    if system := content.get(schema.SYSTEM_INSTRUCTIONS):
        body["system"] = text_of(system)
    return body


def response_attributes(body: Json) -> Json:
    message = {"content": body.get("response"), "thinking": body.get("thinking")}
    if body.get("image"):
        message["images"] = [body["image"]]
    return ollama_chat.response_attributes({**body, "message": message})


def assemble(events: list[Json]) -> Json:
    return {**(events[-1] if events else {}), **ollama_chat.joined(events, "response", "thinking")}


API = Api(
    name="ollama.generate",
    operation="text_completion",
    names=ollama_chat.NAMES,
    aliases=ollama_chat.OPTIONS,
    token_id_key="context",
    to_content=_to_content,
    from_content=_from_content,
    response_attributes=response_attributes,
    assemble=assemble,
    chat_parameters=ollama_chat.chat_parameters,
)
request_attributes = API.request_attributes
