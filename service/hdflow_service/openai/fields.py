"""The fields that a chat completion and a response have in common."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue

from hdflow.files import Files
from hdflow.material import Documents, Labels
from hdflow.request import Effort, Input, Metadata, Mode, Options, ThinkingChoice
from hdflow.settings.presets import DEFAULT_MODEL

NEAREST_EFFORT = {"none": "low", "minimal": "low", "xhigh": "high", "max": "high"}
_THINKING_TYPES = {"enabled": "on", "disabled": "off", "adaptive": "auto"}


def _folded(effort: object) -> object:
    return effort.strip().lower() if isinstance(effort, str) else effort


def _as_list(stop: object) -> object:
    return [stop] if isinstance(stop, str) else stop


def _as_choice(thinking: object) -> object:
    """Other services have a field of this name, which is a switch or has a `type`."""
    match thinking:
        case bool():
            return "on" if thinking else "off"
        case {"type": str(kind)}:
            return _THINKING_TYPES.get(kind, kind)
    return thinking


ReasoningEffort = Annotated[
    Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"], BeforeValidator(_folded)
]
Stops = Annotated[list[str], Field(max_length=4), BeforeValidator(_as_list, json_schema_input_type=str | list[str])]


class Lenient(Input):
    """Clients add fields of their own, and send back those of our replies."""

    model_config = ConfigDict(extra="ignore")


class Function(Lenient):
    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None
    strict: bool | None = None


class JsonSchema(Lenient):
    name: str = "reply"
    description: str | None = None
    definition: dict[str, Any] = Field(default_factory=lambda: {"type": "object"}, alias="schema")
    strict: bool | None = None


class CommonFields(Lenient):
    model_config = ConfigDict(extra="allow")

    model: str = DEFAULT_MODEL
    """`hdflow` for the default, `hdflow-MODE`, or one of the operator's presets."""
    stream: bool = False
    background: bool = False
    """Answer at once, and let the job outlive the connection."""
    max_tokens: int | None = Field(None, ge=1)
    """Generated tokens over all of a job's calls. Of two such caps, the smaller holds."""
    reasoning_effort: ReasoningEffort | None = None
    """The nearest `effort`. It also switches the model's own thinking, unless `thinking` does."""
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    seed: int | None = Field(None, ge=-(2**63), lt=2**63)
    """Makes sampling repeatable."""
    stop: Stops = Field(default_factory=list)
    """For the final reply only."""
    parallel_tool_calls: bool | None = None
    top_logprobs: int | None = Field(None, ge=0, le=20)
    """For mode `direct` only."""
    metadata: Metadata = Field(default_factory=dict)
    """Up to 16 strings by name, which come back with the result."""

    mode: Mode | None = None
    """The mode, where the model names none."""
    effort: Effort | None = None
    """A preset budget of tokens and trials."""
    thinking: Annotated[ThinkingChoice, BeforeValidator(_as_choice)] = "auto"
    """The model's own thinking."""
    check: str | None = None
    """Python that defines `check(answer: str) -> bool`. It runs in the sandbox and judges every candidate."""
    tests: str | None = None
    """Python statements, such as asserts, that run below each candidate. The answer is then code."""
    answer_schema: dict[str, Any] | None = None
    """A JSON Schema that `hdflow.value` fits."""
    labels: Labels | None = None
    """The strings of which the reply is exactly one, or an object from each to its description."""
    documents: Documents | None = None
    """The texts that the answer must rest on: strings, or objects with `id` and `text`."""
    proposed_answer: JsonValue = None
    """An answer from elsewhere, which comes back as `hdflow.answer` with its `confidence`."""
    files: Files = Field(default_factory=list)
    """Files for the model's programs, besides those in the conversation."""
    min_confidence: float | None = Field(None, ge=0, le=1)
    """`auto` goes on, within the budget, until its answer is this likely to be right."""
    options: Options = Field(default_factory=Options)
    """The mode's own limits and switches, within the operator's caps."""
    timeout_s: float | None = Field(None, gt=0)
    """Seconds from acceptance to the deadline."""
