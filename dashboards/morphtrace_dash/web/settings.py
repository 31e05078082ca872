"""The `[web]` section."""

from pydantic import BaseModel, ConfigDict, Field


class WebSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    targets: tuple[str, ...] = Field(
        default=(),
        description='The models that "Test this request" may call: `openai:MODEL`, `recorded`, '
        "or a model in `[targets]`. With none, the pages call no model.",
    )
    variants: int = Field(
        default=12, ge=1, le=100, description="The most variants that one such test sends."
    )
