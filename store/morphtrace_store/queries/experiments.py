"""Which experiments exist, how each is set up, and how its latencies are spread."""

from dataclasses import dataclass, field

from morphtrace_store.protocol import Database
from morphtrace_store.queries.experiments_records import (
    BINS_PER_DECADE,
    ExperimentRecord,
    LatencyBin,
    Period,
    Population,
    Setup,
    Shares,
    StepValue,
)
from morphtrace_store.queries.experiments_sql import (
    ONE_THREAD,
    exposed_requests,
    requests_by_period,
)
from morphtrace_store.queries.view import moment, request_view
from morphtrace_store.records import Filters

_STEP_FIELDS = ["model", "prompt_version", "temperature", "top_p", "max_tokens", "top_k"]
_MAX_LISTED_ARMS = 50


@dataclass(frozen=True)
class Experiments:
    """Every experiment with a request that matches, the most recently active first."""

    filters: Filters = field(default_factory=Filters)

    def run(self, database: Database) -> list[ExperimentRecord]:
        view, parameters = request_view(self.filters)
        sql = f"""
            SELECT experiment, arraySort(groupUniqArray({_MAX_LISTED_ARMS})(arm)) AS arm_names,
                uniqExactIf(cityHash64(user), user != '') AS users, count() AS requests,
                min(start_ns) AS first, max(start_ns) AS last
            FROM {view} ARRAY JOIN mapKeys(arms) AS experiment, mapValues(arms) AS arm
            WHERE arm != '' GROUP BY experiment ORDER BY last DESC, experiment
            {"LIMIT {newest:UInt64}" if self.filters.limit else ""}
        """
        return [
            ExperimentRecord(
                name=row["experiment"],
                arms=list(row["arm_names"]),
                users=row["users"],
                requests=row["requests"],
                first=moment(row["first"]),
                last=moment(row["last"]),
            )
            for row in database.rows(sql, parameters | {"newest": self.filters.limit})
        ]


@dataclass(frozen=True)
class ExperimentSetup:
    """The planned shares on record, and the settings that each arm's users met at each step."""

    population: Population

    def run(self, database: Database) -> Setup:
        requests, parameters = exposed_requests(self.population)
        shares = f"""
            SELECT weights[{{experiment:String}}] AS planned, max(start_ns) AS last
            FROM {requests} WHERE planned != '' GROUP BY planned {ONE_THREAD}
        """
        # Grouping by the whole configuration first means that each distinct one is parsed once.
        steps = f"""
            SELECT arm, JSONExtractString(step, 'kind') AS kind,
                JSONExtractString(step, 'step') AS step_name, field,
                JSONExtractString(step, field) AS value, uniqExactMerge(units) AS users
            FROM (
                SELECT arm, toString(config) AS steps, uniqExactState(unit) AS units
                FROM {requests} GROUP BY arm, config
            )
            ARRAY JOIN JSONExtractArrayRaw(steps) AS step
            ARRAY JOIN {{fields:Array(String)}} AS field
            GROUP BY arm, kind, step_name, field, value {ONE_THREAD}
        """
        return Setup(
            [
                Shares(row["planned"], moment(row["last"]))
                for row in database.rows(shares, parameters)
            ],
            [
                StepValue(**row)
                for row in database.rows(steps, parameters | {"fields": _STEP_FIELDS})
            ],
        )


@dataclass(frozen=True)
class LatencyBins:
    """Requests by arm and latency, on a logarithmic scale that starts at 0.1 ms."""

    population: Population
    period: Period = field(default_factory=Period)

    def run(self, database: Database) -> list[LatencyBin]:
        requests, parameters = requests_by_period(self.population, [self.period])
        sql = f"""
            SELECT arm, counted, count() AS requests,
                toInt32(ceil(log10(greatest(duration_ms, 0.1)) * {BINS_PER_DECADE})) AS bin
            FROM {requests} GROUP BY arm, counted, bin
        """
        return [
            LatencyBin(row["arm"], bool(row["counted"]), row["bin"], row["requests"])
            for row in database.rows(sql, parameters)
        ]
