"""Each day's traffic as whole numbers that add up, under a bounded set of labels."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from morphtrace_store.protocol import Database
from morphtrace_store.queries.experiments_sql import ONE_THREAD
from morphtrace_store.queries.view import request_view
from morphtrace_store.records import Filters
from morphtrace_store.tables import DAY

Dimension = Literal["service", "arm"]
Labels = tuple[str, ...]

OTHER = "__other__"
MAX_LABEL_CHARACTERS = 100
LABEL_NAMES: dict[Dimension, Labels] = {
    "service": ("service", "model", "prompt_version"),
    "arm": ("experiment", "arm"),
}
STAGES = ("retrieval", "rerank", "generation")
# Upper bounds, in seconds. One more bucket takes the rest.
REQUEST_BOUNDS = (
    *(0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75),
    *(1, 1.5, 2, 3, 5, 7.5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 300, 600, 1800),
)
STEP_BOUNDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 30, 60, 120, 300, 600)
# Sums are kept in billionths of a second or of a dollar, so that a recount gives the same number.
BILLION = 10**9

_HISTOGRAMS = {"duration": REQUEST_BOUNDS} | dict.fromkeys((*STAGES, "first_chunk"), STEP_BOUNDS)
_SUMS = {
    **{f"{name}_sum": f"{name}_ms * 1e6" for name in _HISTOGRAMS},
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cost": f"cost_usd * {BILLION}",
    "priced": "cost_usd IS NOT NULL",
}
# Until its root arrives, a request's outcome and duration are unknown. Some roots never do.
_READY = "(complete OR first_ns < {ready_ns:UInt64})"
_WITH_FEEDBACK = """GLOBAL JOIN (
    SELECT DISTINCT trace_id, label AS kind FROM notes WHERE role = 'feedback'
) AS told USING trace_id"""


@dataclass(frozen=True, slots=True)
class StoreMark:
    """Numbers that differ after any write or deletion. It reads next to nothing."""

    def run(self, database: Database) -> dict[str, int]:
        sql = """
            SELECT 'requests' AS name, count() AS n FROM requests
            UNION ALL SELECT 'notes', count() FROM notes
            UNION ALL SELECT 'settled', sum(rows) FROM settled
        """
        return {row["name"]: row["n"] for row in database.rows(sql, {})}


@dataclass(frozen=True, slots=True)
class DayMarks:
    """For each day, a number that differs once its requests, or those with feedback, do."""

    ready_ns: int
    feedback: bool

    def run(self, database: Database) -> dict[int, int]:
        kind, joined = ("kind", _WITH_FEEDBACK) if self.feedback else ("''", "")
        sql = f"""
            SELECT {DAY} AS day, sum(cityHash64(received_ns + version, {kind})) AS mark
            FROM requests {joined} WHERE {_READY} GROUP BY day {ONE_THREAD}
        """
        return {row["day"]: row["mark"] for row in database.rows(sql, {"ready_ns": self.ready_ns})}


@dataclass(frozen=True, slots=True)
class Scope:
    dimension: Dimension
    ready_ns: int  # a trace without its root counts if it began before this
    days: tuple[int, ...]
    feedback: bool  # only the requests that have some


@dataclass(frozen=True, slots=True)
class Count:
    day: int
    measure: str
    labels: Labels
    failure: str  # its type; "" for a success, and for feedback
    bucket: int  # 0 unless the measure is a histogram
    value: int


@dataclass(frozen=True, slots=True)
class Example:
    """The newest request in a bucket of the duration histogram."""

    labels: Labels
    failed: bool
    bucket: int
    trace_id: str
    start_ns: int
    duration_ms: float


@dataclass(frozen=True, slots=True)
class Tally:
    counts: list[Count]
    examples: list[Example] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class LabelSets:
    """The commonest combinations of labels, the busiest first."""

    scope: Scope
    limit: int

    def run(self, database: Database) -> list[Labels]:
        requests, parameters = _requests(self.scope)
        names = ", ".join(LABEL_NAMES[self.scope.dimension])
        sql = f"""
            SELECT [{", ".join(_cut(self.scope.dimension))}] AS labels FROM {requests}
            GROUP BY {names} ORDER BY count() DESC, labels LIMIT {{limit:UInt32}} {ONE_THREAD}
        """
        rows = database.rows(sql, parameters | {"limit": self.limit})
        return list(dict.fromkeys(tuple(row["labels"]) for row in rows))


@dataclass(frozen=True, slots=True)
class RequestTally:
    """Requests whose labels are not `named` are counted together, as OTHER."""

    scope: Scope
    named: list[Labels]

    def run(self, database: Database) -> Tally:
        requests, parameters = _requests(self.scope)
        label_set, sets, naming = _bounded(self.scope.dimension, self.named)
        columns = [
            *(
                f"countResample(0, {len(bounds) + 1}, 1)({_bucket(name)}) AS all_{name}"
                for name, bounds in _HISTOGRAMS.items()
            ),
            *(f"sum(toInt128({_in_range(value)})) AS all_{name}" for name, value in _SUMS.items()),
            *(
                f"argMaxResample(0, {len(REQUEST_BOUNDS) + 1}, 1)"
                f"({name}, start_ns, {_bucket('duration')}) AS newest_{name}"
                for name in ("trace_id", "start_ns", "duration_ms")
            ),
        ]
        sql = f"""
            SELECT {DAY} AS day, {label_set} AS label_set, span_failure, {", ".join(columns)}
            FROM {requests} GROUP BY day, label_set, span_failure {ONE_THREAD}
        """
        tally = Tally([])
        for row in database.rows(sql, parameters | naming):
            tally.counts.extend(_counts(row, sets[row["label_set"]]))
            tally.examples.extend(_examples(row, sets[row["label_set"]]))
        return tally


@dataclass(frozen=True, slots=True)
class FeedbackTally:
    """Requests that got each kind of feedback, by the day of the request."""

    scope: Scope
    named: list[Labels]

    def run(self, database: Database) -> Tally:
        requests, parameters = _requests(self.scope)
        label_set, sets, naming = _bounded(self.scope.dimension, self.named)
        sql = f"""
            SELECT day, label_set, kind, count() AS n
            FROM (SELECT trace_id, {DAY} AS day, {label_set} AS label_set FROM {requests}) AS asked
            {_WITH_FEEDBACK} GROUP BY day, label_set, kind {ONE_THREAD}
        """
        return Tally(
            [
                Count(row["day"], row["kind"], sets[row["label_set"]], "", 0, row["n"])
                for row in database.rows(sql, parameters | naming)
            ]
        )


def _requests(scope: Scope) -> tuple[str, dict[str, Any]]:
    view, parameters = request_view(Filters(feedback="any" if scope.feedback else None))
    conditions = [_READY, f"{DAY} IN {{days:Array(UInt32)}}"]
    if scope.dimension == "arm":
        view += " ARRAY JOIN mapKeys(arms) AS experiment, mapValues(arms) AS arm"
        conditions.append("arm != ''")
    parameters |= {"ready_ns": scope.ready_ns, "days": list(scope.days)}
    return f"{view} WHERE {' AND '.join(conditions)}", parameters


def _cut(dimension: Dimension) -> list[str]:
    return [f"leftUTF8({name}, {MAX_LABEL_CHARACTERS})" for name in LABEL_NAMES[dimension]]


def _bounded(dimension: Dimension, named: list[Labels]) -> tuple[str, list[Labels], dict[str, Any]]:
    """Return SQL for a request's place in a list of label sets, that list, and the parameters.

    An unnamed set keeps its first label, the service or experiment, if a named one has it too.
    """
    cut = _cut(dimension)
    rest = (OTHER,) * (len(cut) - 1)
    firsts = sorted({labels[0] for labels in named})
    sets = [(OTHER, *rest), *named, *((first, *rest) for first in firsts)]
    parts = ", ".join(f"labels[{n + 1}]" for n in range(len(cut)))
    known = f"arrayMap(labels -> cityHash64({parts}), {{named:Array(Array(String))}})"
    place = f"indexOf({known}, cityHash64({', '.join(cut)}))"
    first = f"indexOf({{firsts:Array(String)}}, {cut[0]})"
    sql = f"toUInt32(multiIf({place} > 0, {place}, {first} > 0, {len(named)} + {first}, 0))"
    return sql, sets, {"named": [list(labels) for labels in named], "firsts": firsts}


def _bucket(name: str) -> str:
    """The first bound that the time does not exceed; past the last bucket if it is not known."""
    bounds = _HISTOGRAMS[name]
    above = " + ".join(f"(assumeNotNull({name}_ms) > {bound * 1000:.0f})" for bound in bounds)
    return f"toUInt8(if({name}_ms IS NULL, {len(bounds) + 1}, {above}))"


def _in_range(value: str) -> str:
    """A sender's absurd number must not overflow the sum, which would stop all counting."""
    return f"if(({value}) BETWEEN 0 AND 1e19, round({value}), 0)"


def _counts(row: dict[str, Any], labels: Labels) -> Iterator[Count]:
    for measure in (*_HISTOGRAMS, *_SUMS):
        found = row[f"all_{measure}"]
        for bucket, value in enumerate(found if measure in _HISTOGRAMS else [found]):
            if value:
                yield Count(row["day"], measure, labels, row["span_failure"], bucket, value)


def _examples(row: dict[str, Any], labels: Labels) -> Iterator[Example]:
    newest = (row[f"newest_{name}"] for name in ("trace_id", "start_ns", "duration_ms"))
    for bucket, (trace_id, start_ns, duration_ms) in enumerate(zip(*newest, strict=True)):
        if row["all_duration"][bucket]:
            failed = bool(row["span_failure"])
            yield Example(labels, failed, bucket, trace_id.hex, start_ns, duration_ms)
