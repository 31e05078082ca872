"""The `[eval]` section."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, field_validator


class EvalSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    min: dict[str, FiniteFloat] = Field(
        default={}, description="The least that each of these metrics may be, or the build fails."
    )
    max: dict[str, FiniteFloat] = Field(
        default={}, description="The most that each may be, as for `latency_p95_ms`."
    )
    max_error_rate: float = Field(
        default=0.05, ge=0, le=0.5, description="With more failed calls, the run cannot be judged."
    )
    output_schema: str | dict[str, Any] | None = Field(
        default=None,
        description="A JSON Schema or `py:module:Model` that outputs must fit. If unset: the "
        "target's own. It is not sent to the model.",
    )
    accept_json: Literal["bare", "fenced", "embedded"] = Field(
        default="fenced",
        description="The loosest JSON that counts as parsed: alone, in a code fence, or in prose.",
    )
    class_field: str | None = Field(
        default=None,
        description="The field that `macro_f1` is of. If unset: `intent`, `label`, "
        "`category` or the first field that holds classes.",
    )
    labels: tuple[str, ...] = Field(
        default=(), description="Every label that a plain answer may be."
    )
    k: tuple[Annotated[int, Field(ge=1)], ...] = Field(
        default=(1, 3, 5, 10), min_length=1, description="The ranks for recall@K and ndcg@K."
    )
    min_grade: int = Field(
        default=1, ge=1, description="The least grade that is relevant for recall and MRR."
    )
    citations: bool = Field(
        default=True,
        description="Fail an answer with no citation mark, if its case has `must_cite` or is "
        "marked `answerable`.",
    )
    refusals: tuple[Annotated[str, Field(min_length=1)], ...] = Field(
        default=(), description="Your app's own words for a refusal, beside the usual ones."
    )
    scorers: tuple[str, ...] = Field(
        default=(), description="Your own scorers, each as `py:module:function`."
    )
    record: dict[str, str | float | int | bool] = Field(
        default={}, description="Facts to keep with the run, such as the chunk size or the index."
    )

    @field_validator("min", "max", "record", mode="before")
    @classmethod
    def _from_pairs(cls, given: Any) -> Any:
        """Take `NAME=VALUE` texts, as flags and variables give them."""
        if isinstance(given, Mapping):
            return dict(_dotted(given))
        if not isinstance(given, str | list | tuple):
            return given
        pairs = {}
        for text in given.split(",") if isinstance(given, str) else given:
            name, _, value = (part.strip() for part in str(text).partition("="))
            if not name or not value:
                raise ValueError(f'"{text}" is not NAME=VALUE, as in accuracy=0.9')
            pairs[name] = value
        return pairs


def _dotted(table: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """TOML reads `accuracy.intent = 0.9` as a table within a table."""
    pairs = []
    for name, value in table.items():
        if isinstance(value, Mapping):
            pairs += [(f"{name}.{inner}", each) for inner, each in _dotted(value)]
        else:
            pairs.append((name, value))
    return pairs
