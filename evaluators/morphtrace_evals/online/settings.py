"""The `[ab]` section."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from morphtrace_store.queries.experiments_records import Unit

Variable = Literal[
    "model", "prompt_version", "temperature", "top_p", "max_tokens", "top_k", "reranker"
]


class ExperimentPlan(BaseModel):
    """One `[ab.experiments.NAME]` table."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    control: str | None = Field(default=None, description="The arm that the others are held to.")
    shares: dict[str, Annotated[float, Field(gt=0)]] = Field(
        default={}, description="Planned weight of each arm, for a flag that records none."
    )
    unit: Unit = Field(
        default="user", description="What was randomised: `user`, `conversation` or `request`."
    )


class AbSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    alpha: float = Field(
        default=0.05,
        gt=0,
        lt=1,
        description="Chance that an interval ever misses the truth. Fix it before the start.",
    )
    n_star: int = Field(
        default=5000,
        ge=1,
        description="Users at which the intervals are tightest. Fix it before the start.",
    )
    min_users: int = Field(
        default=30, ge=2, description="Users that each arm needs before an interval is drawn."
    )
    cycle_days: float = Field(
        default=7, ge=0, description="Days that each arm must run before any verdict but harm."
    )
    success_tolerance: float = Field(
        default=0.01, gt=0, lt=1, description="A change in success rate too small to matter."
    )
    latency_tolerance: float = Field(
        default=0.10, ge=0, description="Allowed rise in P95 latency, as a share of control's."
    )
    cost_tolerance: float = Field(
        default=0.10, ge=0, description="Allowed rise in cost a request, as a share of control's."
    )
    complaint_tolerance: float = Field(
        default=0.005, gt=0, lt=1, description="Allowed rise in complaint rate."
    )
    rollback_tolerance: float = Field(
        default=0.005, gt=0, lt=1, description="Allowed rise in rollback rate."
    )
    ignore_fields: tuple[Variable, ...] = Field(
        default=(), description="Fields that may differ between arms without confounding them."
    )
    experiments: dict[str, ExperimentPlan] = Field(
        default={}, description="Control arm, planned shares and unit, by experiment name."
    )
