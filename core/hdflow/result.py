"""What a job comes to."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, computed_field

from hdflow.growing import Growing
from hdflow.request import ModeName

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Route = Literal["fast", "slow"]
Verifier = Literal["check", "agreement", "self"]
ScoredKind = Literal["label", "record", "passage", "proposed"]


class Output(BaseModel):
    """A body for a caller. Unknown fields are ignored, so that an old client can read a newer service."""

    model_config = ConfigDict(use_attribute_docstrings=True)


class Tokens(Output):
    """Tokens, as the engine counted them."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    """The part of `prompt_tokens` that came from the engine's prefix cache."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def total_tokens(self) -> int:
        """Prompt and completion tokens together."""
        return self.prompt_tokens + self.completion_tokens

    def add(self, other: "Tokens") -> None:
        self.prompt_tokens += other.prompt_tokens
        self.completion_tokens += other.completion_tokens
        self.cached_tokens += other.cached_tokens


class Usage(Tokens):
    """Tokens over every call of a job, aborted calls included."""

    by_stage: dict[str, Tokens] = Field(default_factory=dict)
    """The same tokens, by the stage that spent them."""
    by_model: dict[str, Tokens] = Field(default_factory=dict)
    """The same tokens, by the model that spent them."""

    def charge(self, stage: str, tokens: Tokens, model: str | None = None) -> None:
        self.add(tokens)
        if model:
            self.by_model.setdefault(model, Tokens()).add(tokens)
        self.by_stage.setdefault(stage, Tokens()).add(tokens)


class Candidate(Output):
    """A distinct answer that was considered."""

    answer: str
    """Its text."""
    support: int
    """How many trials gave it."""
    methods: list[str]
    """The distinct methods of those trials."""
    verified_by: Growing[Verifier] | None = None
    """What accepted it, if anything did."""
    confidence: float | None = None
    """The estimated chance that this one is right. For labels, these make a distribution."""


class Evidence(Output):
    """A place in what the caller sent. The service finds it, and never takes the model's word for it."""

    document: str | int | None
    """The document's id, or else its index. Null for the problem itself."""
    start: int
    end: int
    """Counted in characters, which are Unicode code points."""
    quote: str
    """That slice of the text."""


class Alternative(Output):
    value: Any
    confidence: float


class FieldResult(Output):
    """What is known of one field of a record."""

    confidence: float | None = None
    """The estimated chance that its value is right."""
    alternatives: list[Alternative] = Field(default_factory=list)
    """The other values that were considered, best first."""
    evidence: list[Evidence] = Field(default_factory=list)


class Scoring(Output):
    """What the confidence of a scored answer rests on, so that a policy can be fitted to any labelled job."""

    kind: Growing[ScoredKind]
    features: dict[str, dict[str, float]]
    """Named numbers for each field, by JSON Pointer. An answer that has no fields has the pointer `""`."""


class Notice(Output):
    """Something that the caller should know before relying on the result."""

    code: str
    message: str


class Reply(Output):
    """The assistant's turn, for a job that came as a chat completion."""

    content: str | None
    tool_calls: list[dict[str, Any]] | None = None
    reasoning: str = ""
    """The model's own thinking before a direct reply, where its engine sends that apart from the text."""
    finish_reason: str = "stop"
    logprobs: list[dict[str, Any]] | None = None
    """In `direct`, if they were asked for: an entry for each token, as in OpenAI's `logprobs.content`."""
    reasoning_tokens: int = 0
    """The generated tokens that went into thinking rather than into this reply."""


class Solution(Output):
    """What reasoning found."""

    answer: str | None = None
    """The bare answer, or null if none was found."""
    value: Any = None
    """With `answer_schema`, the answer as JSON that fits it."""
    explanation: str | None = None
    """The working that led to the answer."""
    route: Growing[Route] | None = None
    """Whether the first quick trials were enough."""
    route_reason: str | None = None
    """A short code that says why this route was taken."""
    verified_by: Growing[Verifier] | None = None
    """`check` (the caller's), `agreement` (between methods), `self` (the model's own verdict) or null."""
    confidence: float | None = None
    """The estimated chance, from 0 to 1, that the answer is right. Null where there is no basis for one."""
    fields: dict[str, FieldResult] = Field(default_factory=dict)
    """For a record: each value's `confidence`, `alternatives` and `evidence`, by JSON Pointer."""
    evidence: list[Evidence] = Field(default_factory=list)
    """Where the documents state the answer: `document`, `start`, `end` and `quote`."""
    found: bool | None = None
    """False if `documents` do not hold the answer. `answer` is then null, and `confidence` is the chance of that."""
    decision: Growing[Literal["accept", "review"]] | None = None
    """Whether to use the answer or have a person see it, given `min_confidence` or a preset's `precision`."""
    preset: str | None = None
    """The preset that answered."""
    preset_version: int | None = None
    """The version of what that preset has learnt."""
    basis: str | None = None
    """For a preset that learns: a fingerprint of the policy and prompts that `confidence` rests on."""
    scoring: Scoring | None = None
    """The measurements behind a scored answer's confidence, for fitting a policy."""
    uncompared: list[str] = Field(default_factory=list)
    """JSON Pointers to the fields that hold the model's own working. `verified_by` and `confidence` cover the rest."""
    model: str | None = None
    """The engine's name for the model that gave the answer."""
    rung: int | None = None
    """How far `auto` climbed: 0 for a preset's classifier, 1 for a scored call or quick trials, 2 for more trials and
    thinking, 3 for the larger model."""
    warnings: list[Notice] = Field(default_factory=list)
    """What went amiss, such as a reply that was cut off. A job that succeeds without an answer has at least one."""
    stopped_by: Growing[Literal["budget", "deadline"]] | None = None
    """What cut the thinking short, if anything did."""
    candidates: list[Candidate] = Field(default_factory=list)
    """Each distinct answer that was considered, best first."""
    reply: Reply | None = None
    """The assistant's turn, for a job that came as a chat."""

    @property
    def has_answer(self) -> bool:
        """That the documents do not say is an answer too."""
        return self.answer is not None or self.found is False


class Timing(Output):
    queued_s: float | None = None
    """Seconds from acceptance until a worker took the job."""
    total_s: float | None = None
    """Seconds from acceptance to the end."""


class Error(Output):
    """What went wrong, in the fields of OpenAI's error object."""

    message: str
    type: str
    param: str | None = None
    code: str | None = None


class Result(Solution):
    """A job, in whatever state it is."""

    id: str
    """The job's id."""
    status: Growing[Status]
    mode: Growing[ModeName]
    usage: Usage = Field(default_factory=Usage)
    """`prompt_tokens`, `completion_tokens`, `total_tokens` and `cached_tokens`, also `by_stage` and `by_model`."""
    timing: Timing = Field(default_factory=Timing)
    """Seconds from acceptance until a worker took the job, `queued_s`, and until its end, `total_s`."""
    error: Error | None = None
    """Why the job failed."""
    metadata: dict[str, str] = Field(default_factory=dict)
    """The request's own."""

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")
