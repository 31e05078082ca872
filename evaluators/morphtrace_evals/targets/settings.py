"""One `[targets.NAME]` table of the settings file."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

_MODEL_ONLY = (
    "model",
    "base_url",
    "system",
    "prompt_file",
    "template",
    "examples",
    "history",
    "parameters",
    "extra_body",
    "omit",
    "send_schema",
)


class Example(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    user: str = Field(description="What the user says.")
    assistant: str = Field(description="What the model should answer.")


class TargetSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    model: str | None = Field(
        default=None, description="The model. If unset: the traced one, else `OPENAI_MODEL`."
    )
    base_url: str | None = Field(
        default=None, description="An OpenAI-compatible server. If unset: `OPENAI_BASE_URL`."
    )
    api_key_env: str | None = Field(
        default=None,
        pattern=r"^[A-Za-z_][A-Za-z0-9_]*$",
        description="The name of the variable that holds the key. `OPENAI_API_KEY` is used "
        "unasked only for the server that `OPENAI_BASE_URL` names.",
    )
    headers: dict[str, str] = Field(
        default={}, description="More headers. `${NAME}` reads a variable."
    )
    system: str | None = Field(
        default=None, description="A system prompt, which replaces a traced one."
    )
    prompt_file: str | None = Field(
        default=None, description="A file with the system prompt, relative to the settings file."
    )
    prompt_version: str | None = Field(
        default=None, description="Recorded with the run and its spans."
    )
    template: str | None = Field(
        default=None, description="The user's message, with `{input}` where the user's words go."
    )
    examples: tuple[Example, ...] = Field(
        default=(), description="Turns that follow the system prompt."
    )
    history: bool = Field(
        default=True, description="Keep a traced request's turns before the user's message."
    )
    parameters: dict[str, Any] = Field(
        default={},
        description="Request parameters, such as `temperature`. Only those given are sent.",
    )
    extra_body: dict[str, Any] = Field(
        default={}, description="A server's own fields, such as `grammar`."
    )
    omit: tuple[str, ...] = Field(
        default=(), description="Traced parameters that are not to be sent."
    )
    output_schema: str | dict[str, Any] | None = Field(
        default=None, description="A JSON Schema (a table or a file), or `py:module:PydanticModel`."
    )
    send_schema: bool = Field(
        default=True, description="Send the output schema as `response_format`."
    )
    function: str | None = Field(default=None, description="A Python app, as `module:function`.")
    url: str | None = Field(
        default=None, description="An app's own endpoint, which takes a JSON POST."
    )
    body: dict[str, Any] = Field(
        default={"input": "{input}"},
        description="What is posted to `url`; `{input}` is the user's words.",
    )
    answer_path: str | None = Field(
        default=None,
        description="Where the app's reply holds the answer, such as `data.0.text`; "
        '"" for a retriever.',
    )
    chunks_path: str | None = Field(
        default=None, description="Where the app's reply holds its chunks."
    )
    arms: dict[str, str] = Field(
        default={}, description="The arm that `morphtrace.assign` gives the app, by experiment."
    )

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> "TargetSettings":
        if self.function and self.url:
            raise ValueError("give either function or url")
        if self.system is not None and self.prompt_file:
            raise ValueError("give either system or prompt_file")
        if self.template is not None and "{input}" not in self.template:
            raise ValueError("template has no {input}, so no variant would reach the model")
        if "{input}" not in str(self.body):
            raise ValueError("body has no {input}, so no variant would reach the app")
        if {"messages", "model"} & {*self.parameters, *self.extra_body, *self.omit}:
            raise ValueError("model and messages are not parameters")
        app_only = ("body", "answer_path", "chunks_path")
        foreign: tuple[str, ...]
        if self.function:
            kind, foreign = "function", (*_MODEL_ONLY, *app_only, "headers", "api_key_env")
        elif self.url:
            kind, foreign = "url (a model server is a base_url)", _MODEL_ONLY
        else:
            kind, foreign = "a model", (*app_only, "arms")
        if unused := sorted(self.model_fields_set.intersection(foreign)):
            raise ValueError(f"{unused[0]} does not go with {kind}")
        return self
