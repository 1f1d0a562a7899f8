"""The body of `POST /v1/responses`."""

from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from hdflow_service.errors import shown
from hdflow_service.openai.fields import CommonFields, Function, JsonSchema, Lenient, ReasoningEffort
from hdflow_service.openai.request import MOST_TURNS
from hdflow_service.openai.responses.items import Item

_ECHOED = {
    *("background", "instructions", "max_output_tokens", "metadata", "model", "previous_response_id"),
    *("reasoning", "store", "temperature", "tools", "top_logprobs", "top_p"),
}


class FunctionTool(Function):
    type: Literal["function"]

    @model_validator(mode="before")
    @classmethod
    def _is_a_function(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and (kind := fields.get("type", "function")) != "function":
            raise ValueError(f"the tool {shown(kind)} is not supported, since a tool's type must be 'function'")
        return fields


class NamedFunction(Lenient):
    type: Literal["function"]
    name: str


class ToolChoice(Lenient):
    """One function by its `name`, or some of the `tools`."""

    type: Literal["function", "allowed_tools"]
    name: str = ""
    mode: Literal["auto", "required"] = "auto"
    tools: list[NamedFunction] = Field(default_factory=list, fail_fast=True)

    def echo(self) -> dict[str, Any]:
        return self.model_dump(exclude={"mode", "tools"} if self.type == "function" else {"name"})


class Format(JsonSchema):
    type: Literal["text", "json_object", "json_schema"] = "text"

    def echo(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_none=True) if self.type == "json_schema" else {"type": self.type}


class TextOptions(Lenient):
    format: Format = Field(default_factory=Format)


class Reasoning(Lenient):
    effort: ReasoningEffort | None = None
    summary: Literal["auto", "concise", "detailed"] | None = None
    """With any value, the thinking comes whole in the reasoning item's `summary`, and not in its `content`."""


def _as_items(items: object) -> object:
    return [{"role": "user", "content": items}] if isinstance(items, str) else items


Items = Annotated[
    list[Item],
    Field(max_length=MOST_TURNS, fail_fast=True),
    BeforeValidator(_as_items, json_schema_input_type=str | list[Item]),
]


class ResponseRequest(CommonFields):
    """OpenAI's request, with the fields of `/solve`. A null field counts as absent."""

    input: Items = Field(default_factory=list)
    """The problem, or a conversation whose last user message is the problem."""
    instructions: str | None = None
    """A system message for this response alone."""
    previous_response_id: str | None = None
    """A response whose input, files, documents and output come before `input`."""
    max_output_tokens: int | None = Field(None, ge=1)
    """The same as `max_tokens`."""
    reasoning: Reasoning = Field(default_factory=Reasoning)
    text: TextOptions = Field(default_factory=TextOptions)
    tools: list[FunctionTool] = Field(default_factory=list, fail_fast=True)
    """Functions that the response may call. The caller runs them."""
    tool_choice: ToolChoice | Literal["none", "auto", "required"] = "auto"
    include: list[str] = Field(default_factory=list, fail_fast=True)
    """Only `message.output_text.logprobs` adds anything, in mode `direct`."""
    store: bool = True
    """Whether it can be read and continued later."""

    @field_validator("tool_choice", mode="wrap")
    @classmethod
    def _is_a_known_choice(cls, choice: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """One fault, in place of one for each form that it might have had."""
        try:
            return validate(choice)
        except ValidationError:
            raise ValueError("must be 'none', 'auto', 'required', a function or allowed functions") from None

    def echo(self) -> dict[str, Any]:
        """The fields that a response repeats."""
        return self.model_dump(include=_ECHOED) | {
            "parallel_tool_calls": self.parallel_tool_calls is not False,
            "text": {"format": self.text.format.echo()},
            "tool_choice": self.tool_choice if isinstance(self.tool_choice, str) else self.tool_choice.echo(),
            "truncation": "disabled",
        }
