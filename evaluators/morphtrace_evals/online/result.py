"""What `ab` finds. Anything not measured, undefined or unbounded is None."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from morphtrace_evals.online.metrics import Role
from morphtrace_store.queries.experiments_records import Period, Unit

Decision = Literal["ship", "keep_running", "no_difference", "roll_back", "invalid"]
Rule = Literal[
    "invalid",
    "insufficient data",
    "harm",
    "confounded",
    "wait for cycle",
    "ship",
    "no meaningful difference",
    "keep running",
]


@dataclass(frozen=True, slots=True)
class Arm:
    """One arm's figures. Stage times, tokens and cost are means over the requests that had them."""

    users: int = 0
    requests: int = 0
    comparable: bool = False  # if not, the figures are of requests that the comparison leaves out
    success_rate: float | None = None
    latency_mean_ms: float | None = None
    latency_p50_ms: float | None = None
    latency_p95_ms: float | None = None
    latency_p99_ms: float | None = None
    retrieval_ms: float | None = None
    rerank_ms: float | None = None
    generation_ms: float | None = None
    input_tokens: float | None = None
    output_tokens: float | None = None
    cost_per_request: float | None = None
    complaint_rate: float | None = None
    rollback_rate: float | None = None
    failures: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Difference:
    """Treatment minus control on one metric, with an interval that is safe to watch."""

    role: Role
    control: float | None
    treatment: float | None
    difference: float | None = None
    relative: float | None = None
    low: float | None = None
    high: float | None = None
    tolerance: float | None = None
    significant: bool | None = None  # whether the interval leaves out zero
    note: str | None = None  # why something above is None


@dataclass(frozen=True, slots=True)
class Traffic:
    """What a verdict still needs if the estimates hold; None where no bound is in sight."""

    users: int | None
    requests: int | None
    days: float | None


@dataclass(frozen=True, slots=True)
class Verdict:
    decision: Decision
    rule: Rule
    reasons: list[str]


@dataclass(frozen=True, slots=True)
class Comparison:
    """One treatment arm against control."""

    arm: str
    control: str
    decision: Decision | None
    rule: Rule | None
    reasons: list[str]
    changed: dict[str, str] | None  # each field that differs, and how; None: no steps to compare
    metrics: dict[str, Difference]  # over the window
    decided_on: dict[str, Difference] | None  # where the decision covers another period
    needed: Traffic | None


@dataclass(frozen=True, slots=True)
class Validity:
    """Whether the arms can be compared at all, over the period that the decision covers."""

    users: dict[str, int]  # by first exposure
    planned_shares: dict[str, float] | None
    ratio_log_evidence: float | None
    ratio_alarm: bool | None  # None: not checked
    users_in_two_arms: int
    requests: int
    requests_without_user: int
    faults: list[str]


@dataclass(frozen=True, slots=True)
class Look:
    """The differences as they stood at one time, by treatment arm and metric."""

    time: datetime
    differences: dict[str, dict[str, Difference]]


@dataclass(frozen=True, slots=True)
class LatencyDistribution:
    up_to_ms: list[float]
    requests: dict[str, list[int]]  # by arm, a count for each bin


@dataclass(frozen=True, slots=True)
class AbResult:
    experiment: str | None
    by: str | None
    observational: bool
    unit: Unit
    control: str
    alpha: float
    decision: Decision | None  # None: a filtered view, which carries no verdict
    reasons: list[str]
    warnings: list[str]
    first: datetime  # the first and last request that the decision covers
    last: datetime
    window: Period
    arms: dict[str, Arm]
    comparisons: list[Comparison]
    validity: Validity
    looks: list[Look] | None = None
    latency_distribution: LatencyDistribution | None = None

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.experiment, self.by and f"by {self.by}")))
