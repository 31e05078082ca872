"""Fetch from the store what the comparisons of an experiment need."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from morphtrace_evals.online.differences import Design, Sample, wanted_ranks
from morphtrace_evals.online.result import LatencyDistribution
from morphtrace_store.protocol import Store
from morphtrace_store.queries.experiments import LatencyBins
from morphtrace_store.queries.experiments_records import (
    BINS_PER_DECADE,
    ArmSums,
    Period,
    Population,
    Ranks,
)
from morphtrace_store.queries.experiments_sums import LatenciesAtRanks

TICK = timedelta(microseconds=1)
LOOKS = 12


@dataclass(frozen=True, slots=True)
class Reader:
    store: Store
    population: Population
    arms: Sequence[str]  # control first
    design: Design

    def samples(
        self, periods: Sequence[Period], rows: Sequence[ArmSums]
    ) -> list[dict[str, Sample]]:
        """Return each period's samples by arm, with the latencies that bound their percentiles."""
        counted = {(row.period, row.arm): row for row in rows if row.counted}
        ranks: dict[tuple[int, str], set[int]] = defaultdict(set)
        for one, other in self._pairs(counted):
            ranks[one.period, one.arm].update(wanted_ranks(one, other, self.design))
        wanted = tuple(Ranks(*key, tuple(sorted(each))) for key, each in ranks.items() if each)
        query = LatenciesAtRanks(self.population, tuple(periods), wanted, any_crossed(rows))
        by_rank = {
            (entry.period, entry.arm): dict(zip(entry.ranks, values, strict=True))
            for entry, values in zip(wanted, self.store.ask(query) if wanted else [], strict=True)
        }
        return [
            {arm: Sample(counted.get((at, arm)), by_rank.get((at, arm), {})) for arm in self.arms}
            for at in range(len(periods))
        ]

    def latency_distribution(self, period: Period) -> LatencyDistribution:
        bins = self.store.ask(LatencyBins(self.population, period))
        with_users = {each.arm for each in bins if each.counted}
        counts: Counter[tuple[str, int]] = Counter()
        for each in bins:
            if each.counted or each.arm not in with_users:
                counts[each.arm, each.index] += each.requests
        used = [index for _, index in counts]
        indexes = range(min(used, default=0), max(used, default=-1) + 1)
        return LatencyDistribution(
            up_to_ms=[10 ** (index / BINS_PER_DECADE) for index in indexes],
            requests={arm: [counts[arm, index] for index in indexes] for arm in self.arms},
        )

    def _pairs(
        self, counted: Mapping[tuple[int, str], ArmSums]
    ) -> Iterator[tuple[ArmSums, ArmSums]]:
        for (period, arm), treatment in counted.items():
            control = counted.get((period, self.arms[0]))
            if control and arm != control.arm:
                yield control, treatment
                yield treatment, control


def any_crossed(rows: Sequence[ArmSums]) -> bool:
    return any(row.users for row in rows if not row.counted)


def look_periods(decided: Period, first: datetime, last: datetime) -> list[Period]:
    """Return periods that start together and end at even steps, the last after every request."""
    ends = {first + (last - first) * look / LOOKS + TICK for look in range(1, LOOKS + 1)}
    return [Period(decided.since, end) for end in sorted(ends)]
