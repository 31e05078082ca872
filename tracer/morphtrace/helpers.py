"""The blocks that describe a request: `request`, `prompt`, `tool` and `llm`."""

from collections.abc import Mapping, Sequence
from typing import Any

from opentelemetry.context import Context

from morphtrace import schema
from morphtrace.blocks import Block, SpanBlock
from morphtrace.decorated import data_among, joined, text_among, user_among
from morphtrace.diagnostics import guarded
from morphtrace.jsontext import as_text, dumps, loads
from morphtrace.propagation import Headers, continued
from morphtrace.providers import openai_chat
from morphtrace.providers.parts import present, prompt_hash, reply_attributes, text_part
from morphtrace.scope import Scope, scope_of

_CALL_PREFIXES = tuple(
    f"gen_ai.{group}." for group in ("operation", "request", "response", "usage", "input", "output")
)


@guarded
def _optional_text(value: object) -> str | None:
    return None if value is None else as_text(value)


class Request(SpanBlock):
    """One request that the app serves. It succeeds unless it raises or `fail` is called.

    Pass the incoming HTTP `headers` to continue the caller's trace and to recognise a replay.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        user: object = None,
        input: object = None,
        conversation: object = None,
        headers: Headers | None = None,
    ) -> None:
        self._name, self._input, self._headers = name, input, headers
        self._user = None if user is None else str(user)
        self._conversation = None if conversation is None else str(conversation)

    def _called(self, name: str, arguments: dict[str, Any]) -> None:
        self._name = self._name or name
        self._user = self._user or user_among(arguments)
        if self._input is None:
            self._input = text_among(arguments) or data_among(arguments) or None

    def _describe(self) -> tuple[str, dict[str, Any]]:
        name = str(self._name or "request")
        attributes = {
            schema.REQUEST: name,
            schema.REQUEST_INPUT: _optional_text(self._input),
            schema.USER: self._user,
            schema.CONVERSATION: self._conversation,
        }
        return name, present(attributes)

    def _starting_from(self, before: Context) -> Context:
        outer = scope_of(before)
        # A worker thread or task that some past request happened to start serves new requests.
        outlived = outer.request and outer.request.end_ns and outer.capture is None
        current = Context() if outlived else before
        if self._headers is not None:
            return continued(self._headers, current) or current
        return current

    def _open(self, scope: Scope, current: Context) -> Context:
        inside = super()._open(scope, current)
        outer = scope.request
        if not (outer and self._span and outer.trace_id == self._span.trace_id):
            scope.request = self._span
        scope.user = self._user or scope.user
        scope.conversation = self._conversation or scope.conversation
        return inside

    def record(self, output: object) -> None:
        """Record the answer that the user got."""
        self._set({schema.REQUEST_OUTPUT: _optional_text(output)})

    def _returned(self, result: Any) -> None:
        self.record(result)


class Prompt(Block):
    """Names the prompt of the model calls inside. It is no span of its own.

    With no `version`, a hash of `template` stands in, or else one of each call's system prompt.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        version: object = None,
        variables: Mapping[str, object] | None = None,
        template: str | None = None,
    ) -> None:
        self._name, self._version = name, version
        self._variables, self._template = variables, template

    def _called(self, name: str, arguments: dict[str, Any]) -> None:
        self._name = self._name or name

    def _open(self, scope: Scope, current: Context) -> Context:
        hashed = prompt_hash(str(self._template)) if self._template else None
        scope.prompt = present(
            {
                schema.PROMPT_NAME: self._name,
                schema.PROMPT_VERSION: hashed if self._version is None else str(self._version),
                schema.PROMPT_VARIABLES: _optional_text(self._variables),
            }
        )
        return current


class Tool(SpanBlock):
    """One call of a tool."""

    def __init__(
        self, name: str | None = None, arguments: object = None, *, call_id: str | None = None
    ) -> None:
        self._name, self._arguments, self._call_id = name, arguments, call_id

    def _called(self, name: str, arguments: dict[str, Any]) -> None:
        self._name = self._name or name
        if self._arguments is None:
            self._arguments = arguments

    def _describe(self) -> tuple[str, dict[str, Any]]:
        attributes = {
            schema.OPERATION: "execute_tool",
            schema.TOOL_NAME: self._name,
            schema.TOOL_CALL_ID: self._call_id,
            schema.TOOL_ARGUMENTS: _optional_text(self._arguments),
        }
        return f"execute_tool {self._name or ''}".strip(), present(attributes)

    def record(self, result: object) -> None:
        self._set({schema.TOOL_RESULT: _optional_text(result)})

    def _returned(self, result: Any) -> None:
        self.record(result)

    def _yielded(self, items: list[Any]) -> None:
        self.record(joined(items) if items and isinstance(items[0], str) else items)


def _is_chunk(item: object) -> bool:
    return "choices" in item if isinstance(item, dict) else hasattr(item, "choices")


class Llm(SpanBlock):
    """A model call through a client that `init` does not trace.

    `messages` is a text or a list of chat messages; `parameters` have chat completions names.
    """

    _is_model_call = True

    def __init__(
        self,
        model: str | None = None,
        *,
        provider: str | None = None,
        messages: str | Sequence[Mapping[str, Any]] | None = None,
        **parameters: object,
    ) -> None:
        self._model, self._provider = model, provider
        self._messages, self._parameters = messages, parameters

    def _called(self, name: str, arguments: dict[str, Any]) -> None:
        sampling = {key: arguments[key] for key in openai_chat.SAMPLING if key in arguments}
        model = sampling.pop("model", None)
        self._model = self._model or model
        self._parameters = {**sampling, **self._parameters}
        texts = {key: value for key, value in arguments.items() if key not in openai_chat.SAMPLING}
        self._messages = self._messages or arguments.get("messages") or text_among(texts)

    def _describe(self) -> tuple[str, dict[str, Any]]:
        messages = self._messages
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        body = present({"model": self._model, "messages": messages, **self._parameters})
        attributes = openai_chat.request_attributes(loads(dumps(body)))
        if self._provider:
            attributes[schema.PROVIDER] = self._provider
        return f"chat {self._model or ''}".strip(), attributes

    @guarded
    def record(
        self,
        output: object = None,
        *,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        finish_reason: str = "stop",
        model: str | None = None,
    ) -> None:
        """Record the reply: its text, a whole chat completion, or a list of its chunks."""
        body = {} if output is None or isinstance(output, str) else loads(dumps(output))
        if isinstance(body, list) and body and _is_chunk(body[0]):
            body = openai_chat.assemble(body)
        if isinstance(body, dict) and "choices" in body:
            self._set(openai_chat.response_attributes(body))
        elif output is not None:
            self._set(reply_attributes({}, [([text_part(as_text(output))], finish_reason)], {}))
        self._set(
            {
                schema.RESPONSE_MODEL: model,
                schema.INPUT_TOKENS: None if input_tokens is None else int(input_tokens),
                schema.OUTPUT_TOKENS: None if output_tokens is None else int(output_tokens),
            }
        )

    def _returned(self, result: Any) -> None:
        self.record(result)

    def _yielded(self, items: list[Any]) -> None:
        self.record(items if items and _is_chunk(items[0]) else joined(items))

    def _close(self, error: BaseException | None) -> None:
        if self._span and self._span.wraps_traced_call:
            # The call inside has its own span, so this one must not count as a second call.
            attributes = self._span.attributes
            for name in [name for name in attributes if name.startswith(_CALL_PREFIXES)]:
                del attributes[name]
        super()._close(error)
