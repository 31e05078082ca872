"""Traffic over time, and what the newest requests can be filtered by."""

from dataclasses import dataclass
from datetime import datetime

from morphtrace_store.protocol import Database
from morphtrace_store.queries.experiments_records import PERCENTILES, RANK_SLACK
from morphtrace_store.queries.view import moment, request_view
from morphtrace_store.records import Filters

_HOUR, _DAY = 3600, 86_400
_STEPS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, *(n * _HOUR for n in (1, 2, 4, 6, 12, 24)))
_FEWEST_PERIODS, _MOST_PERIODS = 16, 90
_REQUESTS_A_PERIOD = 10  # with fewer, rates and percentiles are mostly noise
_MOST_CHOICES = 100
# Just under each level, the database picks the same request as the A/B report does.
_LEVELS = ", ".join(str(level - RANK_SLACK / 1e4) for level in PERCENTILES.values())


@dataclass(frozen=True, slots=True)
class Totals:
    requests: int = 0
    failures: int = 0
    success_rate: float | None = None
    latency_p50_ms: float | None = None
    latency_p95_ms: float | None = None
    latency_p99_ms: float | None = None
    cost_usd: float | None = None  # of the priced requests
    priced_requests: int = 0


@dataclass(frozen=True, slots=True)
class TrafficHistory:
    total: Totals
    step_seconds: int | None
    starts: list[datetime]  # of even periods, from the first request's to the last's
    periods: list[Totals]


@dataclass(frozen=True, slots=True)
class Traffic:
    filters: Filters

    def run(self, database: Database) -> TrafficHistory:
        view, parameters = request_view(self.filters)
        [seen] = database.rows(
            f"SELECT count() AS n, min(start_ns) AS first, max(start_ns) AS last FROM {view}",
            parameters,
        )
        if not seen["n"]:
            return TrafficHistory(Totals(), None, [], [])
        step_ns = _step_seconds((seen["last"] - seen["first"]) / 1e9, seen["n"]) * 10**9
        # The rollup's row for the whole window has period 0.
        rows = database.rows(
            f"""
            SELECT 1 + intDiv(start_ns, {{step:UInt64}}) AS period, count() AS requests,
                countIf(failure != '') AS failures, sum(cost_usd) AS cost,
                count(cost_usd) AS priced, quantilesExact({_LEVELS})(duration_ms) AS latencies
            FROM {view} WHERE start_ns BETWEEN {{first:UInt64}} AND {{last:UInt64}}
            GROUP BY period WITH ROLLUP
            """,
            parameters | {"step": step_ns, "first": seen["first"], "last": seen["last"]},
        )
        totals = {
            row["period"]: Totals(
                requests=row["requests"],
                failures=row["failures"],
                success_rate=1 - row["failures"] / row["requests"],
                cost_usd=row["cost"] if row["priced"] else None,
                priced_requests=row["priced"],
                **dict(zip(PERCENTILES, row["latencies"], strict=True)),
            )
            for row in rows
            if row["requests"]
        }
        numbers = range(seen["first"] // step_ns, seen["last"] // step_ns + 1)
        return TrafficHistory(
            totals.get(0, Totals()),
            step_ns // 10**9,
            [moment(number * step_ns) for number in numbers],
            [totals.get(1 + number, Totals()) for number in numbers],
        )


def _step_seconds(length: float, requests: int) -> int:
    least = length / min(max(requests / _REQUESTS_A_PERIOD, _FEWEST_PERIODS), _MOST_PERIODS)
    return next((step for step in _STEPS if step >= least), int(least // _DAY + 1) * _DAY)


@dataclass(frozen=True, slots=True)
class Newest:
    requests: int
    first: datetime | None
    last: datetime | None
    services: list[str]
    models: list[str]
    prompt_versions: list[str]


@dataclass(frozen=True, slots=True)
class NewestRequests:
    """When the newest `size` requests came, and the names that they carry."""

    size: int = 5000

    def run(self, database: Database) -> Newest:
        names = ("services", "models", "prompt_versions")
        listed = ", ".join(
            f"arraySort(groupUniqArrayArray({_MOST_CHOICES})({name})) AS all_{name}"
            for name in names
        )
        [row] = database.rows(
            f"""
            SELECT count() AS n, min(start_ns) AS first, max(start_ns) AS last, {listed} FROM (
                SELECT start_ns, {", ".join(names)} FROM requests
                WHERE run_id = '' AND NOT superseded ORDER BY start_ns DESC LIMIT {{size:UInt32}}
            )
            """,
            {"size": self.size},
        )
        first, last = (moment(row[end]) if row["n"] else None for end in ("first", "last"))
        return Newest(row["n"], first, last, *(list(row[f"all_{name}"]) for name in names))
