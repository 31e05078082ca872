"""Rows for getting spans in: tracing, receiving and importing."""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks.ingest_cost import mlflow
from benchmarks.interfaces.row import Row
from benchmarks.interfaces.workspace import REQUESTS, SENT, Workspace
from benchmarks.otlp_senders import SENDERS
from benchmarks.processes import Cost, served
from benchmarks.travel import texts
from benchmarks.travel.traffic import TOOLS, completion, conversation, tool_exchange
from morphtrace.otlp import encode_spans
from morphtrace_evals.tables import write_rows
from morphtrace_store.records import Filters
from morphtrace_store.remote import RemoteStore
from tests.support.server import JSON, PROTOBUF, Server, serving

OFFICIAL = "opentelemetry-instrumentation-genai-openai"
CALLS = 200
LISTED = 50
REPEAT_SECONDS = 0.3


def _call_file(space: Workspace) -> Path:
    rng, path = Random(0), space.new_path(".jsonl")

    def call() -> list[object]:
        messages = conversation(rng, texts.question(rng)[1])
        body = {"model": "gpt-4o", "messages": messages, "tools": TOOLS}
        return [body, completion(body, tool_exchange(rng)[0])]

    write_rows(path, (call() for _ in range(CALLS * space.scale + 1)))
    return path


def _receiver(space: Workspace) -> Server:
    return space.enter_context(serving(space.new_path()))


def _traced(tracer: str, space: Workspace) -> Cost:
    server, peer = space.once(_receiver), OFFICIAL if tracer == "official" else ""
    cost = space.job("traced_app:calls", tracer, space.once(_call_file), server.url, peer=peer)
    stored = sum(1 for _ in RemoteStore(server.url, None).requests(Filters(service=tracer)))
    assert tracer == "none" or stored == CALLS * space.scale + 1, f"{stored} calls arrived"
    return cost


def _ingest(space: Workspace, protocol: str) -> tuple[Cost, Cost]:
    """The cost until an empty server can list all that it was sent, and then that of a listing."""
    sender = SENDERS[protocol]
    warming, *bodies = map(sender.encode, [space.batches[0][:5], *space.batches])
    with serving(space.new_path()) as server:

        def listing() -> None:
            assert server.get(f"/api/traces?size={LISTED}").status == 200

        def send(bodies: list[bytes]) -> None:
            for body in bodies:
                sender.send(server, body)
            listing()

        send([warming])
        pid, store = server.process.pid, RemoteStore(server.url, None)
        costs = served(pid, partial(send, bodies)), served(pid, listing, REPEAT_SECONDS)
        assert sum(request.spans for request in store.requests(Filters())) == SENT[0] * space.scale
    return costs


def _mlflow(space: Workspace) -> tuple[Cost, Cost]:
    program, folder = space.python_with("mlflow").with_name("mlflow"), space.new_path()
    # It would take a complaint, which is a second root span, for the request.
    batches = [[span for span in batch if span.name != "feedback"] for batch in space.batches]
    warming, *bodies = map(encode_spans, [batches[0][:5], *batches])
    place = {"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": {"experiment_id": "0"}}
    search = json.dumps({"locations": [place], "max_results": LISTED}).encode()
    folder.mkdir()
    with mlflow(folder, program) as peer:
        opener = build_opener(ProxyHandler({}))

        def listing() -> None:
            request = Request(f"{peer.url}/api/3.0/mlflow/traces/search", search, JSON)
            assert json.load(opener.open(request))["traces"]

        def send(bodies: list[bytes]) -> None:
            for body in bodies:
                opener.open(Request(f"{peer.url}/v1/traces", body, PROTOBUF | peer.headers)).read()
            listing()

        send([warming])
        costs = served(peer.pid, partial(send, bodies)), served(peer.pid, listing, REPEAT_SECONDS)
        assert peer.count_spans() == SENT[0] * space.scale
    shutil.rmtree(folder)
    return costs


def rows() -> Iterator[Row]:
    calls = (CALLS, "calls")
    yield Row("OpenAI calls, untraced", "Python", calls, partial(_traced, "none"))
    official = OFFICIAL, partial(_traced, "official")
    yield Row("OpenAI calls, traced", "Python", calls, partial(_traced, "morphtrace"), official)
    yield Row(
        "ingest protobuf",
        "HTTP",
        SENT,
        lambda space: space.once(_ingest, "HTTP protobuf")[0],
        ("mlflow", lambda space: space.once(_mlflow)[0]),
    )
    yield Row(
        "list what was ingested",
        "HTTP",
        (REQUESTS, "traces"),
        lambda space: space.once(_ingest, "HTTP protobuf")[1],
        ("mlflow", lambda space: space.once(_mlflow)[1]),
    )
    yield Row("ingest JSON", "HTTP", SENT, lambda space: _ingest(space, "HTTP JSON")[0])
    yield Row("ingest protobuf", "gRPC", SENT, lambda space: _ingest(space, "gRPC")[0])
    yield Row("import", "command", SENT, lambda space: space.imported[0])
