"""What a caller asks for."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, field_validator, model_validator

from hdflow.files import Files
from hdflow.material import Documents, Labels


def _folded(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


ModeName = Literal["direct", "fast", "slow", "hybrid", "eop", "auto"]
Mode = Annotated[ModeName, BeforeValidator(_folded)]
Effort = Annotated[Literal["low", "medium", "high"], BeforeValidator(_folded)]
ThinkingChoice = Annotated[Literal["auto", "on", "off"], BeforeValidator(_folded)]
Metadata = Annotated[
    dict[Annotated[str, Field(max_length=64)], Annotated[str, Field(max_length=512)]], Field(max_length=16)
]
Survey = Annotated[dict[Annotated[str, Field(max_length=64)], Annotated[int, Field(ge=0, le=64)]], Field(max_length=64)]

DEFAULT_MODE: ModeName = "auto"


class Input(BaseModel):
    """A body from a caller: a null field counts as absent, and a misspelt one is refused."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or None not in fields.values():
            return fields
        return {name: value for name, value in fields.items() if value is not None}


class Options(Input):
    """A mode's own limits and switches. A mode ignores those that are not its own."""

    max_experts: int = Field(8, ge=2)
    """Workflow: the most experts in a team, the reviewer included."""
    max_repairs: int = Field(2, ge=0)
    """Workflow: how often a failing program is repaired and rerun."""
    max_redesigns: int = Field(1, ge=0)
    """Workflow: how often a rejected workflow is designed anew."""
    trials: int | None = Field(None, ge=1)
    """`eop`: the number of trials (10). `auto`: the most trials. Overrides what `effort` sets."""
    python: bool = True
    """`eop` and `auto`: whether trials may be programs."""
    prose: bool = True
    """`eop`: whether trials may be in words. Without them, every trial is a program."""
    reasoning_evaluator: bool = True
    """`eop`: whether each trial's working is evaluated, and refined once if it is at fault."""
    debugger: bool = True
    """`eop` and `auto`: whether a program's error is turned into advice before the refinement."""
    aggregation_evaluator: bool = True
    """`eop`: whether the model judges each answer before the vote."""
    show_working: bool = False
    """`eop`: whether the aggregation evaluator sees the working as well as the answer."""
    thinking_tokens: int | None = Field(None, ge=1)
    """The most tokens that the model may think for in one call. Overrides what `effort` and `max_tokens` set."""
    survey: Survey | None = None
    """`auto`: makes so many trials of each method or kind of method, whatever they show. `hdflow calibrate` sets it."""

    @model_validator(mode="after")
    def _allows_some_trial(self) -> Self:
        if not (self.python or self.prose):
            raise ValueError("python and prose cannot both be false")
        return self


class SolveRequest(Input):
    """The body of `POST /solve`."""

    problem: str
    """The problem, as text."""
    mode: Mode = DEFAULT_MODE
    """How to look for the answer."""
    check: str | None = None
    """Python that defines `check(answer: str) -> bool`. It runs in the sandbox and judges every candidate."""
    tests: str | None = None
    """Python statements, such as asserts, that run in the sandbox below each candidate. The answer is then code."""
    answer_schema: dict[str, Any] | None = None
    """A JSON Schema for the answer. The result's `value` fits it."""
    instructions: str | None = None
    """What a system message says in a chat: the part of the task that is the same for every problem."""
    labels: Labels | None = None
    """The strings of which `answer` is exactly one, or an object from each to its description."""
    documents: Documents | None = None
    """The texts that the answer must rest on: strings, or objects with `id` and `text`."""
    proposed_answer: JsonValue = None
    """An answer from elsewhere, which comes back as `answer` with its `confidence`. With a schema it may be JSON."""
    files: Files = Field(default_factory=list)
    """Files for the model's programs, each with a `name`, a `content` and, for bytes, the `encoding` `base64`."""
    thinking: ThinkingChoice = "auto"
    """The model's own thinking. With `auto`, it thinks where cheaper trials have not settled the matter."""
    temperature: float | None = Field(None, ge=0, le=2)
    """Replaces the temperature that the model's profile sets."""
    top_p: float | None = Field(None, ge=0, le=1)
    """Replaces the top-p that the model's profile sets."""
    min_confidence: float | None = Field(None, ge=0, le=1)
    """`auto` goes on, within the budget, until its answer is this likely to be right."""
    model: str | None = None
    """The name of one of the operator's presets."""
    metadata: Metadata = Field(default_factory=dict)
    """Up to 16 strings by name, which come back with the result."""
    max_tokens: int | None = Field(None, ge=1)
    """Generated tokens over all calls. When they run out, the best answer so far is returned."""
    effort: Effort | None = None
    """A budget of tokens and trials."""
    options: Options = Field(default_factory=Options)
    """The mode's own limits and switches, within the operator's caps."""
    timeout_s: float | None = Field(None, gt=0)
    """Seconds from acceptance to the deadline."""
    seed: int | None = Field(None, ge=-(2**63), lt=2**63)
    """Makes sampling repeatable."""
    stream: bool = False
    """Reply with server-sent events, the model's text among them."""
    background: bool = False
    """Reply 202 with the job at once."""

    @field_validator("problem")
    @classmethod
    def _not_blank(cls, problem: str) -> str:
        if not problem.strip():
            raise ValueError("must have at least 1 character that is not white space")
        return problem

    @field_validator("proposed_answer")
    @classmethod
    def _says_something(cls, proposed: JsonValue) -> JsonValue:
        return cls._not_blank(proposed) if isinstance(proposed, str) else proposed

    @property
    def proposed_text(self) -> str | None:
        """`proposed_answer` as text: JSON, unless it is a string."""
        proposed = self.proposed_answer
        return proposed if isinstance(proposed, str | None) else json.dumps(proposed, ensure_ascii=False)
