"""What an address or a form may hold. The filters have the names of the commands' options."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from morphtrace.redaction import Redactor
from morphtrace.schema import Failure, FeedbackKind
from morphtrace_store.filtering import read_filters
from morphtrace_store.records import Filters

Name = Annotated[str, StringConstraints(max_length=1000)]
Id = Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{32}$", to_lower=True)]


class Given(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, values: Any) -> Any:
        """A form sends the fields that were left empty too."""
        if not isinstance(values, dict):
            return values
        return {name: value for name, value in values.items() if value != ""}


class Window(Given):
    since: Name | None = Field(None, description="30m, 12h, 7d, 2w, or a date or time (UTC).")
    until: Name | None = Field(None, description="Before this time.")

    def filters(self, redactor: Redactor) -> Filters:
        given = self.model_dump(include=set(Filters.__dataclass_fields__), exclude_none=True)
        return read_filters(given, redactor.user)


class Selection(Window):
    service: Name | None = None
    model: Name | None = None
    prompt_name: Name | None = None
    prompt_version: Name | None = None
    failure: Literal["any", Failure] | None = None
    feedback: Literal["any", FeedbackKind] | None = None
    user: Name | None = Field(None, description="A user's id or pseudonym.")
    experiment: Name | None = None
    arm: Name | None = None
    min_duration_ms: float | None = Field(None, ge=0)
    search: Annotated[str, StringConstraints(max_length=200)] | None = Field(
        None, description="Text in any span, in either letter case."
    )
    run_id: Id | None = Field(None, description="A run's calls, in place of real traffic.")


class PageOfSelection(Selection):
    after: Name | None = Field(None, description="The `next` of the page before.")
    size: int = Field(50, ge=1, le=1000)


class RunSelection(Given):
    suite: Name | None = None
    target: Name | None = None
    source: Name | None = Field(None, description="`ci` or `scheduled`.")
    limit: int = Field(100, ge=1, le=10_000)


class PageOfItems(Given):
    group: Name | None = Field(None, description="An operator, or a cause of failure.")
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(25, ge=1, le=1000)
