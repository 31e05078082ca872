"""Each arm's per-user sums and order statistics: all that the A/B statistics read."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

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
from morphtrace_store.queries.experiments_sql import IN_PERIOD, by_unit, period_parameters
from morphtrace_store.queries.view import moment

# A request's value for each mean. NaN stands for NULL, which `groupArray` would drop.
_MEANS = {
    "success_rate": "failure = ''",
    "complaint_rate": "complained",
    "rollback_rate": "rolled_back",
    "latency_mean_ms": "duration_ms",
    "retrieval_ms": "ifNull(retrieval_ms, nan)",
    "rerank_ms": "ifNull(rerank_ms, nan)",
    "generation_ms": "ifNull(generation_ms, nan)",
    "input_tokens": "ifNull(toFloat64(input_tokens), nan)",
    "output_tokens": "ifNull(toFloat64(output_tokens), nan)",
    "cost_per_request": "ifNull(cost_usd, nan)",
}


@dataclass(frozen=True)
class SumsByArm:
    """The sums of every arm in each period. One scan serves all the periods."""

    population: Population
    periods: tuple[Period, ...] = (Period(),)

    def run(self, database: Database) -> list[ArmSums]:
        values = {f"all_{name}": value for name, value in _MEANS.items()}
        values |= {"all_failures": "failure", "all_feedback": "has_feedback"}
        units, parameters = by_unit(self.population, values)
        sql = _with_percentiles(_per_arm(_per_user(units)))
        rows = database.rows(sql, parameters | period_parameters(self.periods))
        return [_arm_sums(row) for row in rows]


@dataclass(frozen=True)
class LatenciesAtRanks:
    """The latencies at each entry's ranks, in the order asked."""

    population: Population
    periods: tuple[Period, ...]
    wanted: tuple[Ranks, ...]

    def run(self, database: Database) -> list[list[float]]:
        units, parameters = by_unit(self.population, {"latencies": "duration_ms"})
        # Requests deleted since the ranks were worked out can leave a rank past the end.
        sql = f"""
            SELECT entry, arraySort(groupArrayArray(arrayFilter((v, now) -> now, latencies, during)))
                AS sorted, arrayReduceInRanges('any', arrayMap(
                    rank -> (least(rank, size), 1), {{ranks:Array(Array(UInt32))}}[entry]
                ), sorted) AS found, toUInt32(sum(arraySum(during))) AS size
            FROM (
                SELECT entry, latencies, entry AS period, {IN_PERIOD} AS during FROM {units}
                ARRAY JOIN arrayEnumerate({{arms:Array(String)}}) AS entry
                WHERE counted AND seen_arms[1] = {{arms:Array(String)}}[entry]
            ) GROUP BY entry
        """
        parameters |= period_parameters([self.periods[each.period] for each in self.wanted])
        parameters["arms"] = [each.arm for each in self.wanted]
        parameters["ranks"] = [list(each.ranks) for each in self.wanted]
        rows = database.rows(f"SELECT entry, found FROM ({sql})", parameters)
        found = {row["entry"] - 1: list(row["found"]) for row in rows}
        return [found.get(entry, []) for entry in range(len(self.wanted))]


def _per_user(units: str) -> str:
    """Return a row for each user, arm and period, with y and n for each mean."""
    kept = ", ".join(
        f"arrayFilter((v, own) -> own AND isFinite(v), all_{name}, mine) AS kept_{name}, "
        f"toFloat64(arraySum(kept_{name})) AS y_{name}, length(kept_{name}) AS n_{name}"
        for name in _MEANS
    )
    return f"""(
        SELECT period, user_arm, counted, no_user, {kept}, {IN_PERIOD} AS during,
            arrayMap((now, arm) -> now AND arm = user_arm, during, request_arms) AS mine,
            arrayFilter((t, own) -> own, times, mine) AS my_times,
            arrayMin(my_times) = arrayMin(arrayFilter((t, now) -> now, times, during))
                AND NOT no_user AS came_first,
            arrayFilter((name, own) -> own AND name != '', all_failures, mine) AS my_failures,
            arrayDotProduct(all_feedback, mine) AS my_feedback
        FROM {units}
        ARRAY JOIN seen_arms AS user_arm
        ARRAY JOIN arrayEnumerate({{since:Array(UInt64)}}) AS period
        WHERE has(mine, 1)
    )"""


def _per_arm(users: str) -> str:
    sums = ", ".join(
        f"(countIf({n} > 0), sum({y}), sum({n}), sum({y} * {y}), sum({n} * {n}), sum({y} * {n})) "
        f"AS {name}"
        for name, y, n in ((name, f"y_{name}", f"n_{name}") for name in _MEANS)
    )
    return f"""(
        SELECT period, user_arm, counted, {sums},
            countIf(NOT no_user) AS users, countIf(came_first) AS first_users,
            sum(length(my_times)) AS requests, countIf(no_user) AS anonymous_requests,
            sum(my_feedback) AS requests_with_feedback,
            minArray(my_times) AS first, maxArray(my_times) AS last,
            sumMap(my_failures, arrayMap(name -> 1, my_failures)) AS failures,
            groupArray(kept_latency_mean_ms) AS user_latencies
        FROM {users} GROUP BY period, user_arm, counted
    )"""


def _with_percentiles(arms: str) -> str:
    """Add each percentile, and the per-user sums of the requests at or below it."""
    steps = ", ".join(
        f"sorted[toUInt64(ceil({level} * length(sorted) - {RANK_SLACK}))] AS q_{name}, "
        f"arrayMap(own -> toUInt64(arrayCount(v -> v <= q_{name}, own)), user_latencies) AS y_{name}"
        for name, level in PERCENTILES.items()
    )
    points = ", ".join(
        f"q_{name}, (length(n), arraySum(y_{name}), arraySum(n), arrayDotProduct(y_{name}, y_{name}), "
        f"arrayDotProduct(n, n), arrayDotProduct(y_{name}, n)) AS {name}"
        for name in PERCENTILES
    )
    return f"""
        WITH arraySort(arrayFlatten(user_latencies)) AS sorted,
            arrayMap(own -> length(own), user_latencies) AS n, {steps}
        SELECT * EXCEPT (user_latencies), {points} FROM {arms} ORDER BY period, user_arm, counted
    """


def _arm_sums(row: Mapping[str, Any]) -> ArmSums:
    return ArmSums(
        period=row["period"] - 1,
        arm=row["user_arm"],
        counted=bool(row["counted"]),
        users=row["users"],
        first_users=row["first_users"],
        requests=row["requests"],
        anonymous_requests=row["anonymous_requests"],
        requests_with_feedback=row["requests_with_feedback"],
        first=moment(row["first"]),
        last=moment(row["last"]),
        means={name: UserSums(*row[name]) for name in _MEANS},
        percentiles={
            name: Percentile(row[f"q_{name}"], UserSums(*row[name])) for name in PERCENTILES
        },
        failures=dict(zip(*row["failures"], strict=True)),
    )
