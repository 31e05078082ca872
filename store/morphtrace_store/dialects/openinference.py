"""OpenInference (Phoenix): lists flattened into numbered names, and whole bodies beside them."""

from typing import Any

from morphtrace import schema
from morphtrace.jsontext import decoded
from morphtrace.records import SpanData
from morphtrace_store.dialects import common
from morphtrace_store.dialects.common import Attributes, fill, move, take_list

MARKERS = frozenset(["openinference.span.kind"])

_OPERATIONS = {
    "LLM": "chat",
    "EMBEDDING": "embeddings",
    "RETRIEVER": "retrieval",
    "RERANKER": "rerank",
    "TOOL": "execute_tool",
}
_NAMES = {
    "llm.provider": schema.PROVIDER,
    "llm.system": schema.PROVIDER,
    "llm.model_name": schema.RESPONSE_MODEL,
    "llm.token_count.prompt": schema.INPUT_TOKENS,
    "llm.token_count.completion": schema.OUTPUT_TOKENS,
    "llm.token_count.prompt_details.cache_read": schema.CACHE_READ_TOKENS,
    "llm.token_count.prompt_details.cache_write": schema.CACHE_WRITE_TOKENS,
    "llm.token_count.completion_details.reasoning": schema.REASONING_TOKENS,
    "llm.prompt_template.version": schema.PROMPT_VERSION,
    "llm.prompt_template.variables": schema.PROMPT_VARIABLES,
    "embedding.model_name": schema.REQUEST_MODEL,
    "reranker.model_name": schema.REQUEST_MODEL,
    "reranker.query": schema.QUERY,
    "reranker.top_k": schema.RETRIEVAL_TOP_K,
    "session.id": schema.CONVERSATION,
    "tool.name": schema.TOOL_NAME,
}


def translate(span: SpanData) -> None:
    attributes = span.attributes
    kind = attributes["openinference.span.kind"].upper()
    fill(attributes, {schema.OPERATION: _OPERATIONS.get(kind)})
    move(attributes, _NAMES)
    if kind == "LLM":
        _request(attributes, span.scope)
        _response(attributes)
        common.fill_first_chunk(span, common.first_event_ns(span, "First Token Stream Event"))
    elif kind == "EMBEDDING":
        _embeddings(attributes)
    else:
        for prefix in ("retrieval.documents", "reranker.output_documents"):
            documents = [_document(item) for item in take_list(attributes, prefix)]
            fill(attributes, {schema.DOCUMENTS: documents or None})
        common.move_step_content(span, "input.value", "output.value")


def _request(attributes: Attributes, scope: str) -> None:
    messages = [_message(item) for item in take_list(attributes, "llm.input_messages")]
    tools = [decoded(item.get("tool.json_schema")) for item in take_list(attributes, "llm.tools")]
    body = decoded(attributes.get("input.value"))
    if scope.endswith(".openai") and isinstance(body, dict) and "messages" in body:
        del attributes["input.value"]
        common.fill_request(attributes, body, exact=True)
    else:
        body = common.chat_parameters(decoded(attributes.get("llm.invocation_parameters")))
        fill(body, {"messages": messages or None, "tools": tools or None})
        common.fill_request(attributes, body)


def _response(attributes: Attributes) -> None:
    messages = [_message(item) for item in take_list(attributes, "llm.output_messages")]
    body = decoded(attributes.get("output.value"))
    if isinstance(body, dict) and str(body.get("object")).startswith("chat.completion"):
        del attributes["output.value"]
        common.fill_response(attributes, body)
    else:
        reason = attributes.get("llm.finish_reason")
        common.fill_answers(attributes, [(message, reason) for message in messages])


def _message(item: Attributes) -> Attributes:
    parts = [_part(part) for part in take_list(item, "message.contents")]
    calls = [
        common.tool_call(
            call.get("tool_call.id"),
            call.get("tool_call.function.name"),
            call.get("tool_call.function.arguments"),
        )
        for call in take_list(item, "message.tool_calls")
    ]
    message = {name.removeprefix("message."): value for name, value in item.items()}
    fill(message, {"content": parts or None, "tool_calls": calls or None})
    return message


def _part(item: Attributes) -> dict[str, Any]:
    if url := item.get("message_content.image.image.url"):
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "text"} | {name.removeprefix("message_content."): item[name] for name in item}


def _embeddings(attributes: Attributes) -> None:
    """Keep the texts and the dimension. Vectors are large, and cannot be redacted."""
    items = take_list(attributes, "embedding.embeddings")
    texts = [item["embedding.text"] for item in items if "embedding.text" in item]
    common.fill_embedding_input(attributes, texts)
    if items and isinstance(vector := items[0].get("embedding.vector"), list):
        fill(attributes, {schema.EMBEDDING_DIMENSIONS: len(vector)})
    attributes.pop("output.value", None)
    if texts:
        attributes.pop("input.value", None)


def _document(item: Attributes) -> Attributes:
    document = {name.removeprefix("document."): value for name, value in item.items()}
    return document | ({"id": str(document["id"])} if "id" in document else {})
