"""The bodies that the routes of responses answer with."""

from typing import Any, Literal, cast

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from hdflow.result import Result
from hdflow_service.openai.outcome import JobSummary, NoReply, reasoning_tokens, summary
from hdflow_service.openai.responses.translation import in_own_terms

Status = Literal["queued", "in_progress", "completed", "incomplete", "failed", "cancelled"]

RESPONSE_PREFIX = "resp_"
_ITEM_PREFIXES = {"reasoning": "rs", "message": "msg", "function_call": "fc", "function_call_output": "fco"}
_INCOMPLETE_REASONS = {"length": "max_output_tokens", "content_filter": "content_filter"}


@with_config(ConfigDict(extra="allow"))
class ResponseObject(TypedDict):
    """It also repeats the request's settings, such as `model`, `instructions` and `tools`."""

    id: str
    object: Literal["response"]
    created_at: int
    completed_at: int | None
    status: Status
    output: list[dict[str, Any]]
    incomplete_details: dict[str, str] | None
    error: dict[str, str | None] | None
    usage: dict[str, Any] | None
    hdflow: JobSummary


class Deleted(TypedDict):
    id: str
    object: Literal["response"]
    deleted: Literal[True]


class ItemList(TypedDict):
    object: Literal["list"]
    data: list[dict[str, Any]]
    first_id: str
    last_id: str
    has_more: bool


def item_id(type: str, job_id: str, place: int | str) -> str:
    """It names its job, so that a later request can refer to the item."""
    return f"{_ITEM_PREFIXES[type]}_{job_id}_{place}"


def status_of(result: Result) -> Status:
    if result.status == "succeeded":
        return "incomplete" if _incomplete_reason(result) else "completed"
    return "in_progress" if result.status == "running" else result.status


def response_object(
    result: Result, accepted_at: float, echo: dict[str, Any], output: list[dict[str, Any]]
) -> ResponseObject:
    status, reason = status_of(result), _incomplete_reason(result)
    response: ResponseObject = {
        "id": RESPONSE_PREFIX + result.id,
        "object": "response",
        "created_at": int(accepted_at),
        "completed_at": int(accepted_at + (result.timing.total_s or 0)) if status == "completed" else None,
        "status": status,
        "output": output,
        "incomplete_details": {"reason": reason} if reason else None,
        "error": _error(result) if status == "failed" else None,
        "usage": _usage(result) if result.ended else None,
        "hdflow": summary(result),
    }
    return cast(ResponseObject, response | echo)


def _incomplete_reason(result: Result) -> str | None:
    return _INCOMPLETE_REASONS.get(result.reply.finish_reason) if result.reply else None


def _error(result: Result) -> dict[str, str | None]:
    """OpenAI allows only its own codes here, so ours is the `cause`."""
    failure = NoReply(result)
    error = in_own_terms(failure.error)
    code = "invalid_prompt" if failure.status == 400 else "server_error"
    return error.model_dump() | {"code": code, "cause": error.code}


def _usage(result: Result) -> dict[str, Any]:
    return {
        "input_tokens": result.usage.prompt_tokens,
        "input_tokens_details": {"cached_tokens": result.usage.cached_tokens, "cache_write_tokens": 0},
        "output_tokens": result.usage.completion_tokens,
        "output_tokens_details": {"reasoning_tokens": reasoning_tokens(result)},
        "total_tokens": result.usage.total_tokens,
    }
