"""Where a user's function runs: away from the runner, which can then give up on it.

Threads are daemons, unlike an executor's, so that a hung call cannot keep the process alive.
"""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

_BLOCKED_AFTER_SECONDS = 0.5


class Workers:
    """As many threads as there are jobs at once."""

    def __init__(self) -> None:
        self._idle: list[SimpleQueue[Callable[[], Callable[[], None]]]] = []

    def start(self, job: Callable[[], Callable[[], None]]) -> None:
        """Run `job`, and then, with the thread free again, the function that it returns."""
        try:
            inbox = self._idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=self._serve, args=(inbox,), daemon=True).start()
        inbox.put(job)

    def _serve(self, inbox: SimpleQueue[Callable[[], Callable[[], None]]]) -> None:
        while True:
            report = inbox.get()()
            self._idle.append(inbox)
            report()


class SideLoop:
    """One event loop for all async targets, since their clients are tied to a loop."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None

    def start(self, work: Coroutine[Any, Any, None]) -> Future[None]:
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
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
