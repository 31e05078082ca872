"""Where the store is, how long it keeps spans, and what the user's own models cost."""

from pydantic import BaseModel, ConfigDict, Field


class Price(BaseModel):
    """US dollars for a million tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    input: float = Field(ge=0, description="Price of input tokens.")
    output: float = Field(0, ge=0, description="Price of output tokens.")
    cache_read: float | None = Field(
        None, ge=0, description="Price of input tokens read from a cache; else the input price."
    )
    cache_write: float | None = Field(
        None, ge=0, description="Price of input tokens written to a cache; else the input price."
    )


class StoreSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    url: str | None = Field(
        None,
        repr=False,
        description="A ClickHouse server, as `clickhouse://USER:PASSWORD@HOST:8123/DATABASE`, "
        "with `?cluster=NAME` for a cluster. Without it the store is a folder in MORPHTRACE_HOME.",
    )
    endpoint: str | None = Field(None, description="A morphtrace server for commands to ask.")
    token: str | None = Field(None, repr=False, description="The token for that server.")
    retention_days: int | None = Field(
        None,
        ge=1,
        le=36_500,
        description="Delete each UTC day of spans once all of it is this old. Unset keeps all.",
    )
    prices: dict[str, Price] = Field(
        default_factory=dict,
        description="Prices by model name, which take precedence over the built-in ones.",
    )
    lock_wait_seconds: float = Field(
        120, ge=0, description="How long a command waits for another one to free the local store."
    )
    trace_window_hours: int | None = Field(
        None,
        ge=1,
        le=876_000,
        description="For very large stores: look only this far back for the earlier spans of a "
        "trace. Feedback is joined at any age. Unset looks through everything.",
    )
