"""One chat call's attributes, as each of four tracers writes them."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from morphtrace import schema
from morphtrace.providers.openai_chat import request_attributes, response_attributes

Json = dict[str, Any]


def dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _flat(prefix: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flat(f"{prefix}.{key}", item)
    elif value is not None:
        yield prefix, value


def _own(body: Json, reply: Json) -> Json:
    found = request_attributes(body) | response_attributes(reply) | {schema.PROVIDER: "openai"}
    return {name: value for name, value in found.items() if value is not None}


def _openinference(body: Json, reply: Json) -> Json:
    def message(given: Json) -> Json:
        calls = [{"tool_call": call} for call in given.get("tool_calls", ())]
        return {"message": given | {"tool_calls": calls}}

    llm = {
        "provider": "openai",
        "model_name": body["model"],
        "invocation_parameters": dumps({key: body[key] for key in ("model", "temperature")}),
        "input_messages": [message(each) for each in body["messages"]],
        "output_messages": [message(reply["choices"][0]["message"])],
        "tools": [{"tool": {"json_schema": dumps(tool)}} for tool in body["tools"]],
        "token_count": {
            "prompt": reply["usage"]["prompt_tokens"],
            "completion": reply["usage"]["completion_tokens"],
        },
    }
    return {"openinference.span.kind": "LLM", **dict(_flat("llm", llm))}


def _openllmetry(body: Json, reply: Json) -> Json:
    def message(given: Json) -> Json:
        calls = [{"id": call["id"], **call["function"]} for call in given.get("tool_calls", ())]
        return given | {"tool_calls": calls}

    [choice] = reply["choices"]
    functions = [tool["function"] for tool in body["tools"]]
    gen_ai = {
        "system": "openai",
        "request": {key: body[key] for key in ("model", "temperature")},
        "prompt": [message(each) for each in body["messages"]],
        "completion": [message(choice["message"]) | {"finish_reason": choice["finish_reason"]}],
        "usage": reply["usage"],
    }
    request = {
        "type": "chat",
        "functions": [each | {"parameters": dumps(each["parameters"])} for each in functions],
    }
    return dict([*_flat("gen_ai", gen_ai), *_flat("llm.request", request)])


def _langfuse(body: Json, reply: Json) -> Json:
    observation = {
        "type": "generation",
        "model": {"name": body["model"], "parameters": dumps({"temperature": body["temperature"]})},
        "input": dumps({key: body[key] for key in ("messages", "tools")}),
        "output": dumps(reply["choices"][0]["message"]),
        "usage_details": dumps(reply["usage"]),
    }
    return dict(_flat("langfuse.observation", observation))


DIALECTS: dict[str, Callable[[Json, Json], Json]] = {
    "morphtrace": _own,
    "openinference": _openinference,
    "openllmetry": _openllmetry,
    "langfuse": _langfuse,
}
