"""Where batches go: the spool folder, or a receiver that may be slow or away."""

import hashlib
import random
import threading
import time
from collections import deque
from collections.abc import Callable

from opentelemetry import context

from morphtrace.config import Config, Endpoint
from morphtrace.diagnostics import drop, fault, warn
from morphtrace.export.folder import Folder
from morphtrace.export.parcels import Parcel
from morphtrace.export.transport import Transport, TryLaterError, deliver, open_transport
from morphtrace.home import SPOOL

_MEMORY_BYTES = 16 << 20
_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 5
_LONGEST_RETRY_AFTER_SECONDS = 60
_OUTBOX_CHECK_SECONDS = 10
_PATIENCE = 4  # failed attempts after which a waiting caller is let go

# Held while a tracer thread may be importing: a child forked then would inherit a stuck import.
no_fork = threading.RLock()
_jitter = random.Random()


def start_thread(name: str, work: Callable[[], None]) -> bool:
    def run() -> None:
        # Keeps the app's HTTP and gRPC instrumentation from tracing the export itself.
        suppressed = context.set_value(
            context._SUPPRESS_INSTRUMENTATION_KEY, True, context.Context()
        )
        context.attach(suppressed)
        work()

    try:
        threading.Thread(target=run, name=name, daemon=True).start()
    except RuntimeError:  # the interpreter is shutting down
        return False
    return True


class Spool:
    def __init__(self, config: Config) -> None:
        self._folder = Folder(config.home, SPOOL, config.disk_bytes)

    def put(self, parcel: Parcel) -> None:
        self._folder.write(parcel)

    def wait(self, deadline: float) -> bool:
        return True

    def close(self) -> None:
        """Nothing is held in memory."""


class Sender:
    """Retries until the receiver answers. Meanwhile batches wait in an outbox on disk, which
    outlasts a process that is killed, or in memory if the disk will not take them."""

    def __init__(self, endpoint: Endpoint, config: Config) -> None:
        self._endpoint = endpoint
        # The headers may select a project or a tenant, so they are part of the address.
        address = repr((endpoint.url, sorted(endpoint.headers.items())))
        name = f"outbox-{hashlib.sha256(address.encode()).hexdigest()[:12]}"
        self._outbox = Folder(config.home, name, config.disk_bytes)
        self._transport: Transport | None = None
        self._changed = threading.Condition()
        self._waiting: deque[Parcel] = deque()  # the first is being sent
        self._waiting_bytes = 0
        self._failures = 0
        self._idle = False
        self._hurry = threading.Event()
        self._closed = False
        if not start_thread("morphtrace-sender", self._run):
            self._closed = True

    def put(self, parcel: Parcel) -> None:
        with self._changed:
            if self._closed or self._waiting_bytes >= _MEMORY_BYTES:
                self._outbox.write(parcel)
            elif self._failures:
                self._set_aside(parcel)
            else:
                self._hold(parcel)
            self._idle = False
            self._changed.notify_all()

    def wait(self, deadline: float) -> bool:
        """Wait until all is sent, the deadline passes, or the receiver is plainly away."""
        with self._changed:
            if self._failures:
                self._hurry.set()
            give_up = self._failures + (1 if self._failures >= _PATIENCE else _PATIENCE)
            self._changed.wait_for(
                lambda: self._idle or self._closed or self._failures >= give_up,
                deadline - time.monotonic(),
            )
            return self._idle

    def close(self) -> None:
        with self._changed:
            self._closed = True
            kept = [parcel for parcel in self._waiting if self._outbox.write(parcel)]
            self._waiting.clear()
            self._changed.notify_all()
        self._hurry.set()
        if kept or (self._failures and not self._idle):
            warn("morphtrace kept unsent spans on disk; the next run will send them")

    def _hold(self, parcel: Parcel) -> None:
        self._waiting.append(parcel)
        self._waiting_bytes += len(parcel.body)

    def _set_aside(self, parcel: Parcel) -> None:
        if self._outbox.try_write(parcel) is not None:
            self._hold(parcel)

    def _next(self) -> Parcel | None:
        with self._changed:
            while not self._closed:
                if self._waiting:
                    return self._waiting[0]
                if parcel := self._outbox.take():
                    self._idle = False
                    self._hold(parcel)
                else:
                    self._idle = True
                    self._changed.notify_all()
                    self._changed.wait(_OUTBOX_CHECK_SECONDS)
            return None

    def _run(self) -> None:
        while parcel := self._next():
            try:
                self._send(parcel)
            except TryLaterError as failure:
                self._pause(failure)
                continue
            with self._changed:
                self._failures = 0
                if self._waiting:
                    self._waiting_bytes -= len(self._waiting.popleft().body)

    def _send(self, parcel: Parcel) -> None:
        try:
            if self._transport is None:
                with no_fork:
                    self._transport = open_transport(self._endpoint)
            deliver(self._transport, parcel)
        except TryLaterError:
            raise
        except Exception as error:
            fault(error)
            drop(parcel.spans, "the endpoint, its headers or its certificates cannot be used")

    def _pause(self, failure: TryLaterError) -> None:
        self._hurry.clear()
        with self._changed:
            self._failures += 1
            unsent, self._waiting, self._waiting_bytes = self._waiting, deque(), 0
            for parcel in unsent:
                self._set_aside(parcel)
            self._changed.notify_all()
        if self._failures >= _PATIENCE:
            warn("morphtrace cannot reach its receiver (%s) and will keep trying", failure)
        if failure.after_seconds:
            time.sleep(min(failure.after_seconds, _LONGEST_RETRY_AFTER_SECONDS))
        else:
            pause = min(
                _FIRST_PAUSE_SECONDS * 2 ** min(self._failures - 1, 10), _LONGEST_PAUSE_SECONDS
            )
            self._hurry.wait(pause * _jitter.uniform(0.8, 1.2))
