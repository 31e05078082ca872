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
    Count,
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
    """Only the days that have changed are counted again."""

    _feedback = False

    def __init__(self, store: Store, settings: MetricsSettings, folder: Path) -> None:
        self._store = store
        self._settings = settings
        self._ledgers = {
            dimension: Ledger(folder / dimension, settings.max_label_sets)
            for dimension in LABEL_NAMES
        }
        self._examples: dict[Dimension, traffic.Examples] = {name: {} for name in LABEL_NAMES}

    def refresh(self) -> None:
        now = time.time()
        ready_ns = max(int((now - self._settings.root_wait_seconds) * 1e9), 0)
        marks = self._store.ask(DayMarks(ready_ns, self._feedback))
        for dimension, ledger in self._ledgers.items():
            changed = ledger.changed_days(marks)
            for first in range(0, len(changed), _DAYS_AT_ONCE):
                days = tuple(changed[first : first + _DAYS_AT_ONCE])
                counts = self._recount(Scope(dimension, ready_ns, days, self._feedback), now)
                ledger.record({day: marks.get(day) for day in days}, counts, now)

    def _recount(self, scope: Scope, now: float) -> list[Count]:
        # Twice the limit, so that there are newcomers among them if all the known ones are too.
        seen = self._store.ask(LabelSets(scope, 2 * self._settings.max_label_sets))
        if not seen:
            return []
        named = self._ledgers[scope.dimension].admit(seen, scope.days, now)
        tally = self._store.ask((FeedbackTally if scope.feedback else RequestTally)(scope, named))
        examples = self._examples[scope.dimension]
        for example in tally.examples:
            key = example.labels, example.failed, example.bucket
            if key not in examples or example.start_ns >= examples[key].start_ns:
                examples[key] = example
        return tally.counts


class RequestCounters(_Counters):
    def __init__(self, store: Store, settings: MetricsSettings, folder: Path) -> None:
        super().__init__(store, settings, folder)
        self.label_sets: dict[Dimension, set[Labels]] = {name: set() for name in LABEL_NAMES}

    def families(self) -> Iterator[Metric]:
        for dimension, ledger in self._ledgers.items():
            totals = ledger.totals()
            self.label_sets[dimension] = {cell.labels for cell in totals}
            yield from traffic.request_families(dimension, totals, self._examples[dimension])


class FeedbackCounters(_Counters):
    _feedback = True

    def __init__(
        self, store: Store, settings: MetricsSettings, folder: Path, requests: RequestCounters
    ) -> None:
        super().__init__(store, settings, folder)
        self._requests = requests

    def families(self) -> Iterator[Metric]:
        for dimension, ledger in self._ledgers.items():
            known = self._requests.label_sets[dimension]
            yield traffic.feedback_family(dimension, ledger.totals(), known)
