"""Ollama's embeddings, by `/api/embed` and by the older `/api/embeddings`."""

from functools import partial

from morphtrace import schema
from morphtrace.providers import texts
from morphtrace.providers.api import Api
from morphtrace.providers.parts import Json, reply_attributes


def response_attributes(body: Json) -> Json:
    return reply_attributes(body, [], {schema.INPUT_TOKENS: body.get("prompt_eval_count")})


def _api(name: str, key: str) -> Api:
    return Api(
        name=name,
        operation="embeddings",
        names={"model": schema.REQUEST_MODEL, "dimensions": schema.EMBEDDING_DIMENSIONS},
        to_content=partial(texts.to_content, key),
        from_content=partial(texts.from_content, key),
        response_attributes=response_attributes,
    )


API = _api("ollama.embed", "input")
OLDER_API = _api("ollama.embeddings", "prompt")
request_attributes = API.request_attributes
