"""The answers to review: stored traces, or the cases of an eval run."""

import hashlib
import heapq
from collections.abc import Collection, Iterable, Iterator

from morphtrace.errors import MorphtraceError
from morphtrace.records import Chunk
from morphtrace.redaction import Redactor
from morphtrace_evals.cases.texts import as_text
from morphtrace_evals.offline.answers import SLOT
from morphtrace_evals.offline.traced import Exchange
from morphtrace_evals.runs.saved import SavedRun


def run_exchanges(run: SavedRun, redactor: Redactor) -> Iterator[Exchange]:
    """The run file has what its spans lack: the expected answer, and the chunks an app returned."""
    if run.kind != "eval":
        raise MorphtraceError(f"{run.id[:8]} is a run of the gate. Give an eval run.")
    expected = {item["id"]: item["expected"] for item in run.result["items"]}
    for call in run.calls():
        reply = call.reply
        if call.slot != SLOT or not reply.output or not reply.trace_id:
            continue
        wanted = expected.get(call.case)
        chunks = reply.chunks or ()
        texts = [call.input, reply.output, None if wanted is None else as_text(wanted)]
        # A sheet is passed round, and a judge may be another firm's model.
        if clean := redactor.value([*texts, *(chunk.text for chunk in chunks)], reply.trace_id):
            context = tuple(
                Chunk(chunk.id, chunk.score, text)
                for chunk, text in zip(chunks, clean[3:], strict=True)
            )
            yield Exchange(reply.trace_id, clean[0], clean[1], context, clean[2])


def sample(
    exchanges: Iterable[Exchange], size: int, seed: int, first: Collection[str] = ()
) -> list[Exchange]:
    """Pick by seed, so that people and a judge get the same answers, in an order that hides arms.

    The traces in `first` are taken before any other.
    """

    def rank(exchange: Exchange) -> tuple[bool, bytes]:
        digest = hashlib.sha256(f"review:{seed}:{exchange.trace_id}".encode()).digest()
        return exchange.trace_id not in first, digest

    picked = heapq.nsmallest(size, exchanges, key=rank)
    if not picked:
        raise MorphtraceError(
            "There is no answer to review. Check the filters with `morphtrace traces`."
        )
    return picked


def context_text(exchange: Exchange) -> str:
    return "\n\n".join(
        f"[C{rank}] ({chunk.id}) {chunk.text or ''}".rstrip()
        for rank, chunk in enumerate(exchange.context, 1)
    )
