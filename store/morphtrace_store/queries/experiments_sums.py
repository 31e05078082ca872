"""Each arm's per-user sums and order statistics: all that the A/B statistics read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from morphtrace.schema import Failure
from morphtrace_store.protocol import Database
from morphtrace_store.queries.experiments_records import (
    PERCENTILES,
    RANK_SLACK,
    ArmSums,
    Percentile,
    Period,
    Population,
    Ranks,
    UserSums,
)
from morphtrace_store.queries.experiments_sql import ONE_THREAD, requests_by_period
from morphtrace_store.queries.view import moment

# A user's total, and the number of requests that had a value, for each mean.
_MEANS = {
    "success_rate": ("countIf(failure = '')", "count()"),
    "complaint_rate": ("countIf(complained)", "count()"),
    "rollback_rate": ("countIf(rolled_back)", "count()"),
    "latency_mean_ms": ("sum(duration_ms)", "count()"),
    "retrieval_ms": ("sum(ifNull(retrieval_ms, 0))", "count(retrieval_ms)"),
    "rerank_ms": ("sum(ifNull(rerank_ms, 0))", "count(rerank_ms)"),
    "generation_ms": ("sum(ifNull(generation_ms, 0))", "count(generation_ms)"),
    "input_tokens": ("sum(ifNull(input_tokens, 0))", "count(input_tokens)"),
    "output_tokens": ("sum(ifNull(output_tokens, 0))", "count(output_tokens)"),
    "cost_per_request": ("sum(ifNull(cost_usd, 0))", "count(cost_usd)"),
}
_FAILURES: tuple[str, ...] = get_args(Failure)


@dataclass(frozen=True)
class SumsByArm:
    """The sums of every arm in each period."""

    population: Population
    periods: tuple[Period, ...] = (Period(),)

    def run(self, database: Database) -> list[ArmSums]:
        requests, parameters = requests_by_period(self.population, self.periods)
        sql = _with_percentiles(_per_arm(_per_user(requests)))
        return [_arm_sums(row) for row in database.rows(f"{sql} {ONE_THREAD}", parameters)]


@dataclass(frozen=True)
class FirstArms:
    """How many of the users seen in two arms began the period in each."""

    population: Population
    period: Period

    def run(self, database: Database) -> dict[str, int]:
        requests, parameters = requests_by_period(self.population, [self.period])
        sql = f"""
            SELECT first_arm, count() AS users FROM (
                SELECT argMin(arm, (start_ns, trace_id)) AS first_arm FROM {requests}
                WHERE NOT counted AND NOT anonymous GROUP BY unit
            ) GROUP BY first_arm
        """
        return {row["first_arm"]: row["users"] for row in database.rows(sql, parameters)}


@dataclass(frozen=True)
class LatenciesAtRanks:
    """The latencies at each entry's ranks, in the order asked."""

    population: Population
    periods: tuple[Period, ...]
    wanted: tuple[Ranks, ...]
    any_crossed: bool = True  # whether a user of these periods was seen in two arms

    def run(self, database: Database) -> list[list[float]]:
        requests, parameters = requests_by_period(
            self.population, self.periods, any_crossed=self.any_crossed
        )
        # Requests deleted since the ranks were worked out can leave a rank past the end.
        # A group that is not wanted gets entry 0. A filter on that would be run on every request.
        sql = f"""
            WITH arrayZip({{periods:Array(Int64)}}, {{arms:Array(String)}}) AS entries,
                arrayMap(rank -> (least(rank, size), 1), {{ranks:Array(Array(UInt64))}}[entry])
                    AS ranges
            SELECT indexOf(entries, (period, toString(arm))) AS entry,
                arrayReduceInRanges('any', ranges, arraySort(latencies)) AS found
            FROM (
                SELECT period, arm, count() AS size, groupArray(duration_ms) AS latencies
                FROM {requests} WHERE counted GROUP BY period, arm
            )
        """
        parameters["periods"] = [each.period for each in self.wanted]
        parameters["arms"] = [each.arm for each in self.wanted]
        parameters["ranks"] = [list(each.ranks) for each in self.wanted]
        found = {row["entry"] - 1: list(row["found"]) for row in database.rows(sql, parameters)}
        return [found.get(entry, []) for entry in range(len(self.wanted))]


def _per_user(requests: str) -> str:
    totals = [f"toFloat64({y}) AS y_{name}, {n} AS n_{name}" for name, (y, n) in _MEANS.items()]
    failures = [f"countIf(failure = '{failure}')" for failure in _FAILURES]
    return f"""(
        SELECT period, arm, any(counted) AS is_counted, any(anonymous) AS no_user,
            {", ".join(totals)}, [{", ".join(failures)}] AS own_failures,
            countIf(has_feedback) AS own_feedback, groupArray(duration_ms) AS latencies,
            min(start_ns) AS own_first, max(start_ns) AS own_last
        FROM {requests} GROUP BY period, arm, unit
    )"""


def _per_arm(users: str) -> str:
    sums = [
        f"(countIf({n} > 0), sum({y}), sum({n}), sum({y} * {y}), sum({n} * {n}), sum({y} * {n})) "
        f"AS sums_{name}"
        for name, y, n in ((name, f"y_{name}", f"n_{name}") for name in _MEANS)
    ]
    return f"""(
        SELECT period, arm, is_counted, {", ".join(sums)},
            countIf(NOT no_user) AS users, countIf(no_user) AS anonymous_requests,
            sum(length(latencies)) AS requests, sum(own_feedback) AS requests_with_feedback,
            min(own_first) AS first, max(own_last) AS last, sumForEach(own_failures) AS failures,
            groupArray(latencies) AS by_user
        FROM {users} GROUP BY period, arm, is_counted
    )"""


def _with_percentiles(arms: str) -> str:
    """Add each percentile, and the per-user sums of the requests at or below it."""
    steps, sums = [], []
    for name, level in PERCENTILES.items():
        q, y = f"q_{name}", f"y_{name}"
        steps.append(f"sorted[toUInt64(ceil({level} * requests - {RANK_SLACK}))] AS {q}")
        steps.append(f"arrayMap(own -> toUInt64(arrayCount(v -> v <= {q}, own)), by_user) AS {y}")
        sums.append(
            f"{q}, (length(n), arraySum({y}), requests, arrayDotProduct({y}, {y}), "
            f"arrayDotProduct(n, n), arrayDotProduct({y}, n)) AS sums_{name}"
        )
    return f"""
        WITH arraySort(arrayFlatten(by_user)) AS sorted, arrayMap(own -> length(own), by_user) AS n,
            {", ".join(steps)}
        SELECT * EXCEPT (by_user), {", ".join(sums)} FROM {arms} ORDER BY period, arm, is_counted
    """


def _arm_sums(row: Mapping[str, Any]) -> ArmSums:
    return ArmSums(
        period=row["period"],
        arm=row["arm"],
        counted=bool(row["is_counted"]),
        users=row["users"],
        requests=row["requests"],
        anonymous_requests=row["anonymous_requests"],
        requests_with_feedback=row["requests_with_feedback"],
        first=moment(row["first"]),
        last=moment(row["last"]),
        means={name: UserSums(*row[f"sums_{name}"]) for name in _MEANS},
        percentiles={
            name: Percentile(row[f"q_{name}"], UserSums(*row[f"sums_{name}"]))
            for name in PERCENTILES
        },
        failures={name: n for name, n in zip(_FAILURES, row["failures"], strict=True) if n},
    )
