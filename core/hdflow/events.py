"""What happens during a job. Its trace is these events in order, less `asking` and `delta`."""

from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from hdflow.growing import Growing
from hdflow.job import Message
from hdflow.result import Output, Result, Route, Tokens, Verifier

RunStatus = Literal["ok", "error", "timeout", "memory"]

# The stages that parts other than the worker tell apart.
DIRECT = "direct"
"""The text of such a call is the caller's reply itself."""
TRIAGE = "triage"
DESIGN = "design"
FORMULATE = "formulate"


class Step(Output):
    trial: str
    """The line of work that this belongs to, such as `fast`, `workflow-1` or `trial-3`. Trials may interleave."""


class Started(Output):
    """A worker took the job. It happens again after a takeover, and calls that were unfinished start anew."""

    type: Literal["started"] = "started"


class Routed(Output):
    """The job took a route. It may go from `fast` to `slow`."""

    type: Literal["route"] = "route"
    route: Growing[Route]
    reason: str


class Asking(Step):
    """A model call began."""

    type: Literal["asking"] = "asking"
    call: int
    """Numbers the job's calls, and ties this event to its `delta` and `call` events."""
    stage: str
    expert: str | None = None


class Delta(Output):
    """Text as the engine writes it. Sent only for a request with `stream`."""

    type: Literal["delta"] = "delta"
    call: int
    text: str = ""
    reasoning: str = ""
    """The thinking of a model whose engine sends it apart from the text."""
    tool_calls: list[dict[str, Any]] | None = None
    """Fragments of tool calls, as the engine sent them."""
    logprobs: list[dict[str, Any]] | None = None


class Call(Step):
    """A model call ended."""

    type: Literal["call"] = "call"
    call: int
    stage: str
    expert: str | None = None
    model: str | None = None
    messages: list[Message]
    """The prompt, exactly as it was sent."""
    reply: str
    reasoning: str = ""
    tool_calls: list[dict[str, Any]] | None = None
    logprobs: list[dict[str, Any]] | None = None
    finish_reason: str
    """The engine's reason, or `aborted` for a call that was cancelled or broke off."""
    usage: Tokens
    duration_s: float
    key: str
    """Identifies the request, so that a worker that takes the job over can replay the reply."""

    @property
    def is_whole(self) -> bool:
        """Whether the model ended its text itself."""
        return self.finish_reason == "stop"


class Program(Step):
    """A program ran in the sandbox."""

    type: Literal["program"] = "program"
    expert: str | None = None
    code: str
    status: Growing[RunStatus]
    stdout: str
    stderr: str
    truncated: bool = False
    duration_s: float


class Expert(Output):
    name: str
    kind: Growing[Literal["llm", "tool"]]
    role: str = ""
    input_type: str = "str"
    output_type: str = "str"
    depends_on: list[str] = Field(default_factory=list)


class Plan(Step):
    """A workflow was designed."""

    type: Literal["plan"] = "plan"
    experts: list[Expert]
    source: Growing[Literal["written", "schema", "fallback"]]
    """The model's first plan, its second under a JSON schema, or the stock program-then-review workflow."""


class TrialFacts(Output):
    """What `auto`'s policy knows of a trial, besides its answer."""

    model: str
    kind: Growing[Literal["words", "program", "thinking", "workflow"]]
    is_larger: bool = False
    """Whether the larger model made it."""
    tokens: int
    guessable: bool = False
    """Whether wrong trials could well share the answer, as with an option's letter."""
    program: str | None = None
    """A fingerprint of the program that printed the answer."""
    logprob: float | None = None
    """The mean log-probability of its tokens."""
    digits: int = 0
    """Those of the problem's longest number."""
    choices: int | None = None
    """The number of options, if the problem lists any."""


class Proposed(Step):
    """A trial reached an answer, or null if it reached none."""

    type: Literal["attempt"] = "attempt"
    method: str
    answer: str | None
    candidate: str | None = None
    """The candidate that it counts for: the first answer that meant the same."""
    facts: TrialFacts | None = None
    """Only in a survey."""


class Verdict(Step):
    """An answer was judged."""

    type: Literal["verdict"] = "verdict"
    by: Growing[Verifier]
    answer: str | None
    passed: bool | None
    """Null for a verdict that could not be read, which is not a yes."""
    reason: str = ""
    call: int | None = None
    """The model call that gave the verdict, where `by` is `self`."""


class Ended(Output):
    """The job ended. Always the last event."""

    type: Literal["result"] = "result"
    result: Result


Event = Annotated[
    Started | Routed | Asking | Delta | Call | Program | Plan | Proposed | Verdict | Ended,
    Field(discriminator="type"),
]
EVENT: TypeAdapter[Event] = TypeAdapter(Event)


def read_event(data: str | bytes, context: object = None) -> Event | None:
    """The event in this JSON, or None if it is of no type that this release knows."""
    try:
        return EVENT.validate_json(data, context=context)
    except ValidationError as error:
        if error.errors()[0]["loc"]:
            raise
        return None


class Trace(Output):
    """The body of `GET /solve/{id}/trace`: every prompt, reply, program and verdict."""

    id: str
    events: list[Event]
