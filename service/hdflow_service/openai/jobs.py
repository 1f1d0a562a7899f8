"""Turns a chat request into jobs."""

from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from hdflow.job import Chat, Job
from hdflow.request import ModeName, SolveRequest
from hdflow.settings.presets import MODE_MODELS, Presets
from hdflow_service.caller import Caller
from hdflow_service.errors import Refusal
from hdflow_service.openai import models, parameters, tools
from hdflow_service.openai.attachments import gathered
from hdflow_service.openai.fields import NEAREST_EFFORT
from hdflow_service.openai.messages import for_engine
from hdflow_service.openai.request import ChatRequest

NO_PROBLEM = "(The conversation has no text from the user.)"


def admit(body: ChatRequest, caller: Caller, response: dict[str, Any] | None = None) -> list[Job]:
    """One job for each choice."""
    chosen = _preset_and_mode(body, caller.presets)
    problem = next((turn.text for turn in reversed(body.messages) if turn.role == "user"), "")
    caps = {name: cap for name in ("max_tokens", "max_completion_tokens") if (cap := getattr(body, name))}
    request = _request(
        body, problem=problem if problem.strip() else NO_PROBLEM, max_tokens=min(caps.values(), default=None), **chosen
    )
    if direct_reason := _direct_reason(body, problem, caller.with_preset(request).mode):
        request = request.model_copy(update={"mode": "direct"})
    elif body.tests is not None and body.tools and body.tool_choice != "none":
        message = 'With tests the reply is code, so it cannot call tools. Leave one out, or set tool_choice to "none".'
        raise parameters.cannot("tests", message)
    parameters.refuse_unsupported(body, caller.with_preset(request).mode)
    chat = Chat(
        messages=for_engine(body.messages),
        stop=[stop for stop in body.stop if stop],
        response_format=_response_format(body),
        passthrough=parameters.passthrough(body) | tools.offered(body),
        direct_reason=direct_reason,
        response=response,
    )
    try:
        jobs = [caller.admit(request.model_copy(update={"seed": _seed(body, n)}), chat) for n in range(body.n)]
    except Refusal as refusal:
        # The caller knows these fields by other names.
        if refusal.error.param == "problem":
            refusal.error.message = refusal.error.message.replace("problem", "The last user message", 1)
            refusal.error.param = "messages"
        elif refusal.error.param == "max_tokens" and caps:
            refusal.error.param = min(caps, key=caps.__getitem__)
            refusal.error.message = refusal.error.message.replace("max_tokens", refusal.error.param, 1)
        raise
    for job in jobs:
        job.may_be_kept = body.store
    return jobs


def _request(body: ChatRequest, **settled: object) -> SolveRequest:
    """It has only the fields that the caller gave, so that a preset can fill the rest."""
    fields = {name: getattr(body, name) for name in body.model_fields_set & SolveRequest.model_fields.keys()}
    if body.reasoning_effort:
        fields["effort"] = NEAREST_EFFORT.get(body.reasoning_effort, body.reasoning_effort)
    if body.top_p == 0:  # For OpenAI, 0 keeps the likeliest token alone. vLLM refuses it.
        fields["top_p"] = 1e-6
    if attached := [each.as_file() for turn in body.messages for each in turn.attachments]:
        fields["files"] = gathered([*body.files, *attached])
    try:
        return SolveRequest.model_validate(fields | settled)
    except ValidationError as error:
        raise RequestValidationError([fault | {"loc": ("body", *fault["loc"])} for fault in error.errors()]) from None


def _preset_and_mode(body: ChatRequest, presets: Presets) -> dict[str, str | None]:
    """A built-in name is stored as its mode alone, so that both ways to name a mode make one request."""
    model = models.find(body.model, presets)
    mode = MODE_MODELS.get(model, body.mode)
    if body.mode and body.mode != mode:
        raise parameters.cannot("mode", f"mode is {body.mode}, but the model {model} names another.")
    return {"model": model if model in presets.presets else None, "mode": mode}


def _direct_reason(body: ChatRequest, problem: str, mode: ModeName) -> str | None:
    """Of the modes that reason, only `auto` drafts an agent's turn."""
    if (body.tools or body.messages[-1].role == "tool") and (mode != "auto" or parameters.needing_direct(body)):
        return "tools"
    if any(turn.has_image for turn in body.messages):
        return "images"
    return None if problem.strip() else "no_problem"


def _response_format(body: ChatRequest) -> dict[str, Any] | None:
    if body.response_format is None or body.response_format.type == "text":
        return None
    return body.response_format.model_dump(by_alias=True, exclude_none=True)


def _seed(body: ChatRequest, choice: int) -> int | None:
    """It wraps around, to stay a 64-bit integer."""
    return None if body.seed is None else (body.seed + choice + 2**63) % 2**64 - 2**63
