"""OpenAI's embeddings. The vectors are not recorded."""

from functools import partial

from morphtrace import schema
from morphtrace.providers import texts
from morphtrace.providers.api import Api
from morphtrace.providers.parts import Json, reply_attributes


def response_attributes(body: Json) -> Json:
    tokens = (body.get("usage") or {}).get("prompt_tokens")
    return reply_attributes(body, [], {schema.INPUT_TOKENS: tokens})


API = Api(
    name="openai.embeddings",
    operation="embeddings",
    names={"model": schema.REQUEST_MODEL, "dimensions": schema.EMBEDDING_DIMENSIONS},
    token_id_key="input",
    to_content=partial(texts.to_content, "input"),
    from_content=partial(texts.from_content, "input"),
    response_attributes=response_attributes,
)
request_attributes = API.request_attributes
