"""A chat completion as server-sent events."""

from typing import Any

from pydantic_core import to_json

from hdflow.result import Error, Result
from hdflow_service.openai.chat.completion import completion_id, logprobs, usage
from hdflow_service.openai.outcome import reply_of, summary
from hdflow_service.openai.pieces import Calls, End, Fragment, Piece, Text, Thought
from hdflow_service.openai.request import ChatRequest

DONE = b"data: [DONE]\n\n"


class Chunks:
    """The `Encoder` of chat completions."""

    is_resumable = False

    def __init__(self, body: ChatRequest, job_id: str, created: int) -> None:
        self._choices = body.n
        self._includes_usage = body.stream_options.include_usage
        self._results: list[Result] = []
        self._head: dict[str, Any] = {"id": completion_id(job_id), "object": "chat.completion.chunk"}
        self._head |= {"created": created, "model": body.model} | ({"usage": None} if self._includes_usage else {})

    def opening(self) -> bytes:
        return b"".join(self._chunk(_choice(index, {"role": "assistant"})) for index in range(self._choices))

    def encode(self, choice: int, piece: Piece) -> bytes:
        match piece:
            case Thought(text):
                return self._chunk(_choice(choice, {"reasoning": text, "reasoning_content": text}))
            case Text(text, scores):
                return self._chunk(_choice(choice, {"content": text}, logprobs=logprobs(scores)))
            case Calls(fragments):
                return self._chunk(_choice(choice, {"tool_calls": [_tool_call(each) for each in fragments]}))
            case End(result):
                ending = _choice(choice, {}, finish_reason=reply_of(result).finish_reason)
                self._results.append(result)
                return self._chunk(ending, hdflow=summary(result))

    def closing(self) -> bytes:
        return (self._chunk(usage=usage(self._results)) if self._includes_usage else b"") + DONE

    def failure(self, error: Error) -> bytes:
        return _frame({"error": error})

    def _chunk(self, *choices: dict[str, Any], **fields: object) -> bytes:
        return _frame(self._head | {"choices": choices} | fields)


def _choice(index: int, delta: dict[str, Any], **fields: object) -> dict[str, Any]:
    return {"index": index, "delta": delta, "logprobs": None, "finish_reason": None} | fields


def _tool_call(fragment: Fragment) -> dict[str, Any]:
    call: dict[str, Any] = {"index": fragment.index, "function": {"arguments": fragment.arguments}}
    if fragment.is_first:
        call["type"] = "function"
    if fragment.id:
        call["id"] = fragment.id
    if fragment.name:
        call["function"]["name"] = fragment.name
    return call


def _frame(body: dict[str, Any]) -> bytes:
    return b"data: %b\n\n" % to_json(body)
