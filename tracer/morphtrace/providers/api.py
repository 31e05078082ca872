"""The shared core of every mapping: a request body to attributes, and back to the same body.

A mapping only has to be natural, not lossless. Whatever the way back would get wrong is found by
taking that way at once, and is recorded as a patch.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from morphtrace import schema
from morphtrace.jsontext import decoded, dumps, loads
from morphtrace.providers import patch
from morphtrace.providers.media import token_id_stub, without_media
from morphtrace.providers.parts import Json, hashed_version

CONTENT = (schema.INPUT_MESSAGES, schema.SYSTEM_INSTRUCTIONS, schema.TOOL_DEFINITIONS)
# What reading a body of an unexpected shape raises.
MALFORMED = (AttributeError, KeyError, IndexError, TypeError, ValueError)

_WHOLE_NUMBERS = {schema.MAX_TOKENS, schema.SEED, schema.CHOICE_COUNT, schema.EMBEDDING_DIMENSIONS}


def _typed(attribute: str, value: Any) -> Any:
    """The value in the type that the conventions give the attribute, or None if it has another."""
    kind = type(value)
    if attribute == schema.REQUEST_MODEL:
        return value if kind is str else None
    if attribute == schema.STREAM:
        return value if kind is bool else None
    if attribute == schema.STOP_SEQUENCES:
        stops = [value] if kind is str else value
        return stops if type(stops) is list and all(type(s) is str for s in stops) else None
    if kind is int and abs(value) < 1 << 63:
        return value if attribute in _WHOLE_NUMBERS or attribute == schema.TOP_K else float(value)
    return value if kind is float and attribute not in _WHOLE_NUMBERS else None


@dataclass(frozen=True, kw_only=True)
class Api:
    name: str
    operation: str
    names: Mapping[str, str]  # body key -> attribute
    to_content: Callable[[Json], Json]  # body -> structured content attributes
    from_content: Callable[[Json], Json]  # and back, as keys of the body
    response_attributes: Callable[[Json], Json]
    assemble: Callable[[list[Json]], Json] | None = None  # a stream's events -> a response body
    # Attributes that are also read from elsewhere in the body: path -> attribute.
    aliases: Mapping[tuple[str, ...], str] = field(default_factory=dict)
    token_id_key: str | None = None
    # The body's output format and tool choice, as chat completions parameters.
    chat_parameters: Callable[[Json], Json] = lambda body: {}

    def request_attributes(self, body: Json) -> Json:
        sent, body = body, without_media(body)
        if self.token_id_key and (stub := token_id_stub(body.get(self.token_id_key))):
            body = {**body, self.token_id_key: stub}
        named = self._named(body)
        attributes = {schema.OPERATION: self.operation, schema.API: self.name, **named}
        try:
            content = self.to_content(body)
            rebuilt = self.from_content(content)
            if version := hashed_version(content):
                attributes[schema.PROMPT_VERSION] = version
            asked = self.chat_parameters(body).get("response_format")
            if asked is not None and asked.get("type", "text") != "text":
                attributes[schema.OUTPUT_TYPE] = "json"
        except MALFORMED:  # the server will refuse it; it is kept whole among the parameters
            content, rebuilt = {}, {}
        parameters = {
            key: value
            for key, value in body.items()
            if key not in rebuilt and self.names.get(key) not in named
        }
        rebuilt = self._body(named, rebuilt, parameters)
        for name, value in content.items():
            attributes[name] = dumps(value)
        if parameters:
            attributes[schema.PARAMETERS] = dumps(parameters)
        if rebuilt != body:
            attributes[schema.BODY_PATCH] = dumps(list(patch.differences(rebuilt, body)))
        if body is not sent:
            attributes[schema.TRUNCATED] = [schema.INPUT_MESSAGES]
        return attributes

    def rebuild(self, attributes: Mapping[str, Any]) -> Json:
        content = self.from_content(content_of(attributes))
        body = self._body(attributes, content, decoded(attributes.get(schema.PARAMETERS)) or {})
        if edits := decoded(attributes.get(schema.BODY_PATCH)):
            body = loads(dumps(body))  # structured attributes must not be edited in place
            patch.apply(body, edits)
        return body

    def _named(self, body: Json) -> Json:
        named = {}
        for path, attribute in self.aliases.items():
            value: Any = body
            for step in path:
                value = value.get(step) if isinstance(value, dict) else None
            if value is not None and (value := _typed(attribute, value)) is not None:
                named[attribute] = value
        for key, value in body.items():
            if key in self.names and (value := _typed(self.names[key], value)) is not None:
                named[self.names[key]] = value
        return named

    def _body(self, attributes: Mapping[str, Any], content: Json, parameters: Json) -> Json:
        body = {key: attributes[name] for key, name in self.names.items() if name in attributes}
        for path, attribute in self.aliases.items():
            if path[0] in parameters:
                body = {key: value for key, value in body.items() if self.names[key] != attribute}
        return body | content | parameters


def content_of(attributes: Mapping[str, Any]) -> Json:
    """The content attributes that a span has, as structured values."""
    return {name: decoded(attributes[name]) for name in CONTENT if name in attributes}
