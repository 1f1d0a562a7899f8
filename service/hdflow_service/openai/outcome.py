"""What ended jobs come to in OpenAI's terms, in either API, streamed or not."""

import math
from typing import Any, Literal, cast

from typing_extensions import TypedDict

from hdflow.errors import http_status
from hdflow.events import DIRECT
from hdflow.result import Candidate, Error, Evidence, FieldResult, Notice, Reply, Result, Route, Verifier

# LangChain and LiteLLM know this error by these phrases, not by its code, and then trim or fall back.
TOO_LONG = (
    "The input exceeds the context window (context_length_exceeded): it is longer than the model's context length."
)


class JobSummary(TypedDict):
    """The job behind a reply, in the fields of its result. `GET /solve/{id}` has the rest."""

    id: str
    answer: str | None
    value: Any
    verified_by: Verifier | None
    confidence: float | None
    decision: Literal["accept", "review"] | None
    fields: dict[str, FieldResult]
    evidence: list[Evidence]
    found: bool | None
    uncompared: list[str]
    candidates: list[Candidate]
    warnings: list[Notice]
    route: Route | None
    route_reason: str | None
    rung: int | None
    model: str | None
    preset: str | None
    preset_version: int | None
    stopped_by: Literal["budget", "deadline"] | None
    metadata: dict[str, str]


class NoReply(Exception):
    """The job failed or was cancelled."""

    def __init__(self, result: Result) -> None:
        super().__init__(result.id)
        self.result = result
        self.status = http_status(result.error) if result.error else 409
        self.error = result.error or Error(
            message=f"Job {result.id} was cancelled.", type="invalid_request_error", code="job_cancelled"
        )
        if self.error.code == "context_length_exceeded":
            message = f"{TOO_LONG} {self.error.message.replace('`problem`', 'The conversation', 1)}"
            self.error = self.error.model_copy(update={"param": "messages", "message": message})


def reply_of(result: Result) -> Reply:
    if result.status != "succeeded" or result.reply is None:
        raise NoReply(result)
    return result.reply


def summary(result: Result) -> JobSummary:
    return cast(JobSummary, {name: getattr(result, name) for name in JobSummary.__annotations__})


def reasoning_tokens(result: Result) -> int:
    """A model's own thinking in a direct call is counted with its reply, so the count is shared out by length."""
    reply, direct = result.reply, result.usage.by_stage.get(DIRECT)
    if reply is None:
        return result.usage.completion_tokens
    if not (reply.reasoning and direct):
        return reply.reasoning_tokens
    said = len(reply.content or "") + sum(len(call["function"]["arguments"]) for call in reply.tool_calls or ())
    share = len(reply.reasoning) / (len(reply.reasoning) + said)
    return min(reply.reasoning_tokens + math.ceil(share * direct.completion_tokens), result.usage.completion_tokens)
