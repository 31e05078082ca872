"""Group commit and back-pressure, over a store that can be held or made to fail."""

import asyncio
import threading

import httpx
import pytest

from morphtrace.errors import UnavailableError
from morphtrace.redaction import Redactor
from morphtrace_app.server.app import create_app
from morphtrace_app.server.settings import ServerSettings
from tests.store.otlp.payloads import as_protobuf, span, traces
from tests.support.server import PROTOBUF


class HeldStore:
    def __init__(self):
        self.writes = []
        self.entered, self.released = threading.Event(), threading.Event()

    def write(self, spans, events):
        self.entered.set()
        self.released.wait()
        names = sorted(span.name for span in spans)
        if "poison" in names:
            raise UnavailableError("no")
        self.writes.append(names)


def build(store, **settings):
    return create_app(store, ServerSettings(**settings), Redactor())


def post_while_held(app, store, spans):
    """Post the first, and the others while its write is held. Return the replies."""
    bodies = [as_protobuf(traces(each)) for each in spans]

    async def run():
        client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")
        async with app.router.lifespan_context(app), client:
            posts = []
            for body in bodies:
                queued = app.state.health.queued_bytes
                post = client.post("/v1/traces", content=body, headers=PROTOBUF)
                posts.append(asyncio.create_task(post))
                while app.state.health.queued_bytes == queued and not posts[-1].done():
                    await asyncio.sleep(0)
                await asyncio.to_thread(store.entered.wait)
            early = [post.result().status_code for post in posts if post.done()]
            store.released.set()
            assert 200 not in early
            return await asyncio.gather(*posts)

    return asyncio.run(run())


@pytest.fixture
def store():
    return HeldStore()


def test_waiting_batches_share_one_write_and_are_answered_only_after_it(store):
    replies = post_while_held(build(store), store, [span(name=name) for name in "abcd"])
    assert [reply.status_code for reply in replies] == [200] * 4
    assert store.writes == [["a"], ["b", "c", "d"]]


def test_a_batch_that_cannot_be_written_fails_alone(store):
    spans = [span(name=name) for name in ("a", "b", "poison", "c")]
    replies = post_while_held(build(store), store, spans)
    assert [reply.status_code for reply in replies] == [200, 200, 503, 200]
    assert store.writes == [["a"], ["b"], ["c"]]


def test_a_full_queue_tells_senders_to_retry_and_then_empties(store):
    app = build(store, max_queue_mib=1)
    replies = post_while_held(app, store, [span({"text": "word " * 80_000}) for _ in range(4)])
    outcomes = [(reply.status_code, reply.headers.get("Retry-After")) for reply in replies]
    assert outcomes == [(200, None), (200, None), (503, "1"), (503, "1")]
    assert app.state.health.queued_bytes == 0


def test_a_batch_larger_than_the_queue_is_taken_when_it_is_alone(store):
    large = span({"text": "word " * 300_000})
    assert post_while_held(build(store, max_queue_mib=1), store, [large])[0].status_code == 200


def test_p56_two_servers_in_one_process_share_no_counts(store):
    used, idle = build(store), build(HeldStore())
    post_while_held(used, store, [span()])
    counts = [(app.state.health.stored_spans, app.state.health.exports) for app in (used, idle)]
    assert counts == [(1, {200: 1}), (0, {})]
