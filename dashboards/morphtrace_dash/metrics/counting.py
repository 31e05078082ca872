"""Keep the counters of requests and of feedback in step with the store."""

import time
from collections.abc import Iterator
from pathlib import Path

from prometheus_client import Metric

from morphtrace_dash.metrics import traffic
from morphtrace_dash.metrics.ledger import Ledger
from morphtrace_dash.metrics.settings import MetricsSettings
from morphtrace_store.protocol import Store
from morphtrace_store.queries.tallies import (
    LABEL_NAMES,
    DayMarks,
    Dimension,
    FeedbackTally,
    Labels,
    LabelSets,
    RequestTally,
    Scope,
)

_DAYS_AT_ONCE = 31


class _Counters:
    def __init__(self, store: Store, settings: MetricsSettings, folder: Path) -> None:
        self._store = store
        self._settings = settings
        self._ledgers = {
            dimension: Ledger(folder / dimension, settings.max_label_sets)
            for dimension in LABEL_NAMES
        }

    def _ready_ns(self, now: float) -> int:
        return max(int((now - self._settings.root_wait_seconds) * 1e9), 0)

    def _label_sets(self, scope: Scope) -> list[Labels]:
        # Twice the limit, so that there are newcomers among them if all the known ones are too.
        return self._store.ask(LabelSets(scope, 2 * self._settings.max_label_sets))


class RequestCounters(_Counters):
    """Only the days whose requests have changed are counted again."""

    def __init__(self, store: Store, settings: MetricsSettings, folder: Path) -> None:
        super().__init__(store, settings, folder)
        self._examples: dict[Dimension, traffic.Examples] = {name: {} for name in LABEL_NAMES}
        self.label_sets: dict[Dimension, set[Labels]] = {name: set() for name in LABEL_NAMES}

    def refresh(self) -> None:
        now = time.time()
        marks = self._store.ask(DayMarks(self._ready_ns(now)))
        for dimension, ledger in self._ledgers.items():
            changed = ledger.changed_days(marks)
            for first in range(0, len(changed), _DAYS_AT_ONCE):
                days = changed[first : first + _DAYS_AT_ONCE]
                self._recount(dimension, {day: marks.get(day) for day in days}, now)

    def families(self) -> Iterator[Metric]:
        for dimension, ledger in self._ledgers.items():
            totals = ledger.totals()
            self.label_sets[dimension] = {cell.labels for cell in totals}
            yield from traffic.request_families(dimension, totals, self._examples[dimension])

    def _recount(self, dimension: Dimension, marks: dict[int, int | None], now: float) -> None:
        ledger, examples = self._ledgers[dimension], self._examples[dimension]
        scope = Scope(dimension, self._ready_ns(now), tuple(marks))
        if not (seen := self._label_sets(scope)):
            ledger.record(marks, [], now)
            return
        tally = self._store.ask(RequestTally(scope, ledger.admit(seen, marks, now)))
        ledger.record(marks, tally.counts, now)
        for example in tally.examples:
            key = example.labels, example.failed, example.bucket
            if key not in examples or example.start_ns >= examples[key].start_ns:
                examples[key] = example


class FeedbackCounters(_Counters):
    """Feedback may be for a request of any day, so every day is counted again."""

    def __init__(
        self, store: Store, settings: MetricsSettings, folder: Path, requests: RequestCounters
    ) -> None:
        super().__init__(store, settings, folder)
        self._requests = requests

    def refresh(self) -> None:
        now = time.time()
        for dimension, ledger in self._ledgers.items():
            scope = Scope(dimension, self._ready_ns(now))
            counts = []
            if seen := self._label_sets(scope):
                named = ledger.admit(seen, ledger.days(), now)
                counts = self._store.ask(FeedbackTally(scope, named)).counts
            days = ledger.days() | {count.day for count in counts}
            ledger.record(dict.fromkeys(days), counts, now)

    def families(self) -> Iterator[Metric]:
        for dimension, ledger in self._ledgers.items():
            known = self._requests.label_sets[dimension]
            yield traffic.feedback_family(dimension, ledger.totals(), known)
