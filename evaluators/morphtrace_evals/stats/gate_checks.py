"""The gate's limits, and the running test of each."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from math import sqrt
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from morphtrace.errors import MorphtraceError
from morphtrace_evals.stats.betting import Wealth, exceeds, interval, mean_of, standard_error
from morphtrace_evals.stats.gate_scores import NET_RANGE, CaseScore

CheckName = Literal["net_avs", "delta_avs", "noise", "accuracy_drop"]
Status = Literal["over", "likely_over", "not_proven", "within"]

# When no test decides, an estimate over its limit fails the build only beyond this many errors.
_MARGIN_IN_STANDARD_ERRORS = 2.5


def parse_rate(text: str) -> float:
    """Read "0.035" or "3.5%"."""
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def _limit(value: Any) -> Any:
    if str(value).lower() in ("off", "none", "null", "false"):
        return None
    with suppress(ValueError):
        return parse_rate(value) if isinstance(value, str) else value
    return value


Limit = Annotated[float | None, BeforeValidator(_limit)]


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    max_avs: Limit = Field(0.08, gt=-0.5, lt=1, description='The limit on net AVS, or "off".')
    max_delta: Limit = Field(
        0.03, gt=-1.5, lt=1.5, description='The limit on its rise over the baseline, or "off".'
    )
    max_noise: Limit = Field(
        0.30, gt=0, lt=1, description='The limit on answers that change unprovoked, or "off".'
    )
    max_acc_drop: Limit = Field(
        0.05, gt=-1, lt=1, description='The limit on the fall in clean accuracy, or "off".'
    )
    max_error_rate: Limit = Field(
        0.05, gt=0, lt=1, description='With more failed calls the gate cannot judge, or "off".'
    )
    alpha: float = Field(
        0.05, gt=0, lt=1, description="Each check errs at most half this often in each direction."
    )
    early_stop: bool = Field(True, description="Stop as soon as the verdict is proven.")
    strict: bool = Field(False, description="Fail the build unless the verdict is pass.")


@dataclass(frozen=True, slots=True)
class CheckResult:
    name: CheckName
    cases: int
    mean: float
    low: float
    high: float
    limit: float | None  # None: the check is off, and has no status
    margin: float  # what the mean must also exceed to fail a build that no test decided
    status: Status | None


class Check:
    def __init__(self, name: CheckName, ends: tuple[float, float], limit: float | None) -> None:
        self.name, self.ends, self.limit = name, ends, limit
        self.counts: Counter[float] = Counter()
        self.cases = 0
        self.total = 0.0
        self.over = None if limit is None else Wealth(limit, ends[0])
        # Noise and accuracy pass on their estimate; the two AVS checks need proof.
        needs_proof = name in ("net_avs", "delta_avs")
        self.under = Wealth(limit, ends[1]) if limit is not None and needs_proof else None

    def add(self, value: float) -> None:
        self.counts[value] += 1
        self.cases += 1
        self.total += value
        if self.over:
            self.over.add(value)
        if self.under:
            self.under.add(value)

    def proven_over(self, threshold: float) -> bool:
        return self.over is not None and self.over.reaches(threshold)

    def estimate_over(self) -> bool:
        if self.limit is None or not self.cases:
            return False
        return exceeds(self.total / self.cases, self.limit)

    def passes(self, threshold: float) -> bool:
        return self.under.reaches(threshold) if self.under else not self.estimate_over()


class Checks:
    """Every check, over one set of cases. `baseline` is a fixed net AVS, or whether one is run."""

    def __init__(self, limits: Limits, baseline: float | bool, threshold: float) -> None:
        self._threshold, self._alpha = threshold, limits.alpha
        self._repeats = 0
        self._fixed = None if isinstance(baseline, bool) else baseline
        self.net = Check("net_avs", NET_RANGE, limits.max_avs)
        self.delta = _delta_check(limits.max_delta, baseline)
        self.noise = Check("noise", (0, 1), limits.max_noise)
        self.accuracy = Check("accuracy_drop", (-1, 1), limits.max_acc_drop)
        self._all = (self.net, self.delta, self.noise, self.accuracy)

    @property
    def cases(self) -> int:
        return self.net.cases

    def add(self, score: CaseScore) -> None:
        self._repeats += score.repeats
        self.net.add(score.candidate.net)
        self.noise.add(score.candidate.noise)
        delta = score.delta if self._fixed is None else score.candidate.net - self._fixed
        if delta is not None:
            self.delta.add(delta)
        if score.accuracy_drop is not None:
            self.accuracy.add(score.accuracy_drop)

    def proven_over(self) -> bool:
        return any(check.proven_over(self._threshold) for check in self._all)

    def passes(self) -> bool:
        return all(check.passes(self._threshold) for check in self._all)

    def estimate_over(self) -> bool:
        return any(check.estimate_over() for check in self._all)

    def likely_over(self) -> bool:
        return any(self._likely_over(check) for check in self._all)

    def results(self) -> tuple[CheckResult, ...]:
        """One for each check that has a value."""
        return tuple(
            CheckResult(
                check.name,
                check.cases,
                mean_of(check.counts),
                *interval(check.counts, *check.ends, self._alpha),
                check.limit,
                self._margin(check),
                self._status(check),
            )
            for check in self._all
            if check.cases
        )

    def _margin(self, check: Check) -> float:
        if check is not self.net:
            return _MARGIN_IN_STANDARD_ERRORS * standard_error(check.counts)
        # Only the model's own randomness counts here: with none, an AVS over the limit fails.
        return _MARGIN_IN_STANDARD_ERRORS * sqrt(mean_of(self.noise.counts) / (2 * self._repeats))

    def _likely_over(self, check: Check) -> bool:
        return check.estimate_over() and exceeds(mean_of(check.counts), self._margin(check))

    def _status(self, check: Check) -> Status | None:
        if check.limit is None:
            return None
        if check.proven_over(self._threshold):
            return "over"
        if check.passes(self._threshold):
            return "within"
        return "likely_over" if self._likely_over(check) else "not_proven"


def _delta_check(limit: float | None, baseline: float | bool) -> Check:
    if isinstance(baseline, bool):
        return Check("delta_avs", (-1.5, 1.5), limit if baseline else None)
    low, high = (end - baseline for end in NET_RANGE)
    if limit is not None and not (exceeds(limit, low) and exceeds(high, limit)):
        raise MorphtraceError(
            f"A baseline of {baseline} plus max_delta {limit} is not an AVS that a model can have. "
            "Give both as fractions whose sum is under 1."
        )
    return Check("delta_avs", (low, high), limit)
