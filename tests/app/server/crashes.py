"""Kill a server under load, again and again, then compare the store with what was acknowledged."""

import http.client
import random
import secrets
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from morphtrace_store.records import Filters
from morphtrace_store.remote import RemoteStore
from tests.store.otlp.payloads import as_protobuf, chat_span, span, traces
from tests.support.server import serving

SENDERS = 4
SPANS_PER_TRACE, TOKENS_PER_TRACE = 3, 200


def new_batch(size):
    roots = [span(start_time_unix_nano=time.time_ns()) for _ in range(size)]
    calls = [
        chat_span(
            secrets.token_urlsafe(9), trace_id=root["trace_id"], parent_span_id=root["span_id"]
        )
        for root in roots * 2
    ]
    return as_protobuf(traces(*calls, *roots)), [root["trace_id"].hex() for root in roots]


class Load:
    """Senders that, like exporters, send again whatever was not acknowledged."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.acknowledged = set()
        self.unanswered = []
        self.resent = 0

    def run_until_killed(self, server, longest_seconds):
        retries, self.unanswered = self.unanswered, []
        self.resent += len(retries)
        flowing = threading.Event()
        with ThreadPoolExecutor(SENDERS) as pool:
            shares = [retries[index::SENDERS] for index in range(SENDERS)]
            senders = [pool.submit(self._send, server, share, flowing) for share in shares]
            flowing.wait(120)
            time.sleep(self.rng.uniform(0, longest_seconds))
            server.process.kill()
        for sender in senders:
            sender.result()

    def _send(self, server, retries, flowing):
        while True:
            body, ids = batch = retries.pop() if retries else new_batch(random.choice((2, 100)))
            try:
                assert server.post("/v1/traces", body).status == 200
            except (OSError, http.client.HTTPException):
                self.unanswered += [batch, *retries]
                return
            self.acknowledged.update(ids)
            flowing.set()


def crash_repeatedly(home, *, kills, seed, longest_seconds):
    load = Load(seed)
    for _ in range(kills):
        with serving(home, "--no-grpc") as server:
            load.run_until_killed(server, longest_seconds)
    with serving(home, "--no-grpc") as server:
        store = RemoteStore(server.url, None)
        spans = Counter(span.trace_id for trace in store.traces(Filters()) for span in trace)
        tokens = Counter()
        for request in store.requests(Filters()):
            tokens[request.trace_id] += request.input_tokens
    return {
        "acknowledged_spans": len(load.acknowledged) * SPANS_PER_TRACE,
        "batches_resent": load.resent,
        "traces_short": sum(
            spans[trace] < SPANS_PER_TRACE or tokens[trace] < TOKENS_PER_TRACE
            for trace in load.acknowledged
        ),
        "traces_counted_twice": sum(
            spans[trace] > SPANS_PER_TRACE or tokens[trace] > TOKENS_PER_TRACE for trace in spans
        ),
    }
