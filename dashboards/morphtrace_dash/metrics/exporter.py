"""What `/metrics` answers. A scrape only joins texts that background jobs have written."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Protocol

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from morphtrace.home import home, make_folder
from morphtrace_dash.metrics.counting import FeedbackCounters, RequestCounters
from morphtrace_dash.metrics.health import Health, health_families
from morphtrace_dash.metrics.refreshing import Job
from morphtrace_dash.metrics.results import ExperimentGauges, RunGauges
from morphtrace_dash.metrics.settings import MetricsSettings
from morphtrace_dash.metrics.text import END, Text, render
from morphtrace_evals.online.settings import AbSettings
from morphtrace_store.protocol import Store
from morphtrace_store.queries.tallies import StoreMark

_TICK_SECONDS = 0.4
# A trace that waits for its root comes of age with no write to announce it.
_RECOUNT_SECONDS = 30
# Each look makes the store settle its new spans, which is cheaper in bulk.
_STREAM_SECONDS = 3
_UNWATCHED_STREAM_SECONDS = 60
# On a store this small, work is brief: once the writes pause, none of it has to wait.
_FEW_REQUESTS = 100_000
_PAUSE_SECONDS = 0.7


class Part(Protocol):
    def refresh(self) -> None: ...

    def families(self) -> Iterable[Metric]: ...


class Exporter:
    def __init__(
        self, store: Store, health: Health, settings: MetricsSettings, ab: AbSettings
    ) -> None:
        self._store = store
        self._health = health
        self._parts = _parts(store, settings, ab) if settings.from_store else {}
        self._texts = {name: render(part.families()) for name, part in self._parts.items()}
        self._stop = threading.Event()
        self._mark: dict[str, int] = {}
        self._changed_at: float | None = None  # until the pause that follows
        self._scraped = False
        self._watcher = Job("changes", self._look_for_changes, settings.refresh_share)
        share = settings.refresh_share / max(len(self._parts), 1)
        self._jobs = {name: Job(name, partial(self._refresh, name), share) for name in self._parts}

    def scrape(self, *, open_metrics: bool) -> bytes:
        self._scraped = True
        own = render([*health_families(self._health), *self._refresh_families()])
        texts: list[Text] = [*self._texts.values(), own]
        if open_metrics:
            return b"".join([*(text.open_metrics for text in texts), END])
        return b"".join(text.plain for text in texts)

    @contextmanager
    def refreshing(self) -> Iterator[None]:
        if not self._parts:
            yield
            return
        clock = threading.Thread(target=self._tick, name="metrics clock", daemon=True)
        clock.start()
        for job in self._all_jobs():
            job.thread.start()
        try:
            yield
        finally:
            self._stop.set()
            clock.join()
            for job in self._all_jobs():
                job.stop()
            for job in self._all_jobs():
                job.thread.join()

    def _all_jobs(self) -> list[Job]:
        return [self._watcher, *self._jobs.values()] if self._parts else []

    def _tick(self) -> None:
        self._watcher.wake()
        writes, busy_ticks = self._health.writes, 0
        looked = recounted = time.monotonic()
        while not self._stop.wait(_TICK_SECONDS):
            now = time.monotonic()
            busy = writes != self._health.writes or self._health.queued_bytes > 0
            writes, busy_ticks = self._health.writes, busy_ticks + 1 if busy else 0
            if busy and not self._scraped and now - looked < _UNWATCHED_STREAM_SECONDS:
                for job in self._all_jobs():
                    job.hold()
                continue
            if busy_ticks > 1 and now - looked < _STREAM_SECONDS:
                continue
            looked = now
            for job in self._all_jobs():
                job.release()
            self._watcher.wake()
            if now - recounted >= _RECOUNT_SECONDS:
                recounted = now
                self._jobs["requests"].wake()

    def _look_for_changes(self) -> None:
        mark = self._store.ask(StoreMark())
        if mark != self._mark:
            self._mark, self._changed_at = mark, time.monotonic()
            for job in self._jobs.values():
                job.wake()
        elif self._changed_at and time.monotonic() - self._changed_at >= _PAUSE_SECONDS:
            self._changed_at = None
            if mark["requests"] < _FEW_REQUESTS:
                for job in self._jobs.values():
                    job.hurry()

    def _refresh(self, name: str) -> None:
        part = self._parts[name]
        part.refresh()
        before, self._texts[name] = self._texts[name], render(part.families())
        if name == "requests" and before != self._texts[name]:
            self._jobs["feedback"].wake()  # new label sets need their feedback series, at 0

    def _refresh_families(self) -> Iterator[Metric]:
        prefix, now = "morphtrace_server_refresh", time.time()
        text = "The time up to which a part of /metrics is known to be current."
        current = GaugeMetricFamily(f"{prefix}_timestamp_seconds", text, labels=["part"])
        text = "Time spent refreshing a part of /metrics."
        seconds = CounterMetricFamily(f"{prefix}_seconds", text, labels=["part"])
        text = "Failed attempts to refresh a part of /metrics."
        failures = CounterMetricFamily(f"{prefix}_failures", text, labels=["part"])
        for job in self._all_jobs():
            current.add_metric([job.name], job.behind_since or now)
            seconds.add_metric([job.name], job.seconds)
            failures.add_metric([job.name], job.failures)
        return iter((current, seconds, failures))


def _parts(store: Store, settings: MetricsSettings, ab: AbSettings) -> dict[str, Part]:
    folder = make_folder(home(), "metrics")
    requests = RequestCounters(store, settings, folder / "requests")
    return {
        "requests": requests,
        "feedback": FeedbackCounters(store, settings, folder / "feedback", requests),
        "experiments": ExperimentGauges(store, settings, ab),
        "runs": RunGauges(store, settings),
    }
