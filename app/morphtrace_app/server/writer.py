"""The one writer. It stores all that is waiting in one insert, and only then answers.

Even a tiny insert costs milliseconds, so senders share them. Bodies wait as they arrived and
are decoded here, one at a time, which bounds memory however many senders there are.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, Queue

from morphtrace_app.server.health import Health
from morphtrace_app.server.refusal import Refusal
from morphtrace_store.otlp.batch import GROUP_BYTES, Batch
from morphtrace_store.otlp.errors import BadPayload
from morphtrace_store.protocol import Store

_log = logging.getLogger(__name__)

_LONGEST_WAIT_SECONDS = 0.05

_Job = tuple[Callable[[], Batch], Future[Batch]]
_Group = list[tuple[Batch, Future[Batch]]]


class Writer:
    def __init__(self, store: Store, health: Health) -> None:
        self._store = store
        self._health = health
        # SimpleQueue.get can miss a short timeout and wait for ever, most often on Python 3.10.
        self._jobs: Queue[_Job | None] = Queue()
        self._thread = threading.Thread(target=self._run, name="morphtrace-writer", daemon=True)
        self._stopping = False
        self._senders = 1

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Finish what was submitted."""
        self._jobs.put(None)
        self._thread.join()

    async def submit(self, read: Callable[[], Batch]) -> Batch:
        """Call `read` in the writer's thread, and return its batch once that is on disk."""
        done: Future[Batch] = Future()
        self._jobs.put((read, done))
        # A sender that hangs up must not free its share of the queue while its body still waits.
        stored = asyncio.wrap_future(done)
        try:
            return await asyncio.shield(stored)
        except asyncio.CancelledError:
            await asyncio.gather(stored, return_exceptions=True)
            raise

    def _run(self) -> None:
        while not self._stopping:
            self._commit(self._gather())

    def _gather(self) -> _Group:
        """Take what waits, and give the senders of the last round a moment to come back."""
        group: _Group = []
        size = 0
        while size < GROUP_BYTES:
            patience = _LONGEST_WAIT_SECONDS / self._senders if len(group) < self._senders else 0
            try:
                job = self._jobs.get(timeout=patience if group else None)
            except Empty:
                break
            if job is None:
                self._stopping = True
                break
            read, done = job
            try:
                batch = read()
            except BadPayload as fault:
                # A new exception: this one's traceback would keep the inflated body in memory.
                done.set_exception(Refusal.of(fault))
                continue
            except Exception as error:
                done.set_exception(error)
                continue
            if batch.spans or batch.events:
                group.append((batch, done))
                size += batch.size
            else:
                done.set_result(batch)
        return group

    def _commit(self, group: _Group) -> None:
        if not group:
            return
        together = self._write([batch for batch, _ in group])
        self._senders = len(group) + self._jobs.qsize()
        for batch, done in group:
            # One batch that the store cannot take must not fail those that came with it.
            if together or (len(group) > 1 and self._write([batch])):
                done.set_result(batch)
            else:
                done.set_exception(Refusal(503, "the store could not write; see the server's log"))

    def _write(self, batches: list[Batch]) -> bool:
        spans = [span for batch in batches for span in batch.spans]
        events = [event for batch in batches for event in batch.events]
        health = self._health
        started = time.perf_counter()
        try:
            self._store.write(spans, events)
        except Exception as error:
            if not health.last_write_failed:
                _log.error("cannot write, so senders are told to retry: %s", error)
            health.failed_writes += 1
            health.last_write_failed = True
            return False
        if health.last_write_failed:
            _log.warning("writing again")
        health.last_write_failed = False
        health.writes += 1
        health.write_seconds += time.perf_counter() - started
        health.stored_spans += len(spans)
        health.stored_events += len(events)
        return True
