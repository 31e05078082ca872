"""The request view: SQL for one row per request, on which other queries build."""

import re
from datetime import datetime, timedelta, timezone
from typing import Any

import orjson

from morphtrace.errors import MorphtraceError
from morphtrace_store.records import Filters

TRACE_HEX = "lower(hex(trace_id))"
DAY_NS = 86_400 * 10**9
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_LAST_NS = 2**64 - 1

# Feedback follows its request, so older feedback need not be read. The day is for bad clocks.
_FEEDBACK = f"""
    SELECT trace_id FROM notes WHERE role = 'feedback'
    AND start_ns >= toUInt64(greatest({{f_since:UInt64}}, {DAY_NS}) - {DAY_NS})
"""
_JUDGED_FAILED = f"""
    {_FEEDBACK} AND label IN ('success', 'failure')
    GROUP BY trace_id HAVING argMax(label, (start_ns, received_ns)) = 'failure'
"""
_COLUMNS = f"""
    *,
    fromUnixTimestamp64Nano(toInt64(start_ns), 'UTC') AS start,
    if(span_failure = '' AND trace_id GLOBAL IN ({_JUDGED_FAILED}), 'other', span_failure)
        AS failure,
    trace_id GLOBAL IN ({_FEEDBACK} AND label = 'complaint') AS complained,
    trace_id GLOBAL IN ({_FEEDBACK} AND label = 'rollback') AS rolled_back,
    trace_id GLOBAL IN ({_FEEDBACK}) AS has_feedback
"""
_IN_TIME = "start_ns >= {f_since:UInt64} AND start_ns < {f_until:UInt64}"
_CONDITIONS = {
    "service": "has(services, {f_service:String})",
    "model": "has(models, {f_model:String})",
    "prompt_name": "has(prompt_names, {f_prompt_name:String})",
    "prompt_version": "has(prompt_versions, {f_prompt_version:String})",
    "failure": "if({f_failure:String} = 'any', failure != '', failure = {f_failure:String})",
    "feedback": f"trace_id GLOBAL IN ({_FEEDBACK} AND {{f_feedback:String}} IN (label, 'any'))",
    "user": "user IN ({f_user:String}, {f_pseudonym:String})",
    "experiment": "mapContains(arms, {f_experiment:String})",
    "min_duration_ms": "duration_ms >= {f_min_duration_ms:Float64}",
}
_MENTIONS = f"""trace_id GLOBAL IN (
    SELECT trace_id FROM spans
    WHERE start_ns >= (SELECT min(first_ns) FROM requests WHERE {_IN_TIME} AND NOT superseded)
        AND start_ns <= (SELECT max(last_ns) FROM requests WHERE {_IN_TIME})
        AND (
            (multiSearchAnyCaseInsensitiveUTF8(attributes, {{f_spellings:Array(String)}})
                AND match(attributes, {{f_in_a_value:String}}))
            OR positionCaseInsensitiveUTF8(name, {{f_search:String}}) > 0
            OR (failure != '' AND match(detail, {{f_in_a_value:String}}))
        )
)"""


def request_view(filters: Filters) -> tuple[str, dict[str, Any]]:
    """Return a subquery and its parameters, all named `f_*`. It does not apply `limit`.

    It has the columns of the `requests` table, and `start`, `failure` (with later feedback),
    `complained`, `rolled_back` and `has_feedback`. A column that is not selected costs nothing.
    """
    conditions = [_IN_TIME]
    parameters: dict[str, Any] = {
        "f_since": nanoseconds(filters.since) if filters.since else 0,
        "f_until": nanoseconds(filters.until) if filters.until else _LAST_NS,
    }
    for name, condition in _CONDITIONS.items():
        if (value := getattr(filters, name)) is not None:
            conditions.append(condition)
            parameters[f"f_{name}"] = value
    if filters.user is not None:
        parameters["f_pseudonym"] = filters.pseudonym or filters.user
    if filters.arm is not None:
        conditions.append(
            "arms[{f_experiment:String}] = {f_arm:String}"
            if filters.experiment is not None
            else "has(mapValues(arms), {f_arm:String})"
        )
        parameters["f_arm"] = filters.arm
    if filters.search:
        conditions.append(_MENTIONS)
        parameters |= _search_parameters(filters.search)
    if filters.trace_ids:
        conditions.append("trace_id IN {f_trace_ids:Array(UUID)}")
        parameters["f_trace_ids"] = [checked_trace_id(given) for given in filters.trace_ids]
    if filters.run_id is not None or not filters.trace_ids:
        conditions.append("run_id = {f_run_id:String}")
        parameters["f_run_id"] = filters.run_id or ""
    if filters.run_id and not filters.trace_ids:  # the run's own trace is none of its calls
        conditions.append(f"{TRACE_HEX} != run_id")
    return f"(SELECT {_COLUMNS} FROM requests FINAL WHERE {' AND '.join(conditions)})", parameters


def _search_parameters(text: str) -> dict[str, Any]:
    # Attributes are stored as JSON, and messages are JSON within that.
    once = orjson.dumps(text).decode()[1:-1]
    spellings = sorted({once, orjson.dumps(once).decode()[1:-1]})
    literal = "|".join(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", each) for each in spellings)
    return {
        "f_search": text,
        "f_spellings": spellings,
        # A key of either layer, such as "content", ends in a quote and a colon.
        "f_in_a_value": rf'(?i)(?:{literal})[^"]*(?:"[^:]|\\\\\\")',
    }


def checked_trace_id(given: str) -> str:
    trace_id = given.strip().lower().replace("-", "")
    if not re.fullmatch(r"[0-9a-f]{32}", trace_id):
        raise MorphtraceError(
            f"{given[:80]!r} is not a trace id. "
            "Give the 32 hex digits that `morphtrace traces` lists."
        )
    return trace_id


def nanoseconds(moment: datetime) -> int:
    """A time without a zone is taken as UTC."""
    aware = moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
    return min(max((aware - _EPOCH) // timedelta(microseconds=1) * 1000, 0), _LAST_NS)


def moment(time_ns: int) -> datetime:
    return _EPOCH + timedelta(microseconds=time_ns // 1000)
