"""What an eval run found. Its fields are the keys of `eval --json`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import orjson
from pydantic import TypeAdapter

from morphtrace_evals.stats.classes import Classification

Cause = Literal["format", "prompt_or_model", "retrieval", "data", "infrastructure"]
Verdict = Literal["pass", "fail", "inconclusive"]

EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "inconclusive": 3}
CAUSE_TITLES: dict[Cause, str] = {
    "format": "format",
    "prompt_or_model": "prompt or model",
    "retrieval": "retrieval",
    "data": "data",
    "infrastructure": "infrastructure",
}


@dataclass(frozen=True, slots=True)
class ScoredCase:
    id: str
    input: str
    fingerprint: str  # of what is asked and expected, so that an edited case is never paired
    passed: bool | None  # None: the case has nothing to judge it by
    scores: dict[str, float]  # its part in each metric that applies to it
    expected: Any = None
    output: str | None = None
    parsed: Any = None
    chunks: tuple[str, ...] | None = None  # the first ids of the final context
    failure: str | None = None  # the failure's type
    cause: Cause | None = None
    evidence: str | None = None
    latency_ms: float | None = None
    trace_id: str | None = None

    @staticmethod
    def from_dict(values: Mapping[str, Any]) -> "ScoredCase":
        return _case_reader().validate_python(values)


@dataclass(frozen=True, slots=True)
class Threshold:
    metric: str
    bound: Literal["min", "max"]
    limit: float
    value: float | None
    met: bool | None  # None: the metric was not measured


@dataclass(frozen=True, slots=True)
class EvalResult:
    verdict: Verdict
    exit_code: int
    reasons: tuple[str, ...]
    warnings: tuple[str, ...]

    cases: int
    errors: int  # cases whose call, judge or scorer failed
    failures: int  # cases that did not pass, the errors among them
    failures_file: str | None
    causes: dict[Cause, int]

    metrics: dict[str, float | None]
    intervals: dict[str, tuple[float, float]]  # 95%, for each rate
    counts: dict[str, int]  # the cases behind each rate
    thresholds: tuple[Threshold, ...]
    json_forms: dict[str, int]  # bare, fenced, embedded, broken, absent or invalid
    classes: dict[str, Classification]  # by field; a plain label is "label"

    run_id: str
    suite: str
    target: str
    source: str
    config: dict[str, Any]
    finished_at: float  # Unix seconds
    items: tuple[ScoredCase, ...] = ()

    def to_json(self) -> bytes:
        return orjson.dumps(self, option=orjson.OPT_INDENT_2)

    @staticmethod
    def from_dict(values: Mapping[str, Any]) -> "EvalResult":
        """Read `--json` output, a run file's result or a stored run's, with or without items."""
        return _reader().validate_python(values)


@cache
def _reader() -> TypeAdapter[EvalResult]:
    return TypeAdapter(EvalResult)


@cache
def _case_reader() -> TypeAdapter[ScoredCase]:
    return TypeAdapter(ScoredCase)
