"""A chat completion in one piece."""

from collections.abc import Sequence
from typing import Any

from hdflow.result import Result, Tokens
from hdflow_service.caller import Caller
from hdflow_service.openai.chat.shapes import AssistantMessage, ChatCompletion, Choice, CompletionUsage, Logprobs
from hdflow_service.openai.outcome import reasoning_tokens, reply_of, summary
from hdflow_service.openai.stream import whole_thinking


async def completion(results: list[Result], model: str, created: int, caller: Caller) -> ChatCompletion:
    """Raises `NoReply` unless every job succeeded."""
    replies = [reply_of(result) for result in results]
    choices: list[Choice] = []
    for index, (result, reply) in enumerate(zip(results, replies, strict=True)):
        message: AssistantMessage = {"role": "assistant", "content": reply.content, "refusal": None}
        if thinking := await whole_thinking(result, caller):
            message["reasoning"] = message["reasoning_content"] = thinking
        if reply.tool_calls:
            message["tool_calls"] = reply.tool_calls
        scores = logprobs(reply.logprobs or ())
        choices.append({"index": index, "message": message, "logprobs": scores, "finish_reason": reply.finish_reason})
        if len(results) > 1:
            choices[-1]["hdflow"] = summary(result)
    return {
        "id": completion_id(results[0].id),
        "object": "chat.completion",
        "created": created,
        "model": model,
        "choices": choices,
        "usage": usage(results),
        "hdflow": summary(results[0]),
    }


def completion_id(job_id: str) -> str:
    return f"chatcmpl-{job_id}"


def logprobs(entries: Sequence[dict[str, Any]]) -> Logprobs | None:
    return {"content": list(entries), "refusal": None} if entries else None


def usage(results: Sequence[Result]) -> CompletionUsage:
    total = Tokens()
    for result in results:
        total.add(result.usage)
    return {
        "prompt_tokens": total.prompt_tokens,
        "completion_tokens": total.completion_tokens,
        "total_tokens": total.total_tokens,
        "prompt_tokens_details": {"cached_tokens": total.cached_tokens},
        "completion_tokens_details": {"reasoning_tokens": sum(map(reasoning_tokens, results))},
    }
