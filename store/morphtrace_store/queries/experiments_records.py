"""What the experiment queries take and give."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Final, Literal

from morphtrace_store.records import Filters

ArmField = Literal["prompt_version", "model"]
Unit = Literal["user", "conversation", "request"]

PERCENTILES: Final = {"latency_p50_ms": 0.5, "latency_p95_ms": 0.95, "latency_p99_ms": 0.99}
BINS_PER_DECADE: Final = 20
RANK_SLACK: Final = 1e-9  # keeps a product that is whole but for rounding from moving up a rank


@dataclass(frozen=True, slots=True)
class Population:
    """Which requests are compared, what names their arm, and what was randomised."""

    experiment: str | None = None
    by: str | None = None  # an ArmField, or else the name of any span's attribute
    unit: Unit = "user"
    filters: Filters = field(default_factory=Filters)


@dataclass(frozen=True, slots=True)
class Period:
    """From `since`, inclusive, to `until`, exclusive."""

    since: datetime | None = None
    until: datetime | None = None


@dataclass(frozen=True, slots=True)
class UserSums:
    """Sums over users of y, a user's total of some value, and n, the requests that had one."""

    users: float = 0
    y: float = 0
    n: float = 0
    yy: float = 0
    nn: float = 0
    yn: float = 0

    def __add__(self, other: "UserSums") -> "UserSums":
        return UserSums(*(a + b for a, b in zip(self._all(), other._all(), strict=True)))

    def __mul__(self, factor: float) -> "UserSums":
        """Return the sums of `factor` times as many users like these."""
        return UserSums(*(total * factor for total in self._all()))

    def _all(self) -> tuple[float, ...]:
        return self.users, self.y, self.n, self.yy, self.nn, self.yn


@dataclass(frozen=True, slots=True)
class Percentile:
    value: float
    below: UserSums  # of the requests that took at most `value`


@dataclass(frozen=True, slots=True)
class ArmSums:
    """One arm in one period: either its counted requests or those that were left out.

    A request is left out if it has no user, or if its user was ever seen in another arm.
    """

    period: int
    arm: str
    counted: bool
    users: int
    requests: int
    anonymous_requests: int
    requests_with_feedback: int
    first: datetime
    last: datetime
    means: dict[str, UserSums]
    percentiles: dict[str, Percentile]
    failures: dict[str, int]


@dataclass(frozen=True, slots=True)
class Ranks:
    """Places among the sorted latencies of an arm's counted requests, from 1."""

    period: int
    arm: str
    ranks: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Shares:
    """The weights that `assign` recorded, as JSON, and when they were last used."""

    weights: str
    last: datetime


@dataclass(frozen=True, slots=True)
class StepValue:
    """How many of an arm's users met one value of one field at one step."""

    arm: str
    kind: str
    step_name: str  # a prompt's name or a data source
    field: str
    value: str  # empty if unset
    users: int


@dataclass(frozen=True, slots=True)
class Setup:
    shares: list[Shares]
    steps: list[StepValue]


@dataclass(frozen=True, slots=True)
class LatencyBin:
    arm: str
    counted: bool
    index: int  # the bin ends at 10 ** (index / BINS_PER_DECADE) ms
    requests: int


@dataclass(frozen=True, slots=True)
class ExperimentRecord:
    name: str
    arms: list[str]
    users: int
    requests: int
    first: datetime
    last: datetime
