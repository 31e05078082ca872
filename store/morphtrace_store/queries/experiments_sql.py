"""The relations that the experiment queries are built on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

from morphtrace_store.queries.experiments_records import ArmField, Period, Population
from morphtrace_store.queries.view import DAY_NS, nanoseconds, request_view

Sql = tuple[str, dict[str, Any]]

# With more threads, each keeps its own copy of every user's sums, and merging them costs more CPU
# than the scan.
ONE_THREAD = "SETTINGS max_threads = 1"

_UNIT_IDS = {"user": "user", "conversation": "conversation", "request": "toString(trace_id)"}
_END_OF_TIME = 2**64 - 1
# The first value in each trace: of an attribute, of a key in a JSON attribute, or of the resource.
_ATTRIBUTE_ARMS = f"""(
    SELECT trace_id, argMin(found, (start_ns, span_id)) AS attribute_arm FROM (
        SELECT trace_id, start_ns, span_id, arrayFirst(value -> value NOT IN ('', 'null'), [
            JSONExtractString(attributes, {{by:String}}),
            JSONExtractString(JSONExtractString(attributes, {{holder:String}}), {{key:String}}),
            JSONExtractString(resource, {{by:String}})
        ]) AS found
        FROM spans WHERE start_ns + {DAY_NS} >= {{f_since:UInt64}}
            AND (position(attributes, {{key:String}}) OR position(resource, {{key:String}}))
    ) WHERE found != '' GROUP BY trace_id
)"""


def exposed_requests(population: Population) -> Sql:
    """Return the request view, with `arm`, `anonymous` and `unit` added.

    A request with no user is a unit of its own.
    """
    filters, by = population.filters, population.by
    if by:
        filters = replace(filters, experiment=population.experiment or filters.experiment)
    view, parameters = request_view(filters)
    arm = "arms[{experiment:String}]"
    if by and by in get_args(ArmField):
        arm = by
    elif by:
        holder, _, key = by.partition(".")
        parameters |= {"by": by, "holder": holder, "key": key or by}
        view += f" AS viewed GLOBAL JOIN {_ATTRIBUTE_ARMS} AS named USING trace_id"
        arm = "attribute_arm"
    unit_id = _UNIT_IDS[population.unit]
    newest = "ORDER BY start_ns DESC, trace_id LIMIT {newest:UInt64}" if filters.limit else ""
    sql = f"""(
        SELECT *, {arm} AS arm, {unit_id} = '' AS anonymous,
            if(anonymous, cityHash64(trace_id), cityHash64({unit_id})) AS unit
        FROM {view} WHERE arm != '' {newest}
    )"""
    return sql, parameters | {"experiment": population.experiment or "", "newest": filters.limit}


def requests_by_period(
    population: Population, periods: Sequence[Period], *, any_crossed: bool = True
) -> Sql:
    """Return each exposed request once for each `period` that it falls in, with `counted` added.

    A request is counted if it has a user who was never seen in another arm. Looking for such
    users takes a pass of its own, which a caller can spare if it knows that there are none.
    """
    requests, parameters = exposed_requests(population)
    in_one_arm = f"""unit GLOBAL NOT IN (
        SELECT unit FROM {requests} GROUP BY unit
        HAVING min(cityHash64(arm)) != max(cityHash64(arm))
    )"""
    sql = f"""(
        SELECT *, number - 1 AS period,
            NOT anonymous AND {in_one_arm if any_crossed else "true"} AS counted
        FROM {requests} ARRAY JOIN arrayEnumerate({{since:Array(UInt64)}}) AS number
        WHERE start_ns >= {{since:Array(UInt64)}}[number]
            AND start_ns < {{until:Array(UInt64)}}[number]
    )"""
    return sql, parameters | {
        "since": [nanoseconds(each.since) if each.since else 0 for each in periods],
        "until": [nanoseconds(each.until) if each.until else _END_OF_TIME for each in periods],
    }
