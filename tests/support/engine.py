"""An OpenAI-compatible engine that says what a test tells it to, and streams as vLLM does.

`tests/engines/test_contract.py` holds it to the real one.
"""

import asyncio
import json
import math
import re
import threading
from dataclasses import dataclass, field

from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from hdflow.result import Tokens
from tests.support.servers import Served

MODEL = "scripted"
END = "<|im_end|>"


@dataclass
class Reply:
    """A token is a word with the white space before it. A plain string stands for `Reply(text)`."""

    text: str = ""
    reasoning: str = ""
    tool_calls: list = field(default_factory=list)
    """Whole calls, in OpenAI's format. Their arguments are sent in fragments."""
    finish_reason: str | None = None
    status: int = 200
    """Any other is an error, with `text` as its message."""
    retry_after: str | None = None
    """An error's Retry-After."""
    stall_after: int | None = None
    """Falls silent after this many tokens, until `engine.release()` or a disconnect."""
    cut_after: int | None = None
    """Ends the stream, with no finish reason, after this many tokens."""
    fail_after: int | None = None
    """Sends an error in the stream after this many tokens, as an engine does whose core has died."""
    delay_s: float = 0
    """The time for each token."""
    cached_tokens: int = 0
    tokens: list[dict[str, float]] = field(default_factory=list)
    """In place of `text`: each token first in a dict from it and its alternatives to their probabilities.

    `[{"ye": 0.7, "no": 0.3}, {"s": 1}]` says "yes".
    """
    probability: float | None = 0.85
    """Of each other token, where probabilities are asked for. None is an engine that has none."""


@dataclass
class Received:
    """A request, and what became of it."""

    stage: str
    body: dict
    headers: dict
    usage: Tokens = field(default_factory=Tokens)
    """What has been reported to the caller."""
    stalled: bool = False
    finished: bool = False
    disconnected: bool = False

    @property
    def prompt(self):
        """The text of all its messages."""
        contents = (message.get("content") or "" for message in self.body["messages"])
        return "\n".join(each if isinstance(each, str) else json.dumps(each) for each in contents)


class ScriptedEngine(Served):
    """Unless scripted otherwise, it verifies everything and ends any other reply with `FINAL ANSWER: 42`.

    Set `loading` to answer 503 to everything, or `stop()` and `start()` it. Without `has_parsers` it is a plain
    `vllm serve`, which knows neither thinking nor calls of tools.
    """

    def __init__(self, port=0, context_length=8192, has_parsers=True):
        routes = [
            Route("/v1/models", self._models),
            Route("/tokenize", self._tokenize, methods=["POST"]),
            Route("/v1/chat/completions", self._complete, methods=["POST"]),
        ]
        super().__init__(Starlette(routes=routes), port)
        self.context_length = context_length
        self.has_parsers = has_parsers
        self.model = MODEL
        self.adapters = []
        self.loading = False
        self.requests: list[Received] = []
        self._scripts = {"default": "Six sevens are 42.\nFINAL ANSWER: 42", "verify": "FINAL ASSESSMENT: YES"}
        self._released = threading.Event()

    @property
    def url(self):
        return f"{super().url}/v1"

    def script(self, **stages):
        """Sets the replies by stage, with `default` for the stages that have none.

        Each is a string, a `Reply`, a function from `Received` to either, or a list of these, whose last repeats.
        """
        self._scripts |= {stage: list(each) if isinstance(each, list) else each for stage, each in stages.items()}

    def release(self):
        """Lets the stalled replies, and all later ones, go on."""
        self._released.set()

    @property
    def stages(self):
        return [request.stage for request in self.requests]

    @property
    def stalled(self):
        """The requests that are stalled now."""
        return [request for request in self.requests if request.stalled]

    @property
    def usage(self):
        """The sum of what was reported."""
        total = Tokens()
        for request in self.requests:
            total.add(request.usage)
        return total

    async def _models(self, _):
        card = {"id": self.model, "object": "model", "owned_by": "vllm", "max_model_len": self.context_length}
        cards = [card, *(card | {"id": name, "parent": self.model, "max_model_len": None} for name in self.adapters)]
        return _error(503, "Loading model") if self.loading else JSONResponse({"object": "list", "data": cards})

    async def _tokenize(self, request):
        count = len(_tokens((await request.json())["prompt"]))
        return JSONResponse({"count": count, "max_model_len": self.context_length, "tokens": [0] * count})

    async def _complete(self, request):
        if self.loading:
            return _error(503, "Loading model")
        received = Received(request.headers.get("x-hdflow-stage", ""), await request.json(), dict(request.headers))
        self.requests.append(received)
        wanted = len(_tokens(received.prompt)) + (received.body.get("max_tokens") or 0)
        if wanted > self.context_length:
            return _error(400, f"The maximum context length is {self.context_length} tokens, not {wanted}.")
        if refusal := self._refusal(received.body):
            return refusal
        reply = self._scripts.get(received.stage, self._scripts["default"])
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        reply = reply(received) if callable(reply) else reply
        reply = Reply(reply) if isinstance(reply, str) else reply
        if reply.status != 200:
            return _error(reply.status, reply.text, reply.retry_after)
        if not received.body.get("stream"):
            return _error(400, "The scripted engine only streams.")
        return StreamingResponse(self._stream(received, reply), media_type="text/event-stream")

    def _refusal(self, body):
        """What vLLM's core refuses comes after the status, as the stream's one event."""
        if body.get("top_k", 0) < -1:
            return _error(400, f"top_k must be 0 (disable), or at least 1, got {body['top_k']}.")
        if body.get("continue_final_message") and body.get("add_generation_prompt", True):
            return _error(400, "continue_final_message and add_generation_prompt are not compatible.")
        if self.has_parsers:
            return None
        if body.get("tools") and (choice := body.get("tool_choice", "auto")) != "none":
            flags = "--enable-auto-tool-choice and --tool-call-parser" if choice == "auto" else "--tool-call-parser"
            return _error(400, f"tool_choice={choice} requires {flags} to be set")
        if "thinking_token_budget" in body:
            message = "thinking_token_budget is set but reasoning_config is not configured."
            return Response(_error_event(400, message), media_type="text/event-stream")
        return None

    async def _stream(self, received, reply):
        options = received.body.get("stream_options") or {}
        usage = Tokens(prompt_tokens=len(_tokens(received.prompt)), cached_tokens=reply.cached_tokens)

        def chunk(delta, finish_reason=None, odds=None):
            choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
            if odds and received.body.get("logprobs") and reply.probability:
                choices[0]["logprobs"] = {"content": [_scored(odds, received.body.get("top_logprobs") or 0)]}
            body = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 0, "model": MODEL}
            if delta is None or options.get("continuous_usage_stats"):
                received.usage = usage.model_copy()
                details = {"prompt_tokens_details": {"cached_tokens": usage.cached_tokens}}
                body["usage"] = usage.model_dump(exclude={"cached_tokens"}) | details
            return f"data: {json.dumps(body | {'choices': choices})}\n\n"

        deltas, finish_reason = _deltas(reply, received.body, self.has_parsers)
        try:
            yield chunk({"role": "assistant", "content": ""})
            for count, (delta, odds) in enumerate([*deltas, (None, None)]):
                while count == reply.stall_after and not self._released.is_set():
                    received.stalled = True
                    await asyncio.sleep(0.01)
                received.stalled = False
                if count == reply.cut_after:
                    return
                if count == reply.fail_after:
                    yield _error_event(500, "EngineCore encountered an issue.")
                    return
                if delta:
                    await asyncio.sleep(reply.delay_s)
                    usage.completion_tokens += 1
                    yield chunk(delta, odds=odds)
            end = None if finish_reason == "length" else {END: reply.probability}
            ending = chunk({}, finish_reason, end) + (chunk(None) if options.get("include_usage") else "")
            received.finished = True
            yield f"{ending}data: [DONE]\n\n"
        except (asyncio.CancelledError, GeneratorExit):
            received.disconnected, received.stalled = not received.finished, False
            raise


def _tokens(text):
    return re.findall(r"\s*\S+|\s+", text)


def _scored(odds, alternatives):
    def entry(token):
        return {"token": token, "logprob": math.log(odds[token]), "bytes": list(token.encode())}

    likeliest = sorted(odds, key=odds.get, reverse=True)[:alternatives]
    return entry(next(iter(odds))) | {"top_logprobs": [*map(entry, likeliest)]}


def _text(reply, body):
    """What is left of the scripted text. Of a choice, that is the member that it names first, or else the first."""
    text, stops = "".join(next(iter(odds)) for odds in reply.tokens) or reply.text, body.get("stop") or []
    if (choice := (body.get("structured_outputs") or {}).get("choice")) and text not in choice:
        text = min(choice, key=lambda member: (text.find(member), -len(member)) if member in text else (math.inf,))
    for stop in [stops] if isinstance(stops, str) else stops:
        text = text.partition(stop)[0]
    return text


def _deltas(reply, body, has_parsers):
    """Each token's delta, with its own and its alternatives' probabilities. And the finish reason."""
    text = _text(reply, body)
    is_as_scripted = text == "".join(next(iter(odds)) for odds in reply.tokens)
    tokens = reply.tokens if is_as_scripted else [{token: reply.probability} for token in _tokens(text)]
    thoughts, name = _tokens(reply.reasoning)[: body.get("thinking_token_budget")], "reasoning"
    if thoughts and not has_parsers:
        is_constrained = "response_format" in body or "structured_outputs" in body
        thoughts, name = [] if is_constrained else ["<think>", *thoughts, "</think>", "\n\n"], "content"
    deltas = [({name: token}, {token: reply.probability}) for token in thoughts]
    deltas += [({"content": next(iter(odds))}, odds) for odds in tokens]
    for index, call in enumerate(reply.tool_calls):
        opening = {"id": call["id"], "type": "function", "function": {"name": call["function"]["name"]}}
        deltas.append(({"tool_calls": [{"index": index, **opening}]}, {call["function"]["name"]: reply.probability}))
        for token in _tokens(call["function"]["arguments"]):
            fragment = {"index": index, "function": {"arguments": token}}
            deltas.append(({"tool_calls": [fragment]}, {token: reply.probability}))
    if len(deltas) > (cap := body.get("max_tokens") or len(deltas)):
        return deltas[:cap], "length"
    return deltas, reply.finish_reason or ("tool_calls" if reply.tool_calls else "stop")


def _error(status, message, retry_after=None):
    body = {"error": {"message": message, "type": "error", "param": None, "code": status}}
    return JSONResponse(body, status, {"Retry-After": retry_after} if retry_after else None)


def _error_event(status, message):
    return f"data: {_error(status, message).body.decode()}\n\ndata: [DONE]\n\n"
