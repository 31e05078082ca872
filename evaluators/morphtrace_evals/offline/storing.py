"""What an eval run gives the store, beyond what any run does."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from morphtrace import schema
from morphtrace.export import send_spans
from morphtrace.jsontext import dumps
from morphtrace.records import SpanData
from morphtrace_evals.cases.model import Case
from morphtrace_evals.cases.texts import as_text
from morphtrace_evals.offline.answers import SLOT
from morphtrace_evals.offline.result import EvalResult
from morphtrace_evals.privacy import keeps_content, run_redactor
from morphtrace_evals.runs.saved import read_run
from morphtrace_evals.targets.model import root_span_id
from morphtrace_store.settings import StoreSettings

_PROMPT = ("system", "template", "examples")
_CONTEXT_SPAN_ID = "c" * 16


def kept_result(result: EvalResult) -> dict[str, Any]:
    """With content switched off, leave out what quotes a prompt, an answer or an error."""
    values = {field.name: getattr(result, field.name) for field in fields(result)}
    if keeps_content(run_redactor()):
        return values
    target = {
        name: hashlib.sha256(as_text(value).encode()).hexdigest()[:12] if name in _PROMPT else value
        for name, value in result.config["target"].items()
    }
    return values | {"config": result.config | {"target": target}, "classes": {}, "warnings": ()}


def send_contexts(run_file: Path, cases: Sequence[Case], store: StoreSettings) -> None:
    """Add to each call's trace the chunks that it had, so that its answer can be reviewed."""
    spans = _context_spans(run_file, cases)
    send_spans(spans, endpoint=store.endpoint, token=store.token, redactor=run_redactor())


def _context_spans(run_file: Path, cases: Sequence[Case]) -> Iterator[SpanData]:
    run = read_run(run_file)
    frozen = {case.id: case.chunks for case in cases}
    for call in run.calls():
        reply = call.reply
        chunks = reply.chunks or frozen.get(call.case)
        is_traced = any(schema.DOCUMENTS in span["attributes"] for span in call.spans)
        if call.slot != SLOT or call.reused or is_traced or not (chunks and reply.trace_id):
            continue
        documents = [{"id": c.id, "score": c.score, "content": c.text} for c in chunks]
        attributes = {
            schema.RUN_ID: run.id,
            schema.DOCUMENTS: dumps(documents),
            schema.CONTEXT_CHUNK_IDS: [chunk.id for chunk in chunks],
        }
        ids = reply.trace_id, _CONTEXT_SPAN_ID, root_span_id(reply.trace_id)
        resource = {schema.SERVICE: "morphtrace"}
        yield SpanData(
            *ids, "context", reply.start_ns, reply.start_ns, attributes, resource=resource
        )
