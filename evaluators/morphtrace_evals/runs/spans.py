"""A finished run file, as spans: one trace for the run and one for each call."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from morphtrace import schema
from morphtrace.export import send_spans
from morphtrace.jsontext import dumps
from morphtrace.providers.openai_chat import request_attributes, response_attributes
from morphtrace.records import SpanData, SpanEvent
from morphtrace_evals.cases.texts import as_text
from morphtrace_evals.privacy import keeps_content, run_redactor
from morphtrace_evals.runs.saved import SavedCall, SavedRun, read_run
from morphtrace_evals.settings import load_settings
from morphtrace_evals.targets.model import Reply, root_span_id
from morphtrace_store.settings import StoreSettings

_RESOURCE = {schema.SERVICE: "morphtrace"}


def send_run(path: Path, store: StoreSettings | None = None) -> bool:
    """Send a run to the store's endpoint, or to the spool. A failure is only a warning."""
    try:
        store = store or load_settings(StoreSettings, "store")
        run, redactor = read_run(path), run_redactor()
        if "reasons" in run.summary and not keeps_content(redactor):
            run.summary["reasons"] = []  # they quote answers and errors
        spans = run_spans(run)
        if send_spans(spans, endpoint=store.endpoint, token=store.token, redactor=redactor):
            return True
        cause = "the endpoint did not take them"
    except Exception as error:  # the verdict stands whatever becomes of its spans
        cause = str(error).rstrip(".")
    print(f"warning: the run's spans were not stored: {cause}. It is in {path}.", file=sys.stderr)
    return False


def run_spans(run: SavedRun) -> Iterator[SpanData]:
    versions = {target["name"]: target.get("prompt_version") for target in run.targets}
    for call in run.calls():
        if not call.reused:
            yield _call_span(run, call, versions.get(call.target))
            yield from _own_spans(run, call)
    # The root goes last, so that a run which is listed is all there.
    yield from _result_spans(run)


def _result_spans(run: SavedRun) -> Iterator[SpanData]:
    end_ns, root = run.end["end_ns"], root_span_id(run.id)
    for index, item in enumerate(run.items()):
        attributes = {
            schema.RUN_ID: run.id,
            schema.RUN_ITEM: dumps(item),
            schema.RUN_ITEM_INDEX: index,
        }
        if group := item.get(run.end["group_by"]):
            attributes[schema.RUN_ITEM_GROUP] = group
        span_id = f"{index + 1:016x}"
        yield SpanData(
            run.id, span_id, root, "item", end_ns, end_ns, attributes, resource=_RESOURCE
        )
    attributes = {
        schema.RUN_ID: run.id,
        schema.RUN_KIND: run.kind,
        schema.RUN_SUITE: run.suite,
        schema.RUN_TARGET: run.targets[0]["name"],
        schema.RUN_SOURCE: run.source,
        schema.RUN_RESULT: dumps(run.summary),
    }
    yield SpanData(
        run.id, root, None, run.kind, run.start_ns, end_ns, attributes, resource=_RESOURCE
    )


def _call_span(run: SavedRun, call: SavedCall, prompt_version: str | None) -> SpanData:
    reply = call.reply
    attributes: dict[str, Any] = {schema.RUN_ID: run.id, schema.REQUEST_INPUT: call.input}
    if call.request is None:
        name = attributes[schema.REQUEST] = call.target
        if reply.output is not None:
            attributes[schema.REQUEST_OUTPUT] = reply.output
    else:
        name = f"chat {call.request['model']}"
        attributes |= request_attributes(call.request)
        attributes[schema.PROVIDER] = "openai"
        if reply.error is None:
            attributes |= response_attributes(_completion(reply))
    if prompt_version:
        attributes[schema.PROMPT_VERSION] = prompt_version
    if reply.failure:
        attributes[schema.FAILURE] = attributes[schema.ERROR_TYPE] = reply.failure
    trace_id = reply.trace_id or ""
    end_ns = reply.start_ns + int(reply.latency_ms * 1e6)
    return SpanData(
        trace_id,
        root_span_id(trace_id),
        None,
        name,
        reply.start_ns,
        end_ns,
        attributes,
        reply.error,
        resource=_RESOURCE,
    )


def _own_spans(run: SavedRun, call: SavedCall) -> Iterator[SpanData]:
    for values in call.spans:
        span = SpanData(**values)
        span.events = [SpanEvent(**event) for event in values["events"]]
        span.attributes[schema.RUN_ID] = run.id  # a resumed run has a new id
        if span.parent_id is None and span.trace_id == call.reply.trace_id:
            span.parent_id = root_span_id(span.trace_id)
        yield span


def _completion(reply: Reply) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": reply.output}
    if reply.tool_calls:
        message["tool_calls"] = [
            {"type": "function", "function": {"name": c.name, "arguments": as_text(c.arguments)}}
            for c in reply.tool_calls
        ]
    return {
        "model": reply.model,
        "choices": [{"message": message, "finish_reason": reply.finish_reason}],
        "usage": {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
        },
    }
