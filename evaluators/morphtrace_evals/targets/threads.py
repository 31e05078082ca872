"""Where a user's function runs: away from the runner, which can then give up on it.

Threads are daemons, unlike an executor's, so that a hung call cannot keep the process alive.
"""

import asyncio
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import Any, TextIO

from morphtrace.replay import is_replay

Job = Callable[[], Callable[[], None]]

_BLOCKED_AFTER_SECONDS = 0.5


class Workers:
    """As many threads as there are jobs at once."""

    def __init__(self) -> None:
        self._idle: list[SimpleQueue[Job]] = []
        self._threads = 0

    @property
    def busy(self) -> bool:
        return self._threads > len(self._idle)

    def start(self, job: Job) -> None:
        """Run `job`, and then, with the thread free again, the function that it returns."""
        try:
            inbox = self._idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            self._threads += 1
            threading.Thread(target=self._serve, args=(inbox,), daemon=True).start()
        inbox.put(job)

    def _serve(self, inbox: SimpleQueue[Job]) -> None:
        while True:
            report = inbox.get()()
            self._idle.append(inbox)
            report()


class _OnWorkers(ThreadPoolExecutor):
    """Where an async target's `asyncio.to_thread` goes. A loop takes no other kind of executor."""

    def submit(self, function: Callable[..., Any], /, *given: Any, **named: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()

        def job() -> Callable[[], None]:
            try:
                return partial(future.set_result, function(*given, **named))
            except BaseException as error:
                return partial(future.set_exception, error)

        threads()[0].start(job)
        return future


class SideLoop:
    """One event loop for all async targets, since their clients are tied to a loop."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None

    def start(self, work: Coroutine[Any, Any, None]) -> Future[None]:
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            self._loop.set_default_executor(_OnWorkers())
            threading.Thread(target=self._loop.run_forever, daemon=True).start()
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def leave_if_blocked(self) -> None:
        """After a timeout: a call that hangs without awaiting would take all later ones along."""
        loop = self._loop
        if loop is None:
            return
        try:
            probe = asyncio.wrap_future(self.start(asyncio.sleep(0)))
            await asyncio.wait_for(probe, _BLOCKED_AFTER_SECONDS)
        except asyncio.TimeoutError:
            if self._loop is loop:
                self._loop = None


_by_process: dict[int, tuple[Workers, SideLoop]] = {}


def threads() -> tuple[Workers, SideLoop]:
    """Return this process's threads; a forked child has none of its parent's."""
    pid = os.getpid()
    if pid not in _by_process:
        _by_process[pid] = Workers(), SideLoop()
    return _by_process[pid]


class _DividedOutput:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(sys.stderr if is_replay() else self._stream, name)


def divert_late_prints() -> None:
    """A call that the run left behind cannot be stopped, but must not print into its report."""
    if threads()[0].busy and not isinstance(sys.stdout, _DividedOutput):
        sys.stdout = _DividedOutput(sys.stdout)
