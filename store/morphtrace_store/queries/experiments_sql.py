"""The relations that the experiment queries are built on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from morphtrace_store.queries.experiments_records import Period, Population
from morphtrace_store.queries.view import nanoseconds, request_view

Sql = tuple[str, dict[str, Any]]

_UNIT_IDS = {"user": "user", "conversation": "conversation", "request": "toString(trace_id)"}
_BY = {"prompt_version": "prompt_version", "model": "model"}
_END_OF_TIME = 2**64 - 1

# Which of a user's requests fall in the period, given the arrays that `by_unit` makes.
IN_PERIOD = (
    "arrayMap(t -> t >= {since:Array(UInt64)}[period] AND t < {until:Array(UInt64)}[period], times)"
)


def period_parameters(periods: Sequence[Period]) -> dict[str, list[int]]:
    return {
        "since": [nanoseconds(each.since) if each.since else 0 for each in periods],
        "until": [nanoseconds(each.until) if each.until else _END_OF_TIME for each in periods],
    }


def exposed_requests(population: Population) -> Sql:
    """Return the request view, with `arm`, `anonymous` and `unit` added.

    A request with no user is a unit of its own, so that such requests never pile up in one group.
    """
    filters = population.filters
    view, parameters = request_view(replace(filters, experiment=population.experiment))
    arm = _BY[population.by] if population.by else "arms[{experiment:String}]"
    unit_id = _UNIT_IDS[population.unit]
    newest = "ORDER BY start_ns DESC LIMIT {newest:UInt64}" if filters.limit else ""
    sql = f"""(
        SELECT *, {arm} AS arm, {unit_id} = '' AS anonymous,
            if(anonymous, cityHash64(trace_id), cityHash64({unit_id})) AS unit
        FROM {view} WHERE arm != '' {newest}
    )"""
    return sql, parameters | {"experiment": population.experiment or "", "newest": filters.limit}


def by_unit(population: Population, values: Mapping[str, str]) -> Sql:
    """Return one row a user, with an array of `times`, `request_arms` and each of `values`."""
    requests, parameters = exposed_requests(population)
    arrays = ", ".join(f"groupArray({value}) AS {name}" for name, value in values.items())
    sql = f"""(
        SELECT groupArray(start_ns) AS times, groupArray(arm) AS request_arms, {arrays},
            max(anonymous) AS no_user, arrayDistinct(request_arms) AS seen_arms,
            NOT no_user AND length(seen_arms) = 1 AS counted
        FROM {requests} GROUP BY unit
    )"""
    return sql, parameters
