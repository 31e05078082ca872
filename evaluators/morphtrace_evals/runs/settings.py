"""The `[run]` section: how `gate` and `eval` call their targets."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class RunSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    concurrency: int = Field(
        default=8, ge=1, le=1024, description="Calls at once. A 429 lowers it for a while."
    )
    timeout: float = Field(
        default=60, gt=0, le=86_400, description="Seconds for one try at a call."
    )
    retries: int = Field(
        default=2,
        ge=0,
        le=20,
        description="More tries after a timeout, a lost connection or a 5xx.",
    )
    max_calls: int | None = Field(
        default=None, ge=1, description="The most calls to pay for, retries included."
    )
    cache: bool = Field(
        default=False, description="Reuse the answers of earlier runs that also had it on."
    )
    resume: bool = Field(default=False, description="Keep the finished calls of the last such run.")
    seed: int = Field(
        default=0,
        ge=-(2**63),
        lt=2**63,
        description="Decides the variants, the order and any sample.",
    )
    dry_run: bool = Field(
        default=False, description="Count the calls and their cost, and make none."
    )
    whole_app: bool = Field(
        default=False, description="Allow traced requests to be replayed into a `py:` or HTTP app."
    )
    suite: str | None = Field(
        default=None,
        description="The run's name in history and metrics. If unset: the case file's.",
    )
    source: Literal["ci", "scheduled"] = Field(
        default="ci", description="What started the run. Only scheduled runs raise alerts."
    )
    progress: bool = Field(default=True, description="Show progress on standard error.")

    def suite_or(self, default: str) -> str:
        """A file's name or an argument need not be UTF-8, but what is recorded must be."""
        return (self.suite or default).encode(errors="replace").decode()
