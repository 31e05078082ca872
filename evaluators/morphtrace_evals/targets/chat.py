"""A model behind an OpenAI-compatible chat completions endpoint."""

import os
from collections.abc import Mapping
from typing import Any

import orjson
from pydantic import BaseModel

from morphtrace.schema import RUN_ID
from morphtrace_evals.targets.endpoint import Endpoint
from morphtrace_evals.targets.http import error_text, load_client
from morphtrace_evals.targets.model import Attempt, Call, CallFailed, Reply, ToolCall
from morphtrace_evals.targets.prompt import prompted
from morphtrace_evals.targets.secrets import hide_by_name, secrets_among
from morphtrace_evals.targets.settings import TargetSettings

_STREAMING = ("stream", "stream_options")
_TOKEN_LIMITS = {"max_tokens", "max_completion_tokens"}


class ChatTarget:
    is_app = False

    def __init__(
        self,
        name: str,
        settings: TargetSettings,
        endpoint: Endpoint,
        output_schema: Mapping[str, Any] | type[BaseModel] | None = None,
    ) -> None:
        load_client()
        self.name = name
        self.settings = settings
        self.endpoint = endpoint
        self.output_schema = output_schema
        self.default_model = settings.model or os.environ.get("OPENAI_MODEL")
        self._parameters = settings.parameters | settings.extra_body
        self.secrets = (*endpoint.secrets, *secrets_among(self._parameters))
        if output_schema is not None and settings.send_schema:
            self._parameters.setdefault("response_format", _response_format(output_schema))
        self._omitted = {*_STREAMING, *settings.omit}
        if _TOKEN_LIMITS & set(self._parameters):  # servers refuse the two names together
            self._omitted |= _TOKEN_LIMITS - set(self._parameters)
        prompt = {"system", "template", "examples", "history", "omit", "prompt_version"}
        self.config: dict[str, Any] = {
            "url": endpoint.shown,
            "model": settings.model,
            "parameters": hide_by_name(self._parameters),
            **settings.model_dump(mode="json", include=prompt, exclude_defaults=True),
        }
        if settings.headers:
            self.config["headers"] = hide_by_name(settings.headers)

    def request(self, call: Call) -> dict[str, Any]:
        body = {"model": self.default_model, **(call.case.request or {}), **self._parameters}
        if self.settings.model:
            body["model"] = self.settings.model
        for name in self._omitted:
            body.pop(name, None)
        body["messages"] = prompted(self.settings, call)
        return body

    async def send(self, request: dict[str, Any], attempt: Attempt) -> Reply:
        mark = {"baggage": f"{RUN_ID}={attempt.run_id}"}
        content = await attempt.http.post(self.endpoint, request, mark, attempt.timeout)
        try:
            return _reply(orjson.loads(content))
        except (ValueError, LookupError, TypeError, AttributeError):
            message = f"the reply is not a chat completion: {error_text(content)}"
            raise CallFailed(message, retry=True) from None


def _response_format(schema: Mapping[str, Any] | type[BaseModel]) -> dict[str, Any]:
    plain = schema if isinstance(schema, Mapping) else schema.model_json_schema()
    return {"type": "json_schema", "json_schema": {"name": "output", "schema": plain}}


def _reply(body: dict[str, Any]) -> Reply:
    choice = body["choices"][0]
    message = choice["message"]
    output = message.get("content")
    if output is None:
        output = message.get("refusal")
    if output is not None and not isinstance(output, str):
        output = "".join(part["text"] for part in output if part["type"] == "text")
    tool_calls = tuple(map(_tool_call, message.get("tool_calls") or ()))
    reason = choice.get("finish_reason")
    # Silence would equal itself on every variant, and so pass for a steady answer.
    if not tool_calls and (output is None or (not output and reason == "length")):
        advice = "; raise the token limit" if reason == "length" else ""
        raise CallFailed(f"the model gave no text (finish_reason: {reason}){advice}", "parse")
    usage = body.get("usage") or {}
    return Reply(
        output=output,
        tool_calls=tool_calls,
        finish_reason=reason,
        model=body.get("model"),
        input_tokens=_count(usage.get("prompt_tokens")),
        cached_tokens=_count((usage.get("prompt_tokens_details") or {}).get("cached_tokens")),
        output_tokens=_count(usage.get("completion_tokens")),
    )


def _count(tokens: Any) -> int | None:
    return tokens if isinstance(tokens, int) and tokens >= 0 else None


def _tool_call(call: dict[str, Any]) -> ToolCall:
    tool = call.get("function") or call["custom"]
    arguments = tool.get("arguments", tool.get("input"))
    try:
        return ToolCall(tool["name"], orjson.loads(arguments))
    except orjson.JSONDecodeError:
        return ToolCall(tool["name"], arguments)
