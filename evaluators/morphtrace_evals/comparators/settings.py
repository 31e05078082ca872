"""The `[compare]` settings."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

NAMES = ("auto", "label", "number", "json", "tool_call", "text", "judge")
DEFAULT_EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_ENTAILMENT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"


class CompareSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    comparator: str = Field(
        "auto", description=f"How answers are compared: {', '.join(NAMES)} or py:module:function."
    )
    tolerance: float = Field(
        0.0, ge=0, lt=1, description="Numbers this close, as a share of the larger, are the same."
    )
    ignore_fields: tuple[str, ...] = Field(
        (), description="JSON fields and tool arguments that are not compared, by name or path."
    )
    exact_fields: tuple[str, ...] = Field(
        (), description="Fields that are always compared, and never as free text."
    )
    text_fields: tuple[str, ...] = Field(
        ("query",), description="Fields that are compared as free text, however short."
    )
    similarity: float = Field(
        0.55, gt=0, le=1, description="Free texts whose meaning scores under this differ."
    )
    embedding_model: str = Field(
        DEFAULT_EMBEDDING_MODEL,
        description="A model on the Hugging Face hub, a folder, or a model at `embedding_url`.",
    )
    embedding_url: str | None = Field(
        None, description="The base URL of an OpenAI-compatible embeddings endpoint."
    )
    embedding_key_env: str | None = Field(
        None, description="The environment variable that holds that endpoint's API key."
    )
    entailment_model: str | None = Field(
        None,
        description='A model on the hub or in a folder that reads both texts; "" for none. '
        f"If unset: {DEFAULT_ENTAILMENT_MODEL} with the default `embedding_model`, else none.",
    )
    judge: str | None = Field(
        None, description="The target that `judge` asks. Turns `auto` into `judge`."
    )

    @property
    def chosen_entailment_model(self) -> str:
        if self.entailment_model is not None:
            return self.entailment_model
        # Whoever brings their own embeddings may have no way to the hub.
        own = self.embedding_url or self.embedding_model != DEFAULT_EMBEDDING_MODEL
        return "" if own else DEFAULT_ENTAILMENT_MODEL

    @field_validator("comparator")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name.startswith("py:"):
            return name
        if (known := name.lower().replace("-", "_")) not in NAMES:
            raise ValueError(f'"{name}" is not one of {", ".join(NAMES)} or py:module:function')
        return known

    @model_validator(mode="before")
    @classmethod
    def _uses_its_judge(cls, given: Any) -> Any:
        is_idle = isinstance(given, dict) and str(given.get("comparator", "auto")).lower() == "auto"
        return given | {"comparator": "judge"} if is_idle and given.get("judge") else given

    @model_validator(mode="after")
    def _is_complete(self) -> "CompareSettings":
        if self.comparator == "judge" and not self.judge:
            raise ValueError('the judge comparator needs a model, as in judge = "openai:MODEL"')
        if self.embedding_url and "embedding_model" not in self.model_fields_set:
            raise ValueError("embedding_url needs embedding_model, the endpoint's own model")
        return self
