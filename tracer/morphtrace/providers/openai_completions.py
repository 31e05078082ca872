"""OpenAI's text completions."""

from functools import partial

from morphtrace.providers import texts
from morphtrace.providers.api import Api
from morphtrace.providers.openai_chat import SAMPLING, stream_head, usage_attributes
from morphtrace.providers.parts import Json, reply_attributes, text_part


def response_attributes(body: Json) -> Json:
    replies = [
        ([text_part(choice.get("text") or "")], choice.get("finish_reason"))
        for choice in body.get("choices") or ()
    ]
    return reply_attributes(body, replies, usage_attributes(body))


def assemble(events: list[Json]) -> Json:
    pieces: dict[int, list[Json]] = {}
    for event in events:
        for piece in event.get("choices") or ():
            pieces.setdefault(piece.get("index") or 0, []).append(piece)
    choices = [
        {
            "text": "".join([piece.get("text") or "" for piece in pieces[index]]),
            "finish_reason": next(
                filter(None, (p.get("finish_reason") for p in pieces[index])), None
            ),
        }
        for index in sorted(pieces)
    ]
    return {**stream_head(events), "choices": choices}


API = Api(
    name="openai.completions",
    operation="text_completion",
    names=SAMPLING,
    token_id_key="prompt",
    to_content=partial(texts.to_content, "prompt"),
    from_content=partial(texts.from_content, "prompt"),
    response_attributes=response_attributes,
    assemble=assemble,
)
request_attributes = API.request_attributes
