"""What a gate run found. Its fields are the keys of `gate --json`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import orjson
from pydantic import TypeAdapter

from morphtrace_evals.stats.gate_checks import CheckName, CheckResult
from morphtrace_evals.stats.gate_decision import Cause, Verdict


@dataclass(frozen=True, slots=True)
class Consistency:
    """The share of an operator's variants that kept the answer, averaged over cases."""

    variants: int
    cases: int
    consistency: float | None
    abstained: int  # the times it was tried and had nothing safe to offer


@dataclass(frozen=True, slots=True)
class OperatorResult(Consistency):
    interval: tuple[float, float] | None
    languages: dict[str, Consistency]


@dataclass(frozen=True, slots=True)
class SideResult:
    """The candidate or the baseline. A baseline given as a number has only `net_avs`."""

    name: str
    cases: int = 0
    avs: float | None = None
    avs_interval: tuple[float, float] | None = None
    net_avs: float | None = None
    noise: float | None = None
    clean_accuracy: float | None = None
    operators: dict[str, OperatorResult] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class GroupResult:
    field: str
    value: str
    cases: int
    blocked: bool
    checks: tuple[CheckResult, ...]


@dataclass(frozen=True, slots=True)
class FragileCase:
    id: str
    operator: str
    input: str
    variant: str
    clean_output: str
    variant_output: str
    language: str
    shrunk: bool  # a smaller edit than the one first dealt also flips it
    trace_id: str | None  # of the request that the case came from
    variant_trace_id: str | None  # of the call that flipped


@dataclass(frozen=True, slots=True)
class ExtraCalls:
    """Calls that did not enter the verdict."""

    in_flight: int = 0  # sent for cases beyond the stop
    shrinking: int = 0  # to confirm and shrink fragile cases
    helpers: int = 0  # to a judge or a paraphraser


@dataclass(frozen=True, slots=True, kw_only=True)
class GateResult:
    verdict: Verdict
    exit_code: int
    cause: Cause
    reasons: tuple[str, ...]
    warnings: tuple[str, ...]
    candidate: SideResult
    baseline: SideResult | None
    delta_avs: float | None
    checks: tuple[CheckResult, ...]
    groups: tuple[GroupResult, ...]
    plain_rule_blocks: bool | None  # the limits applied to raw AVS, for information only

    cases: int  # that entered the verdict
    suite_cases: int
    skipped_cases: int  # no operator applied
    unpaired_cases: int  # missing from a saved baseline
    flipped_cases: int  # of which `fragile` lists those that were confirmed
    untried_cases: int = 0  # flipped, but the calls to repeat them ran out or failed
    repeats: int
    no_ops: int
    stopped_early: bool
    calls: int
    errors: int
    calls_saved: int  # by the early stop, estimated from the cases that ran
    extra_calls: ExtraCalls

    run_id: str
    suite: str
    source: str
    prompt_version: str | None  # if every case was traced under the same one
    seed: int
    alpha: float
    comparator: str | None
    finished_at: float  # Unix seconds
    fragile: tuple[FragileCase, ...] = ()

    def check(self, name: CheckName) -> CheckResult | None:
        return next((check for check in self.checks if check.name == name), None)

    def to_json(self) -> bytes:
        return orjson.dumps(self, option=orjson.OPT_INDENT_2)

    @staticmethod
    def from_dict(values: Mapping[str, Any]) -> "GateResult":
        """Read `--json` output, a run file's result or a stored run's, with or without items."""
        return _reader().validate_python(values)


@cache
def _reader() -> TypeAdapter[GateResult]:
    return TypeAdapter(GateResult)
