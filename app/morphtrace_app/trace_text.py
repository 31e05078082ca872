"""Requests as a table and a trace as a tree, for the terminal."""

import shutil
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size

from morphtrace import schema
from morphtrace_evals.reports.cells import one_line
from morphtrace_evals.reports.figures import dollars, milliseconds
from morphtrace_store.records import RequestRecord, SpanRecord
from morphtrace_store.tree import walk

_ABSENT = "-"
_BAR_WIDTH = 24
_DEEPEST_INDENT = 20
_NAME_WIDTH = 60
_LEAST_INPUT_WIDTH = 30
_HEADINGS = ("trace", "start (UTC)", "name", "time", "outcome", "model", "prompt", "tokens", "cost")


def table(requests: Sequence[RequestRecord]) -> str:
    rows = [_HEADINGS, *map(_request_cells, requests)]
    lines = _aligned(rows, right=(3, 7, 8))
    room = max(shutil.get_terminal_size((200, 0)).columns - cell_len(lines[0]) - 2, 0)
    inputs = ["input", *(one_line(request.input or "") for request in requests)]
    return "\n".join(
        f"{line}  {_cut(text, max(room, _LEAST_INPUT_WIDTH))}".rstrip()
        for line, text in zip(lines, inputs, strict=True)
    )


def _request_cells(request: RequestRecord) -> tuple[str, ...]:
    outcome = f"failed: {request.failure}" if request.failure else "success"
    remarks = [kind for kind in ("complaint", "rollback") if kind in request.feedback]
    return (
        request.trace_id,
        f"{request.start:%Y-%m-%d %H:%M:%S}",
        _cut(one_line(request.name), 30),
        milliseconds(request.duration_ms),
        ", ".join([outcome, *remarks]),
        _cut(one_line(request.model or _ABSENT), 30),
        _cut(one_line(request.prompt_version or _ABSENT), 16),
        _tokens(request) or _ABSENT,
        _ABSENT if request.cost_usd is None else dollars(request.cost_usd),
    )


def tree(spans: Sequence[SpanRecord]) -> str:
    """Each span under its parent, with a bar for when it ran. Feedback is listed below."""
    remarks = [span for span in spans if _remark(span)]
    steps = [span for span in spans if not _remark(span)]
    first = (steps or remarks)[0]
    offsets = {s.span_id: (s.start - first.start).total_seconds() * 1000 for s in steps}
    total = max((offsets[span.span_id] + span.duration_ms for span in steps), default=0) or 1
    walked = list(_walk(steps))
    rows = [
        (
            branch + _cut(one_line(span.name), _NAME_WIDTH),
            span.kind,
            f"+{milliseconds(offsets[span.span_id])}",
            milliseconds(span.duration_ms),
            _bar(offsets[span.span_id] / total, span.duration_ms / total),
        )
        for branch, span in walked
    ]
    lines = [f"{first.trace_id}  {one_line(first.service)}  {first.start:%Y-%m-%d %H:%M:%S} UTC"]
    for line, (_, span) in zip(_aligned(rows, right=(2, 3)), walked, strict=True):
        lines.append(f"{line}  {_cut(one_line(', '.join(_facts(span))), 200)}".rstrip())
    lines += [f"{span.start:%Y-%m-%d %H:%M:%S}  {one_line(_remark(span))}" for span in remarks]
    return "\n".join(lines)


def _walk(spans: Sequence[SpanRecord]) -> Iterator[tuple[str, SpanRecord]]:
    indents: list[str] = []  # one for each ancestor
    for span, depth, is_last in walk(spans):
        del indents[depth:]
        fork, below = ("└─ ", "   ") if is_last else ("├─ ", "│  ")
        yield "".join(indents[-_DEEPEST_INDENT:]) + (fork if depth else ""), span
        indents.append(below if depth else "")


def _bar(start: float, length: float) -> str:
    before = min(int(start * _BAR_WIDTH), _BAR_WIDTH - 1)
    return (" " * before + "█" * max(round(length * _BAR_WIDTH), 1))[:_BAR_WIDTH]


def _facts(span: SpanRecord) -> Iterator[str]:
    if span.model:
        yield span.model
    if span.prompt_version:
        yield f"prompt {span.prompt_version}"
    if tokens := _tokens(span):
        yield f"{tokens} tokens"
    if span.cost_usd is not None:
        yield dollars(span.cost_usd)
    if span.chunks is not None:
        yield f"chunks: {' '.join(chunk.id for chunk in span.chunks) or 'none'}"
    if span.failure:
        yield f"failed: {span.failure}" + (f" ({span.error})" if span.error else "")


def _remark(span: SpanRecord) -> str:
    if kind := span.attributes.get(schema.FEEDBACK):
        comment = span.attributes.get(schema.FEEDBACK_COMMENT)
        return f"feedback: {kind}" + (f" ({comment})" if comment else "")
    return f"review: {review}" if (review := span.attributes.get(schema.REVIEW)) else ""


def _tokens(record: RequestRecord | SpanRecord) -> str:
    counts = (record.input_tokens, record.output_tokens)
    if counts == (None, None):
        return ""
    return "+".join(_ABSENT if count is None else str(count) for count in counts)


def _cut(text: str, width: int) -> str:
    return text if cell_len(text) <= width else f"{set_cell_size(text, width - 1)}…"


def _aligned(rows: Sequence[Sequence[str]], right: Sequence[int]) -> list[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, text: str) -> str:
        gap = " " * (widths[column] - cell_len(text))
        return gap + text if column in right else text + gap

    return ["  ".join(padded(*cell) for cell in enumerate(row)) for row in rows]
