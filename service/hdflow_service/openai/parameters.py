"""Which of a request's parameters go to the engine, and which cannot be honoured."""

from typing import Any

from hdflow.job import CONSTRAINTS
from hdflow.request import ModeName
from hdflow_service.errors import Refusal, shown
from hdflow_service.openai.fields import NEAREST_EFFORT
from hdflow_service.openai.request import ChatRequest

# A field that `ChatRequest` does not declare, and that is in none of these lists nor in `CONSTRAINTS`, is ignored.
PREFERENCES = (
    "frequency_penalty",
    "presence_penalty",
    "repetition_penalty",
    "top_k",
    "min_p",
    "chat_template_kwargs",
)
"""Sent with a direct call. Reasoning has settings of its own, and reads only the template's switch for thinking."""
UNSUPPORTED = {
    **dict.fromkeys(("functions", "function_call"), "Use tools and tool_choice."),
    **dict.fromkeys(("guided_json", "guided_regex", "guided_choice", "guided_grammar"), "Use response_format."),
    **dict.fromkeys(("echo", "use_beam_search", "chat_template", "prompt_logprobs"), "Ask the engine itself."),
    "audio": "Replies are text.",
    "moderation": "Nothing is moderated here.",
    "problem": "The problem is the last user message.",
}


def passthrough(body: ChatRequest) -> dict[str, Any]:
    extra = body.model_extra or {}
    names = {"reasoning_effort"}
    if body.logprobs:
        names |= {"logprobs", "top_logprobs"}
    undeclared = {name: extra[name] for name in (*PREFERENCES, *CONSTRAINTS, "cache_salt") if name in extra}
    return undeclared | body.model_dump(include=names, exclude_none=True)


def needing_direct(body: ChatRequest) -> str | None:
    """The first parameter that only mode `direct` can honour."""
    return next((name for name in (*CONSTRAINTS, "logprobs") if getattr(body, name, None)), None)


def refuse_unsupported(body: ChatRequest, mode: ModeName) -> None:
    extra = body.model_extra or {}
    refuse_any(UNSUPPORTED, extra)
    if body.top_logprobs and not body.logprobs:
        raise cannot("top_logprobs", "top_logprobs needs logprobs to be true.")
    if mode != "direct" and (name := needing_direct(body)):
        raise cannot(name, f"{name} needs the model hdflow-direct, and the mode is {mode}.")
    if "web_search_options" in extra:
        raise cannot("web_search_options", "web_search_options is not supported. Jobs cannot reach the web.")
    if extra.get("modalities") not in (None, [], ["text"]):
        raise cannot("modalities", f"modalities may only be ['text'], and is {shown(extra['modalities'])}.")
    if body.effort and (asked := body.reasoning_effort) and body.effort != NEAREST_EFFORT.get(asked, asked):
        raise cannot("effort", f"effort is {body.effort}, but reasoning_effort is {asked}.")


def refuse_any(advice: dict[str, str], fields: dict[str, Any]) -> None:
    """Clients send switches that are off and lists that are empty, which ask for nothing."""
    for name in advice:
        if fields.get(name):
            raise cannot(name, f"{name} is not supported. {advice[name]}")


def cannot(param: str, message: str) -> Refusal:
    return Refusal(400, "unsupported_parameter", message, param)
