"""The one runner: every call of the gate and of offline evaluation goes through it."""

import asyncio
import hashlib
import sys
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, closing, redirect_stdout
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

import orjson

from morphtrace.errors import UnavailableError
from morphtrace.redaction import fill_placeholders
from morphtrace.replay import own_tracing
from morphtrace_evals.cases.texts import map_texts
from morphtrace_evals.runs.file import RunFile, new_id
from morphtrace_evals.runs.progress import Counts, show_progress
from morphtrace_evals.runs.retry import Health, Tries
from morphtrace_evals.runs.saved import parse_reply
from morphtrace_evals.runs.settings import RunSettings
from morphtrace_evals.runs.throttle import Throttle
from morphtrace_evals.targets.http import Http
from morphtrace_evals.targets.model import (
    Attempt,
    Call,
    CallFailed,
    OutOfQuota,
    Reply,
    Target,
)
from morphtrace_evals.targets.secrets import Secrets
from morphtrace_evals.targets.threads import divert_late_prints

if TYPE_CHECKING:
    from morphtrace_evals.runs.cache import Cache

Item = TypeVar("Item")
Result = TypeVar("Result")

_READ_AHEAD = 4
_ERROR_CHARACTERS = 500


class BudgetSpent(UnavailableError):
    """`max_calls` is used up. The calls before this one have finished and are recorded."""


class Runner:
    def __init__(self, settings: RunSettings, run: RunFile | None = None) -> None:
        self.settings = settings
        self.counts = Counts()
        self._run = run
        self._run_id = run.id if run else new_id()
        self._http = Http()
        self._throttle = Throttle(settings.concurrency)
        self._secrets = Secrets()
        self._cache: Cache | None = None
        self._exits = AsyncExitStack()
        self._identities: dict[Target, bytes] = {}
        self._asked: set[bytes] = set()
        self._health: defaultdict[Target, Health] = defaultdict(Health)
        self._paid = 0
        self._flying = 0
        self._landed = asyncio.Event()
        self._stop_reason: str | None = None

    async def __aenter__(self) -> "Runner":
        if self.settings.cache:
            from morphtrace_evals.runs.cache import Cache

            self._cache = self._exits.enter_context(closing(Cache()))
        self._exits.enter_context(own_tracing())
        self._exits.callback(divert_late_prints)
        self._exits.enter_context(redirect_stdout(sys.stderr))  # a print must not spoil --json
        self._exits.push_async_callback(self._http.close)
        if self.settings.progress:
            self._exits.push_async_callback(
                _cancel, [asyncio.create_task(show_progress(self.counts))]
            )
        return self

    async def __aexit__(self, *_: object) -> None:
        self._stop_reason = self._stop_reason or "the run has ended."
        await self._exits.aclose()

    def expect(self, calls: int) -> None:
        self.counts.expected += calls

    async def call(self, target: Target, call: Call) -> Reply:
        """Return the target's reply, which holds the error if every try failed."""
        request = target.request(call)
        encoded = orjson.dumps(request, option=orjson.OPT_SORT_KEYS)
        key = self._key(target, call, encoded)
        if self._run and (finished := self._run.resumed(key)):
            self.counts.reused += 1
            return finished
        if self._cache and (kept := self._cache.get(key)):
            self.counts.reused += 1
            reply = parse_reply(orjson.loads(kept))
            if self._run:
                self._run.add(key, target, call, request, reply, reused=True)
            return reply
        attempt = Attempt(self._http, self.settings.timeout, self._run_id, new_id())
        reply = await self._send(target, _filled(request, encoded), attempt)
        encoded = orjson.dumps(reply)
        if self._secrets.found_in(encoded):
            reply = parse_reply(self._secrets.hide(orjson.loads(encoded)))
        if self._run:
            self._run.add(key, target, call, request, reply, spans=attempt.spans)
        if self._cache and reply.error is None:
            self._cache.put(key, orjson.dumps(reply))
        return reply

    async def each(
        self,
        items: Iterable[Item],
        work: Callable[[Item], Awaitable[Result]],
        take: Callable[[Result], bool | None],
        window: int | None = None,
    ) -> None:
        """Work on `window` items at once, and give `take` the results in the items' order.

        If `take` returns True, the work in flight is cancelled and no more is started.
        """
        window = window or self.settings.concurrency
        waiting = iter(items)
        started: deque[asyncio.Future[Result]] = deque()
        changed = asyncio.Event()
        running = 0

        def ended(_: object) -> None:
            nonlocal running
            running -= 1
            changed.set()

        try:
            while True:
                while started and started[0].done():
                    if take(started.popleft().result()):
                        return
                # Work goes on past a slow item, but not far, since a stop would waste it.
                room = min(window - running, window * _READ_AHEAD - len(started))
                for item in islice(waiting, room):
                    started.append(asyncio.ensure_future(work(item)))
                    started[-1].add_done_callback(ended)
                    running += 1
                if not started and not running:
                    return
                changed.clear()
                await changed.wait()
        finally:
            await _cancel(started)

    def _key(self, target: Target, call: Call, request: bytes) -> str:
        if target not in self._identities:
            self._secrets.add(target.secrets)
            self._identities[target] = orjson.dumps(target.config, option=orjson.OPT_SORT_KEYS)
        digest = self._identities[target] + orjson.dumps((call.case.id, call.slot)) + request
        digest = hashlib.sha256(digest).digest()[:16]
        # The same call asked again gets a key of its own, so a repeat is never a copy.
        while digest in self._asked:
            digest = hashlib.sha256(digest).digest()[:16]
        self._asked.add(digest)
        return digest.hex()

    async def _send(self, target: Target, request: dict[str, Any], attempt: Attempt) -> Reply:
        health, tries = self._health[target], Tries(self.settings.retries)
        while True:
            await self._take_turn(is_retry=tries.failed > 0)
            start_ns, sent_at = time.time_ns(), time.monotonic()
            try:
                reply = await target.send(request, attempt)
                self._throttle.speed_up()
                health.answered()
                break
            except OutOfQuota as spent:
                self._stop_reason = (
                    f"{target.name} has no quota left: {self._brief(spent)}. "
                    "Add credit, then run the command again with --resume."
                )
                raise UnavailableError(self._stop_reason) from None
            except CallFailed as failed:
                if failed.too_fast:
                    self._paid -= 1
                    self._throttle.slow_down(sent_at)
                wait = tries.wait_after(failed)
                if wait is None or health.is_down():
                    health.failures_in_a_row += 1
                    self.counts.failed += 1
                    reply = Reply(error=self._brief(failed), failure=failed.failure)
                    break
                if failed.too_fast:
                    self._throttle.pause(wait)
            finally:
                self._end_turn()
            await asyncio.sleep(wait)
        self.counts.finished += 1
        latency_ms = round((time.monotonic() - sent_at) * 1000, 3)
        return replace(reply, start_ns=start_ns, latency_ms=latency_ms, trace_id=attempt.trace_id)

    async def _take_turn(self, *, is_retry: bool) -> None:
        await self._throttle.acquire(first=is_retry)
        try:
            budget = self.settings.max_calls
            # Calls in flight are paid for, so they get to finish; a 429 also gives its share back.
            while budget is not None and self._paid >= budget:
                if not self._flying:
                    raise BudgetSpent(
                        f"the budget of {budget:,} calls is spent. Raise --max-calls, "
                        "or go on with --resume."
                    )
                self._landed.clear()
                await self._landed.wait()
            if self._stop_reason:
                raise UnavailableError(self._stop_reason)
        except BaseException:
            self._throttle.release()
            raise
        self._paid += 1
        self._flying += 1
        self.counts.retries += is_retry
        self.counts.sent += not is_retry

    def _end_turn(self) -> None:
        self._flying -= 1
        self._landed.set()
        self._throttle.release()

    def _brief(self, error: Exception) -> str:
        """One short printable line. Keys go first, since the cut could halve one."""
        text = " ".join(self._secrets.hide(str(error)).split(maxsplit=_ERROR_CHARACTERS))
        return "".join(c if c.isprintable() else "?" for c in text[:_ERROR_CHARACTERS])


def _filled(request: dict[str, Any], encoded: bytes) -> dict[str, Any]:
    """Put made-up values in place of a redacted request's placeholders."""
    text = encoded.decode()
    return request if fill_placeholders(text) == text else map_texts(request, fill_placeholders)


async def _cancel(tasks: Iterable[asyncio.Future[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
