"""The `[metrics]` settings."""

from pydantic import BaseModel, ConfigDict, Field


class MetricsSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    from_store: bool = Field(
        default=True,
        description="Export the traffic, A/B and run series. Of several servers on one store, "
        "leave it on for one; the others then export only their own health.",
    )
    max_label_sets: int = Field(
        default=100,
        ge=1,
        le=1000,
        description="Combinations of service, model and prompt version, and of experiment and "
        "arm, that get series of their own. The rest are counted as `__other__`.",
    )
    max_experiments: int = Field(
        default=20, ge=1, description="How many of the last active experiments get A/B gauges."
    )
    max_runs: int = Field(
        default=100,
        ge=1,
        le=1000,
        description="How many combinations of suite, target and source get run gauges: "
        "scheduled ones first, then the newest.",
    )
    root_wait_seconds: float = Field(
        default=600,
        ge=0,
        description="Count a trace whose request or root span has not arrived once it is this old.",
    )
    refresh_share: float = Field(
        default=0.1,
        gt=0,
        le=1,
        description="The share of time that refreshing the series may take in the long run, on a "
        "large or a busy store.",
    )
