"""How many calls may be in flight: halved by a 429, and raised again as calls succeed."""

import asyncio
import time
from collections import deque


class Throttle:
    def __init__(self, most: int) -> None:
        self._most = most
        self.limit = float(most)
        self._busy = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._paused_until = 0.0
        self._lowered_at = 0.0

    async def acquire(self, *, first: bool = False) -> None:
        """Wait for a turn. A retry goes `first`, since later results wait for its own."""
        if not self._waiting and self._has_room():
            self._busy += 1
            return
        turn = asyncio.get_running_loop().create_future()
        (self._waiting.appendleft if first else self._waiting.append)(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()
            raise

    def release(self) -> None:
        self._busy -= 1
        self._admit()

    def speed_up(self) -> None:
        self.limit = min(self._most, self.limit + 1 / (4 * self.limit))

    def slow_down(self, sent_at: float) -> None:
        # Calls that were in flight together are one sign of overload, not many.
        if sent_at > self._lowered_at:
            self.limit = max(1.0, self.limit / 2)
            self._lowered_at = time.monotonic()

    def pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        if until > self._paused_until:
            self._paused_until = until
            asyncio.get_running_loop().call_later(seconds, self._end_pause, until)

    def _end_pause(self, until: float) -> None:
        if until == self._paused_until:
            self._paused_until = 0.0
            self._admit()

    def _has_room(self) -> bool:
        return self._busy < int(self.limit) and not self._paused_until

    def _admit(self) -> None:
        while self._waiting and self._has_room():
            turn = self._waiting.popleft()
            if not turn.done():
                self._busy += 1
                turn.set_result(None)
