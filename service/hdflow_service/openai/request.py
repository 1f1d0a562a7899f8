"""The body of `POST /v1/chat/completions`. A request for a response is translated into one too."""

from typing import Any, Literal, Self

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, field_validator, model_validator

from hdflow_service.openai.fields import CommonFields, Function, JsonSchema, Lenient
from hdflow_service.openai.messages import Turn

MOST_TURNS = 10_000


class ResponseFormat(Lenient):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema | None = None

    @model_validator(mode="after")
    def _has_its_schema(self) -> Self:
        if self.type == "json_schema" and self.json_schema is None:
            raise ValueError("a format of this type must have json_schema")
        return self


class Tool(Lenient):
    type: Literal["function"]
    function: Function


class StreamOptions(Lenient):
    include_usage: bool = False
    """End with a chunk that has the usage and no choices."""


class ChatRequest(CommonFields):
    """OpenAI's request, with the fields of `/solve`. A null field counts as absent."""

    messages: list[Turn] = Field(min_length=1, max_length=MOST_TURNS, fail_fast=True)
    """The conversation. The last user message is the problem."""
    instructions: str | None = None
    """What a system message says. It replaces a preset's instructions, where a system message adds to them."""
    stream_options: StreamOptions = Field(default_factory=StreamOptions)
    n: int = Field(1, ge=1, le=128)
    """The number of choices. Each is a job with a budget of its own, and choice i takes `seed` + i."""
    max_completion_tokens: int | None = Field(None, ge=1)
    """The same as `max_tokens`."""
    response_format: ResponseFormat | None = None
    """The form of the reply."""
    tools: list[Tool] = Field(default_factory=list, fail_fast=True)
    """Functions that the reply may call. The caller runs them."""
    tool_choice: Any = Field(None, examples=["auto"])
    logprobs: bool = False
    """For mode `direct` only."""
    store: bool = True
    """If false, neither a preset that learns nor the archive keeps the request."""

    @field_validator("metadata", mode="wrap")
    @classmethod
    def _ignored_unless_it_fits(cls, metadata: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """Proxies and front ends send objects of their own under this name."""
        try:
            return validate(metadata)
        except ValidationError:
            return {}
