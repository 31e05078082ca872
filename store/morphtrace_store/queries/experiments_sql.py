"""The relations that the experiment queries are built on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from morphtrace_store.queries.experiments_records import Period, Population
from morphtrace_store.queries.view import nanoseconds, request_view

Sql = tuple[str, dict[str, Any]]

# With more threads, each keeps its own copy of every user's sums, and merging them costs more CPU
# than the scan.
ONE_THREAD = "SETTINGS max_threads = 1"

_UNIT_IDS = {"user": "user", "conversation": "conversation", "request": "toString(trace_id)"}
_BY = {"prompt_version": "prompt_version", "model": "model"}
_END_OF_TIME = 2**64 - 1


def exposed_requests(population: Population) -> Sql:
    """Return the request view, with `arm`, `anonymous` and `unit` added.

    A request with no user is a unit of its own.
    """
    filters = population.filters
    arm = "arms[{experiment:String}]"
    if population.by:
        arm = _BY[population.by]
        filters = replace(filters, experiment=population.experiment or filters.experiment)
    view, parameters = request_view(filters)
    unit_id = _UNIT_IDS[population.unit]
    newest = "ORDER BY start_ns DESC, trace_id LIMIT {newest:UInt64}" if filters.limit else ""
    sql = f"""(
        SELECT *, {arm} AS arm, {unit_id} = '' AS anonymous,
            if(anonymous, cityHash64(trace_id), cityHash64({unit_id})) AS unit
        FROM {view} WHERE arm != '' {newest}
    )"""
    return sql, parameters | {"experiment": population.experiment or "", "newest": filters.limit}


def requests_by_period(population: Population, periods: Sequence[Period]) -> Sql:
    """Return each exposed request once for each `period` that it falls in, with `counted` added.

    A request is counted if it has a user who was never seen in another arm.
    """
    requests, parameters = exposed_requests(population)
    sql = f"""(
        SELECT *, number - 1 AS period, NOT anonymous AND unit GLOBAL NOT IN (
            SELECT unit FROM {requests} GROUP BY unit
            HAVING min(cityHash64(arm)) != max(cityHash64(arm))
        ) AS counted
        FROM {requests} ARRAY JOIN arrayEnumerate({{since:Array(UInt64)}}) AS number
        WHERE start_ns >= {{since:Array(UInt64)}}[number]
            AND start_ns < {{until:Array(UInt64)}}[number]
    )"""
    return sql, parameters | {
        "since": [nanoseconds(each.since) if each.since else 0 for each in periods],
        "until": [nanoseconds(each.until) if each.until else _END_OF_TIME for each in periods],
    }
